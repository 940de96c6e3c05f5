"""A plane that reaches the true horizon: a disc that stays under the eye."""

from functools import cache

import numpy as np
from panda3d import core as p3d

from trompe.runtime.backdrop import never_cull, set_inputs

RINGS, RING_RATIO, SIDES = 7, 5.0, 8
"""Rings keep each triangle's depths alike, for precision. The last is 15,000 times the first: its
rim is a tenth of a pixel under the horizon."""
BEHIND = 1.02
"""Its depth is that of a plane this many times as far, so that a level's own ground at the same
height wins."""


class Sea:
    def __init__(self) -> None:
        self.node = p3d.PandaNode("sea")
        never_cull(self.node)
        self._discs: list[p3d.GeomNode] = []
        self._place: object = None

    def restyle(self, *states: p3d.RenderState) -> None:
        """It is drawn once in each."""
        self._discs, self._place = [_disc(state) for state in states], None
        self.node.remove_all_children()

    def place(self, height: float, far: float, start: float) -> None:
        """`height` is the eye's above the sea, and `far` the far plane, both in the parent's units.

        From below there is no sea.
        """
        if (place := height > 0 and (height, far, start)) == self._place:
            return
        if not (place and self._place):
            self.node.remove_all_children()
            for disc in self._discs if place else ():
                self.node.add_child(disc)
        self._place, radius = place, max(far, height)
        self.node.set_transform(p3d.TransformState.make_scale(radius))
        set_inputs(self.node, trompe_eye=(0, 0, height / radius, 1), trompe_start=start / BEHIND)

    def geoms(self) -> list[p3d.Geom]:
        return [_disc_geom()] * self.node.get_num_children()


def _disc(state: p3d.RenderState) -> p3d.GeomNode:
    node = p3d.GeomNode("sea")
    node.add_geom(_disc_geom(), state)
    node.set_into_collide_mask(p3d.BitMask32.all_off())
    never_cull(node)
    return node


@cache
def _disc_geom() -> p3d.Geom:
    radii = np.r_[0, RING_RATIO ** np.arange(RINGS)]
    points = np.outer(radii, np.exp(2j * np.pi * np.arange(SIDES) / SIDES)).ravel()
    vertices = p3d.GeomVertexData("sea", p3d.GeomVertexFormat.get_v3(), p3d.Geom.UH_static)
    corners = np.c_[points.real, points.imag, 0 * points.real].astype(np.float32)
    vertices.modify_array_handle(0).copy_data_from(np.ascontiguousarray(corners))
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    for inner in range(RINGS * SIDES):
        beside = inner - inner % SIDES + (inner + 1) % SIDES
        triangles.add_vertices(inner, inner + SIDES, beside + SIDES)
        triangles.add_vertices(inner, beside + SIDES, beside)
    geom = p3d.Geom(vertices)
    geom.add_primitive(triangles)
    return geom
