"""Draws something different for each camera that sees a node."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from panda3d import core as p3d

from trompe.runtime.backdrop import fog_of, never_cull

_COLORLESS = p3d.ColorWriteAttrib.make(p3d.ColorWriteAttrib.C_off)


@dataclass(eq=False)
class Sight:
    """How one camera sees a node. Both transforms are net.

    It stays the same object while the camera only moves, so the rest need not be read again.
    """

    camera: p3d.TransformState
    node: p3d.TransformState
    state: p3d.RenderState
    lens: p3d.Lens
    region: p3d.DisplayRegion

    @cached_property
    def key(self) -> tuple[int, int]:
        """The same from frame to frame."""
        return self.region.get_camera().get_key(), self.region.get_lens_index()

    @cached_property
    def fog(self) -> p3d.Fog | None:
        return fog_of(self.state)

    @cached_property
    def context(self) -> p3d.GraphicsStateGuardian:
        return self.region.get_window().get_gsg()

    @property
    def has_far_plane(self) -> bool:
        """False for shadows, depth passes, orthographic lenses and infinite ones."""
        return (
            not isinstance(self.region.get_camera().node(), p3d.LightLensNode)
            and self.state.get_attrib(p3d.ColorWriteAttrib) != _COLORLESS
            and self.lens.get_projection_mat().get_col3(3) != p3d.LVecBase3f.zero()
            and 0 < self.lens.get_near() < self.lens.get_far() < math.inf
            and not (self.camera.is_singular() or self.node.is_singular())
        )


Serve = Callable[[p3d.NodePath, Sight], p3d.PandaNode | None]
"""Gives what one camera is to draw as a child of the node."""


class PerCamera:
    """Add `hook(on_cull)` to the node, or with a cull thread call `serve_ahead` before each frame.

    It holds no path to the node, which can therefore be dropped like any other.
    """

    def __init__(self) -> None:
        engine = p3d.GraphicsEngine.get_global_ptr()
        self.threaded = bool(engine.get_threading_model().get_cull_name())
        self._carrier = p3d.NodePath("per camera")
        never_cull(self._carrier.node())
        self._switches: dict[p3d.PandaNode, p3d.LODNode] = {}
        self._setting: object = None
        self._sight: Sight | None = None
        self._served: p3d.PandaNode | None = None

    def hook(self, node: p3d.PandaNode, on_cull: Callable[[Any], None]) -> None:
        if not self.threaded:
            hook = p3d.CallbackNode("per camera")
            hook.set_cull_callback(p3d.PythonCallbackObject(on_cull))
            node.add_child(hook)

    def serve_now(self, event: Any, serve: Serve) -> None:
        """Draw, as the engine comes upon the hook. Any camera is served, at any time."""
        traverser, here = event.get_trav(), event.get_data()
        scene, path = traverser.get_scene(), here.node_path
        camera, lens, region = scene.get_camera_node(), scene.get_lens(), scene.get_display_region()
        state, placed = _state_of(path, camera), here.get_net_transform(traverser)
        pose, rows = scene.get_camera_transform(), scene.get_viewport_height()
        setting = region, rows, camera, lens, lens.get_last_change().seq, state, placed
        if setting == self._setting and (sight := self._sight):
            sight.camera = pose
        elif (sight := Sight(pose, placed, state, lens, region)).has_far_plane:
            self._setting, self._sight = setting, sight
            self._carrier.set_state(state)
            self._carrier.set_transform(placed)
        else:
            return
        if served := serve(path, sight):
            if served is not self._served:
                self._served, carrier = served, self._carrier.node()
                carrier.remove_all_children()
                carrier.add_child(served)
            traverser.traverse(self._carrier)

    def serve_ahead(self, path: p3d.NodePath, sights: list[Sight], serve: Serve) -> None:
        """Python on the cull thread deadlocks as soon as the game opens a buffer.

        So each camera's node is made ready here, under a switch that opens only at its place.
        """
        switches = {}
        for sight in sights:
            if sight.has_far_plane and (served := serve(path, sight)):
                switch = switches[served] = self._switches.get(served) or _switch(served, path)
                place = sight.region.get_camera().get_pos(path)
                switch.set_center(place)
                switch.set_switch(0, 1e-4 * sight.lens.get_far() + 1e-6 * place.length(), 0)
        for served in self._switches.keys() - switches.keys():
            path.node().remove_child(self._switches[served])
        self._switches = switches

    def release(self) -> None:
        self._carrier.node().remove_all_children()
        self._switches, self._setting, self._sight, self._served = {}, None, None, None


def sights_of(path: p3d.NodePath) -> Iterator[Sight]:
    for window in p3d.GraphicsEngine.get_global_ptr().get_windows():
        for region in window.get_active_display_regions() if window.is_active() else ():
            camera: p3d.NodePath[Any] = region.get_camera()
            if camera.is_empty() or not camera.is_same_graph(path):
                continue
            node = camera.node()
            if node.is_active() and _shows(path, node.get_camera_mask()):
                state = _state_of(path, node)
                transforms = camera.get_net_transform(), path.get_net_transform()
                yield Sight(*transforms, state, node.get_lens(region.get_lens_index()), region)


def _shows(path: p3d.NodePath, mask: p3d.BitMask32) -> bool:
    node = path.node()
    shows_through = not (node.get_draw_control_mask() & node.get_draw_show_mask() & mask).is_zero()
    return shows_through or not path.is_hidden(mask)


def _state_of(path: p3d.NodePath, camera: p3d.Camera) -> p3d.RenderState:
    state = camera.get_initial_state().compose(path.get_net_state())
    key = camera.get_tag_state_key()
    return state.compose(camera.get_tag_state(path.get_net_tag(key))) if key else state


def _switch(served: p3d.PandaNode, path: p3d.NodePath) -> p3d.LODNode:
    switch = p3d.LODNode("per camera")
    never_cull(switch)
    switch.add_switch(1, 0)
    switch.add_child(served)
    path.node().add_child(switch)
    return switch
