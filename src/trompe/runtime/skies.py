"""Finds the game's skies, and keeps them whole and behind the horizon.

A dome that writes depth inside the far plane would hide the horizon, and one drawn late would
cover it. So a sky is drawn first and writes no depth, until it is released.
"""

import re
from dataclasses import dataclass
from typing import Any

from panda3d import core as p3d

from trompe.runtime.backdrop import OVERRIDE, PALETTE_TAG, Palette
from trompe.runtime.skybox import Skybox

SKY_NAME = re.compile(r"(?<![a-z])sky(box|dome|sphere)?(?![a-z])", re.IGNORECASE)
NEWEST_CHILDREN = 32
"""How many of a node's last children are searched when it gains one, so that spawning is cheap."""
_HELD_TAG = "trompe-sky-as-found"


@dataclass
class _Held:
    """Kept on the node, since horizons and an atmosphere may share a sky and go in any order."""

    found: p3d.RenderState
    skybox: Skybox
    holders: int = 0
    unfogged: bool = False
    unshaded: bool = False


class Skies:
    """`unfogged` and `unshaded` spare the skies the fog and the shader that they would inherit."""

    def __init__(self, unfogged: bool = False, unshaded: bool = False) -> None:
        self._unfogged, self._unshaded = unfogged, unshaded
        self._held: dict[p3d.NodePath, _Held] = {}
        self._given: set[p3d.NodePath] = set()
        self._gradients: list[p3d.NodePath] = []
        self._cameras: list[p3d.WeakNodePath] = []
        self._last_children: dict[int, int] = {}
        self._searched: list[p3d.PandaNode] = []
        self._child_counts: list[int] = []

    def palette(self, horizon: p3d.NodePath) -> Palette | None:
        """That of the `trompe.Sky` on show, if any."""
        for sky in self._gradients:
            if _on_show(sky, horizon):
                palette: Palette | None = sky.get_python_tag(PALETTE_TAG)
                return palette
        return None

    def any_on_show(self, horizon: p3d.NodePath) -> bool:
        return any(_on_show(sky, horizon) for sky in self._held)

    def watch(self, cameras: "list[p3d.NodePath[Any]]") -> None:
        """Search round these cameras, and keep skies whole for them from now on."""
        self._cameras = list(map(p3d.WeakNodePath, cameras))
        self._searched, self._child_counts = [], []
        for camera in cameras:
            self._search(camera)
        for sky in [each for each in self._held.keys() - self._given if not each.has_parent()]:
            self._let_go(sky)
        self._keep_whole(cameras)

    def before_frame(self) -> None:
        counts = list(map(p3d.PandaNode.get_num_children, self._searched))
        # A sky that was swapped for another leaves the counts as they were.
        if counts != self._child_counts or not all(map(p3d.NodePath.has_parent, self._held)):
            self.watch(self._watched())
        elif self._held:
            self._keep_whole(self._watched())

    def _watched(self) -> "list[p3d.NodePath[Any]]":
        return [each.get_node_path() for each in self._cameras if each]

    def _keep_whole(self, cameras: "list[p3d.NodePath[Any]]") -> None:
        for sky, held in self._held.items():
            if any(held.skybox.is_clipped(each) and _on_show(sky, each) for each in cameras):
                _unfog(sky, held)  # Or its fog would change as it is shrunk.
                held.skybox.keep_whole()
            elif cameras:
                held.skybox.release()

    def _search(self, camera: "p3d.NodePath[Any]") -> None:
        """Among the children of the camera and of its ancestors; after once, only the newest."""
        for parent in camera.get_ancestors():
            node = parent.node()
            count = node.get_num_children()
            self._searched.append(node)
            self._child_counts.append(count)
            key, last = parent.get_key(), hash(node.get_child(count - 1)) if count else 0
            if self._last_children.get(key) == last:
                continue
            first = max(count - NEWEST_CHILDREN, 0) if key in self._last_children else 0
            self._last_children[key] = last
            for index in range(first, count):
                child = parent.get_child(index)
                if child.has_python_tag(PALETTE_TAG):
                    self._gradients = [sky for sky in self._gradients if sky.has_parent()]
                    self._gradients += [child] * (child not in self._gradients)
                elif child not in self._held and _is_sky(child, camera):
                    self._hold(child)

    def hold(self, sky: p3d.NodePath) -> None:
        """Unlike one that was found, it is kept while it is out of the scene."""
        sky = p3d.NodePath(sky)  # The game's own handle is emptied by `remove_node`.
        self._given.add(sky)
        self._hold(sky)

    def _hold(self, sky: p3d.NodePath) -> None:
        held = self._held[sky] = sky.get_python_tag(_HELD_TAG) or _Held(
            sky.get_state(), Skybox(sky)
        )
        held.holders += 1
        sky.set_python_tag(_HELD_TAG, held)
        if sky.get_bin_name() != "background":
            sky.set_bin("background", 0, OVERRIDE)
        sky.set_depth_write(False, OVERRIDE)
        if self._unfogged:
            _unfog(sky, held)
        if self._unshaded and not sky.has_attrib(p3d.ShaderAttrib):
            held.unshaded = True
            sky.set_shader_off()

    def _let_go(self, sky: p3d.NodePath) -> None:
        held = self._held.pop(sky)
        held.holders -= 1
        if held.holders:
            return
        held.skybox.release()
        sky.clear_python_tag(_HELD_TAG)
        changed: list[Any] = [p3d.CullBinAttrib, p3d.DepthWriteAttrib]
        changed += [p3d.FogAttrib] * held.unfogged + [p3d.ShaderAttrib] * held.unshaded
        for kind in changed:
            sky.clear_attrib(kind)
            if held.found.has_attrib(kind):
                sky.set_attrib(held.found.get_attrib(kind), held.found.get_override(kind))

    def release(self) -> None:
        for sky in list(self._held):
            self._let_go(sky)
        self._given, self._gradients, self._searched, self._child_counts = set(), [], [], []


def _unfog(sky: p3d.NodePath, held: _Held) -> None:
    if not sky.has_attrib(p3d.FogAttrib):
        held.unfogged = True
        sky.set_fog_off()


def _on_show(sky: p3d.NodePath, horizon: p3d.NodePath) -> bool:
    return sky.is_same_graph(horizon) and not sky.is_hidden() and not sky.get_stashed_ancestor()


def _is_sky(node: p3d.NodePath, camera: "p3d.NodePath[p3d.Camera]") -> bool:
    """It is marked out as a sky in one of the usual ways, and it surrounds the camera."""
    named, background = SKY_NAME.search(node.name), node.get_bin_name() == "background"
    rides = node.get_parent() in (camera, camera.get_parent()) and node.get_parent().has_parent()
    if not (named or background or rides or node.has_compass()) or node.is_ancestor_of(camera):
        return False
    if named and background:
        return True
    scene = camera.get_top()
    box = node.get_tight_bounds(scene)
    if box is None:
        return False
    eye = camera.get_pos(scene)
    below, above = eye - box[0], box[1] - eye
    up = p3d.LVector3f.up()
    room = min(*(below + up * above.length()), *above)  # A dome need not reach below the eye.
    # A small sky that wrote depth would hide the game itself: this is a cockpit, or rain.
    if room < camera.node().get_lens().get_far() / 4 and not (named and room > 0):
        return False
    return bool(named or background or not node.has_transparency())
