"""Tiles that share a node, of which those in view are shown."""

from itertools import compress, groupby
from operator import itemgetter

from panda3d import core as p3d

from trompe.runtime.backdrop import never_cull
from trompe.runtime.horizon.meshes import Mesh

Batch = tuple[p3d.GeomVertexData, p3d.RenderState]
Draw = tuple[Batch, Mesh, int | None]
"""With its sector. Draws of one batch that follow each other become one `Geom`."""
MOST_GEOMS = 128
"""Kept for when the head turns back. A full turn makes two for each tile."""
_EVERYWHERE = p3d.OmniBoundingVolume()


class DrawList:
    """The engine's own culling ends at the far plane, so the boxes are tested here."""

    def __init__(self, name: str) -> None:
        self.node = p3d.GeomNode(name)
        self.node.set_into_collide_mask(p3d.BitMask32.all_off())
        never_cull(self.node)
        self._draws: list[Draw] = []
        self._boxes: list[p3d.BoundingBox] = []
        self._shown: list[Draw] | None = None
        self._geoms: dict[tuple[Draw, ...], p3d.Geom] = {}
        self.lacking: list[Draw] = []
        """Those in view that are drawn whole, for want of their sector's index list."""

    def fill(self, draws: list[Draw]) -> None:
        self._draws, self._boxes = draws, [mesh.bounds for _, mesh, _ in draws]
        kept = set(draws)
        self._geoms = {run: geom for run, geom in self._geoms.items() if kept.issuperset(run)}

    def cull(self, frustum: p3d.GeometricBoundingVolume) -> None:
        shown = list(compress(self._draws, map(frustum.contains, self._boxes)))
        if shown != self._shown:
            self._shown, node, geoms = shown, self.node, self._geoms
            if len(geoms) > MOST_GEOMS:
                geoms.clear()
            self.lacking = [draw for draw in shown if draw[1].lacks(draw[2])]
            node.remove_all_geoms()
            for (vertices, state), draws in groupby(shown, itemgetter(0)):
                if not (geom := geoms.get(run := tuple(draws))):
                    geom = geoms[run] = _geom_of(vertices, run)
                node.add_geom(geom, state)

    def add_sectors(self, most: int) -> None:
        """For so many of those that lack one. They show at the next `cull`."""
        for _, mesh, sector in self.lacking[:most]:
            if sector is not None and mesh.lacks(sector):
                mesh.add_sector(sector)
        self._shown, self._geoms = None, {}


def _geom_of(vertices: p3d.GeomVertexData, draws: tuple[Draw, ...]) -> p3d.Geom:
    geom = p3d.Geom(vertices)
    geom.set_bounds(_EVERYWHERE)  # Or the engine would read every index to find them.
    for _, mesh, sector in draws:
        if indices := mesh.indices_for(sector):
            geom.add_primitive(indices)
    return geom
