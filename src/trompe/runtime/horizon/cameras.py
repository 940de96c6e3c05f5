"""Gives each camera that sees the horizon a view of its own."""

import logging
import math
from collections.abc import Iterator
from typing import Any

from panda3d import core as p3d

from trompe.runtime.backdrop import never_cull
from trompe.runtime.horizon import advice
from trompe.runtime.horizon.batch import Tints
from trompe.runtime.horizon.following import Follower, Made
from trompe.runtime.horizon.look import Look, background_of
from trompe.runtime.horizon.model import Model
from trompe.runtime.horizon.moving import MovingPieces
from trompe.runtime.horizon.skies import Skies
from trompe.runtime.horizon.view import Sight, View
from trompe.silhouettes.data import Silhouettes

FRAMES_KEPT = 300
"""A camera that has not drawn for this long loses its view."""
_COLORLESS = p3d.ColorWriteAttrib.make(p3d.ColorWriteAttrib.C_off)
log = logging.getLogger("trompe")


class Cameras:
    """It holds no path to the horizon, which can therefore be dropped like any other node."""

    def __init__(self, content: Silhouettes | Model, look: Look) -> None:
        self.content, self.look = content, look
        self.moving, self.skies = MovingPieces(), Skies()
        self.fog_advice: advice.FogAdvice = advice.fog_advice
        self._tints: Tints | None = None
        self._views: dict[tuple[int, int], tuple[View, int]] = {}
        self._frame = 0
        self._advised = self._refused_lens = False
        self._carrier = p3d.NodePath("horizon")
        never_cull(self._carrier.node())
        self._switches: dict[View, p3d.LODNode] = {}
        engine = p3d.GraphicsEngine.get_global_ptr()
        self.threaded = bool(engine.get_threading_model().get_cull_name())

    def restyle(self, tints: Tints | None) -> None:
        self._tints = tints
        self.look.tinted = tints is not None or self.moving.tinted
        if isinstance(self.content, Model):
            self.content.tint(tints)
        self._views = {}

    def on_cull(self, event: Any) -> None:
        """Draw, as the engine comes upon the horizon. Any camera is served, at any time."""
        traverser, here = event.get_trav(), event.get_data()
        scene, horizon = traverser.get_scene(), here.node_path
        state = _state_of(horizon, scene.get_camera_node())
        placed = here.get_net_transform(traverser)
        lens, region = scene.get_lens(), scene.get_display_region()
        view = self._serve(
            horizon, Sight(scene.get_camera_transform(), placed, state, lens, region)
        )
        if view:
            carrier = self._carrier.node()
            carrier.set_state(state)
            carrier.set_transform(placed)
            if not carrier.get_num_children() or carrier.get_child(0) != view.root:
                carrier.remove_all_children()
                carrier.add_child(view.root)
            traverser.traverse(self._carrier)

    def before_frame(self, horizon: p3d.NodePath) -> None:
        self._frame += 1
        if self._frame % FRAMES_KEPT == 0 and self._views:
            # Counted from the newest, so that a horizon that is hidden for a while keeps its own.
            oldest = max(frame for _, frame in self._views.values()) - FRAMES_KEPT
            self._views = {key: kept for key, kept in self._views.items() if kept[1] >= oldest}
        sights = list(_sights(horizon))
        for sight in sights:
            if _wants_horizon(sight):
                self.skies.look_around(sight.region.get_camera())
        if sights and not self._advised:
            self._advise(horizon, sights)
        if self.threaded:
            self._serve_ahead(horizon, sights)

    def release(self) -> None:
        self.skies.release()
        self.moving.clear()
        self.restyle(None)
        self._carrier.node().remove_all_children()
        self._switches = {}

    def _serve_ahead(self, horizon: p3d.NodePath, sights: list[Sight]) -> None:
        """Python on the cull thread deadlocks as soon as the game opens a buffer.

        So views are made ready here, each under a switch that opens only at its camera's place.
        """
        switches = {}
        for sight in sights:
            if view := self._serve(horizon, sight):
                switch = switches[view] = self._switches.get(view) or _switch(view, horizon)
                place = sight.region.get_camera().get_pos(horizon)
                switch.set_center(place)
                switch.set_switch(0, 1e-4 * sight.lens.get_far() + 1e-6 * place.length(), 0)
        for view in self._switches.keys() - switches.keys():
            horizon.node().remove_child(self._switches[view])
        self._switches = switches

    def _serve(self, horizon: p3d.NodePath, sight: Sight) -> View | None:
        if not _wants_horizon(sight):
            return None
        key = (sight.region.get_camera().get_key(), sight.region.get_lens_index())
        view = self._views[key][0] if key in self._views else self._new_view()
        self._views[key] = (view, self._frame)
        self.moving.place(horizon)
        palette = self.skies.palette(horizon) if self.look.layered else None
        view.update(sight, palette, self._choices())
        return view

    def _new_view(self) -> View:
        content = self.content
        layered = self.look.layered
        supply = content if isinstance(content, Model) else Follower(content, self._tints, layered)
        return View(supply, content.origin, self.look, self.moving.root)

    def _choices(self) -> Iterator[Made]:
        for view, _ in sorted(self._views.values(), key=lambda kept: -kept[1]):
            if isinstance(view.supply, Follower) and view.supply.made:
                yield view.supply.made

    def _advise(self, horizon: p3d.NodePath, sights: list[Sight]) -> None:
        sight = max(filter(_wants_horizon, sights), key=_pixels, default=None)
        if sight is None:
            if not self._refused_lens and any(each.lens.is_orthographic() for each in sights):
                self._refused_lens = True
                log.error("trompe: the horizon needs a perspective lens, not an orthographic one")
            return
        self._advised = True
        far, look, palette = sight.lens.get_far(), self.look, self.skies.palette(horizon)
        problems = [self.fog_advice(sight.state, far) if look.color is None else None]
        if not self.skies.any_on_show(horizon):
            flat = background_of(sight.region).xyz
            sky = palette.gradient(sight.state).trompe_skyline if palette else flat
            problems.append(advice.contrast_advice(look.color_in(sight.state), sky))
        elif look.haze and look.haze_color is None and palette is None:
            problems.append(advice.HAZE_ON_OWN_SKY)
        if isinstance(self.content, Silhouettes):
            scale = horizon.get_scale(sight.region.get_camera())
            problems.append(advice.distance_advice(self.content.distance, far / abs(scale[0])))
        if any(problems):
            log.warning("trompe: %s", ". Also, ".join(filter(None, problems)))


def _sights(horizon: p3d.NodePath) -> Iterator[Sight]:
    for window in p3d.GraphicsEngine.get_global_ptr().get_windows():
        for region in window.get_active_display_regions() if window.is_active() else ():
            camera: p3d.NodePath[Any] = region.get_camera()
            if camera.is_empty() or not camera.is_same_graph(horizon):
                continue
            node = camera.node()
            if node.is_active() and _shows(horizon, node.get_camera_mask()):
                state = _state_of(horizon, node)
                transforms = camera.get_net_transform(), horizon.get_net_transform()
                yield Sight(*transforms, state, node.get_lens(region.get_lens_index()), region)


def _shows(horizon: p3d.NodePath, mask: p3d.BitMask32) -> bool:
    node = horizon.node()
    shows_through = not (node.get_draw_control_mask() & node.get_draw_show_mask() & mask).is_zero()
    return shows_through or not horizon.is_hidden(mask)


def _state_of(horizon: p3d.NodePath, camera: p3d.Camera) -> p3d.RenderState:
    state = camera.get_initial_state().compose(horizon.get_net_state())
    key = camera.get_tag_state_key()
    return state.compose(camera.get_tag_state(horizon.get_net_tag(key))) if key else state


def _wants_horizon(sight: Sight) -> bool:
    """Not for shadows, depth passes, flat lenses, or a lens with no far plane."""
    return (
        not isinstance(sight.region.get_camera().node(), p3d.LightLensNode)
        and sight.state.get_attrib(p3d.ColorWriteAttrib) != _COLORLESS
        and sight.lens.get_projection_mat().get_col3(3) != p3d.LVecBase3f.zero()
        and 0 < sight.lens.get_near() < sight.lens.get_far() < math.inf
        and not (sight.camera.is_singular() or sight.horizon.is_singular())
    )


def _pixels(sight: Sight) -> int:
    return sight.region.get_pixel_width() * sight.region.get_pixel_height()


def _switch(view: View, horizon: p3d.NodePath) -> p3d.LODNode:
    switch = p3d.LODNode("view")
    never_cull(switch)
    switch.add_switch(1, 0)
    switch.add_child(view.root)
    horizon.node().add_child(switch)
    return switch
