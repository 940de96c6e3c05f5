"""Makes a wall solid to Panda3D's collisions, or nothing at all to them."""

from contextlib import ExitStack

import numpy as np
from panda3d.core import CollisionBox, CollisionNode, CollisionPolygon, LPoint3, LVector3

from trompe.optics.framing import Array
from trompe.runtime.wall.shape import box_around, triangles_of
from trompe.runtime.wall.space import Node, between, moved, to_matrix

_MOST_POLYGONS = 256


def make_intangible(roots: list[Node], undo: ExitStack) -> None:
    for root in roots:
        for path in root.find_all_matches("**"):
            node = path.node()
            if mask := node.get_into_collide_mask().get_word():
                undo.callback(node.set_into_collide_mask, mask)
                node.set_into_collide_mask(0)


def has_solids(root: Node) -> bool:
    return not root.find("**/+CollisionNode;+s").is_empty()


def add_solids(piece: Node, player: Node, undo: ExitStack) -> None:
    """The piece's triangles if they are few, and otherwise its box."""
    scene = piece.get_top()
    box = box_around([piece], scene)
    # Unscaled, since under an uneven scale Panda3D gets the radius of a sphere wrong.
    frame = np.eye(4)
    frame[:3, :3], frame[3, :3] = box.axes, box.corners.mean(axis=0)
    to_frame = np.linalg.inv(frame)
    triangles = moved(triangles_of(piece, _MOST_POLYGONS + 1), between(piece, scene) @ to_frame)
    solids = CollisionNode(piece.name)
    solids.set_from_collide_mask(0)
    if len(triangles) > _MOST_POLYGONS:
        half = np.maximum(box.sizes, 0.01 * box.sizes.max()) / 2
        solids.add_solid(CollisionBox(LPoint3(), *half))
    else:
        if box.is_flat:
            triangles = _facing(triangles, (between(player, scene) @ to_frame)[3, :3])
        elif np.linalg.det(between(piece, scene)) < 0:
            triangles = triangles[:, ::-1]
        if LVector3.right().cross(LVector3.forward()) != LVector3.up():
            triangles = triangles[:, ::-1]
        for triangle in triangles.tolist():
            points = [LPoint3(*point) for point in triangle]
            if CollisionPolygon.verify_points(*points):
                solids.add_solid(CollisionPolygon(*points))
    path = piece.attach_new_node(solids)
    path.set_mat(scene, to_matrix(frame))
    undo.callback(path.detach_node)


def _facing(triangles: Array, eye: Array) -> Array:
    """A polygon pushes toward its front, and one on each side would push both ways at once."""
    a, b, c = triangles.transpose(1, 0, 2)
    away = (np.cross(b - a, c - a) * (eye - a)).sum(axis=1) < 0
    return np.where(away[:, None, None], triangles[:, ::-1], triangles)
