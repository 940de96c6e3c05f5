"""Picks out the parts of a scene for which lying in front of the wall does not decide it."""

import builtins

from panda3d.core import CullBinAttrib, FiniteBoundingVolume, NodePath

from trompe.runtime.backdrop import TAG
from trompe.runtime.wall.space import Node


def backdrops(camera: Node, scene: Node) -> list[Node]:
    """Skies and horizons: wherever their vertices are, they stand for something far away."""
    found = dict.fromkeys(scene.find_all_matches(f"**/={TAG}"))
    lineage = set(camera.get_ancestors())
    for parent in lineage | {scene}:
        for node in parent.node().get_children():
            order = node.get_attrib(CullBinAttrib)
            if isinstance(order, CullBinAttrib) and order.bin_name == "background":
                found[NodePath(parent, node)] = None
    mask = camera.node().get_camera_mask()
    return [node for node in found if node not in lineage and not node.is_hidden(mask)]


def rig_of(camera: Node) -> list[Node]:
    """The nodes that a game hangs a weapon from."""
    holder = getattr(getattr(builtins, "base", None), "camera", None)
    return [camera, holder] if holder is not None and camera.get_parent() == holder else [camera]


def held(rig: list[Node]) -> list[Node]:
    """What hangs from the rig without enclosing it. A weapon may well poke through the wall."""
    hung = (node for parent in rig for node in parent.get_children() if node not in rig)
    return [node for node in hung if _is_off_centre(node)]


def _is_off_centre(node: Node) -> bool:
    bounds = node.get_bounds()
    if not isinstance(bounds, FiniteBoundingVolume) or bounds.is_empty() or bounds.is_infinite():
        return False
    centre, size = (bounds.get_max() + bounds.get_min()) / 2, bounds.get_max() - bounds.get_min()
    return centre.length() > max(size) / 4
