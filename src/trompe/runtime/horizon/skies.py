"""Finds the game's skies, and keeps them behind the horizon.

A dome that writes depth inside the far plane would hide the silhouettes, and one drawn late would
cover them. So a sky is drawn first and writes no depth, until the horizon is destroyed.
"""

import re
from typing import Any

from panda3d import core as p3d

from trompe.runtime.backdrop import OVERRIDE
from trompe.runtime.sky import PALETTE_TAG, Palette

SKY_NAME = re.compile(r"(?<![a-z])sky(box|dome|sphere)?(?![a-z])", re.IGNORECASE)
NEWEST_CHILDREN = 32
_CHANGED = (p3d.CullBinAttrib, p3d.DepthWriteAttrib)
_FOUND_TAG = "trompe-sky-as-found"


class Skies:
    def __init__(self) -> None:
        self._held: list[p3d.NodePath] = []
        self._gradients: list[p3d.NodePath] = []
        self._last_children: dict[int, int] = {}

    def palette(self, horizon: p3d.NodePath) -> Palette | None:
        """That of the `trompe.Sky` on show, if any."""
        for sky in self._gradients:
            if _on_show(sky, horizon):
                palette: Palette | None = sky.get_python_tag(PALETTE_TAG)
                return palette
        return None

    def any_on_show(self, horizon: p3d.NodePath) -> bool:
        return any(_on_show(sky, horizon) for sky in self._held)

    def look_around(self, camera: "p3d.NodePath[Any]") -> None:
        """Among the children of the camera and of its ancestors; after once, only the newest."""
        for parent in camera.get_ancestors():
            node = parent.node()
            count = node.get_num_children()
            key, last = parent.get_key(), hash(node.get_child(count - 1)) if count else 0
            if not count or self._last_children.get(key) == last:
                continue
            first = max(count - NEWEST_CHILDREN, 0) if key in self._last_children else 0
            self._last_children[key] = last
            for index in range(first, count):
                child = parent.get_child(index)
                if child.has_python_tag(PALETTE_TAG):
                    self._gradients = [sky for sky in self._gradients if sky.has_parent()]
                    self._gradients += [child] * (child not in self._gradients)
                elif child not in self._held and _is_sky(child, camera):
                    self.hold(child)

    def hold(self, sky: p3d.NodePath) -> None:
        self._held.append(p3d.NodePath(sky))
        # Kept on the node, since several horizons may share a sky and go in any order.
        state, holders = sky.get_python_tag(_FOUND_TAG) or (sky.get_state(), 0)
        sky.set_python_tag(_FOUND_TAG, (state, holders + 1))
        if sky.get_bin_name() != "background":
            sky.set_bin("background", 0, OVERRIDE)
        sky.set_depth_write(False, OVERRIDE)

    def release(self) -> None:
        while self._held:
            sky = self._held.pop()
            state, holders = sky.node().python_tags[_FOUND_TAG]
            sky.set_python_tag(_FOUND_TAG, (state, holders - 1))
            if holders == 1:
                sky.clear_python_tag(_FOUND_TAG)
                for kind in _CHANGED:
                    sky.clear_attrib(kind)
                    if state.has_attrib(kind):
                        sky.set_attrib(state.get_attrib(kind), state.get_override(kind))
        self._gradients.clear()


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
