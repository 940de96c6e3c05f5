"""The quadtree's cells, and cutting a mesh along them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, distinct, lengths, members, merged_boxes
from trompe.baker.geometry.mesh import TriangleMesh, joined
from trompe.baker.geometry.tessellation import cut_on_grid
from trompe.baker.settings import Settings
from trompe.baker.shapes import MERGED_SIZE

ACROSS, LIT_ACROSS = 8, 5
"""Leaves along the level. More take more draw calls, and fewer draw fine detail where a coarser LOD
would do. A lit tile has a texture to bind and to upload, so it costs more."""
LEAF, LIT_LEAF, PART_LEAF = (1.0, 1.5), (1.25, 2.0), 1.5
"""In far planes: how narrow and how wide that may make them."""
DENSE, DENSE_LEAF = 30_000, 0.8
"""Merged triangles to a square far plane, as in a block world, from which a lit level's leaves are
so much narrower. Merged geometry gets no slack in a leaf, so that is where its triangles are."""
NARROWEST = 64
"""In tolerances. A leaf's borders stay, and at a large error they would be all that is drawn."""
SWITCH = 0.75
"""In its own widths: the distance from which a tile stands for its children."""
MOST_LEAVES = 64
"""Along the level. A level that is wider still gets wider tiles."""
FARTHEST = 4
"""Nothing is made for an eye beyond so many of the level's widths."""
PART_STARTS = tuple(2 ** (step / 2) for step in (0, 3, 5, 9))
"""In far planes, for each level of a live part. They are few, since the game is waiting."""
SHORTEST_CUT = 1 / 12
"""Of a cell. A shorter edge may lie across its side."""


@dataclass(frozen=True, eq=False)
class Grid:
    box: Floats
    """(2, 2) round the level, less any backdrop."""
    origin: Floats
    """(2,)"""
    side: float
    """Of a leaf."""
    starts: tuple[float, ...]
    """For each level, from the leaves up, the nearest that its tiles are made to be seen from."""

    @staticmethod
    def over(box: Floats, settings: Settings, triangles: int, scale: float = 1) -> "Grid":
        """For so many merged triangles. Rounded, so that most edits leave it as it is."""
        step = settings.distance / 8
        origin = np.floor(box[0, :2] / step) * step
        width = max(float((box[1, :2] - origin).max()), step) * (1 + 1e-6)
        usual, limits = (LIT_ACROSS, LIT_LEAF) if settings.lit else (ACROSS, LEAF)
        leaf = float(np.clip(width / settings.distance / usual, *limits))
        if settings.lit and triangles * settings.distance**2 > DENSE * np.ptp(box, 0)[:2].prod():
            leaf *= DENSE_LEAF
        leaf = scale * (PART_LEAF if settings.part else leaf)
        across = min(max(round(width / (leaf * settings.distance)), 1), MOST_LEAVES)
        side = max(math.ceil(width / across / step), 8) * step
        if settings.part:  # All parts then switch at the same distances.
            unit = settings.distance * 2 ** math.ceil(math.log2(max(side / step / 24, 1)))
            steps = (unit * each for each in PART_STARTS[1:])
            return Grid(box[:, :2], origin, leaf * unit, (settings.distance, *steps))
        side = max(side, math.floor(NARROWEST * settings.tolerance / step) * step)
        levels = math.floor(math.log2(max(FARTHEST * width / (SWITCH * side), 1)))
        starts = (SWITCH * side * 2**level for level in range(1, levels + 1))
        return Grid(box[:, :2], origin, side, (settings.distance, *starts))

    def cells(self, boxes: Floats) -> Ints:
        """(N, 2) the leaf that the middle of each box is in."""
        middles = (boxes[:, 0, :2] + boxes[:, 1, :2]) / 2
        return np.floor((middles - self.origin) / self.side).astype(np.int64)

    def square(self, cells: Ints) -> Floats:
        """(..., 2, 2) the corners of each leaf."""
        return np.asarray(self.origin + self.side * (cells[..., None, :] + np.array([[0], [1]])))

    def outside(self, cells: Ints) -> Floats:
        """How far each leaf lies outside the level's box."""
        low, high = np.moveaxis(self.square(cells), -2, 0)
        return lengths(np.maximum(self.box[0] - high, low - self.box[1]).clip(0))

    def cells_of_triangles(self, mesh: TriangleMesh, tolerance: float) -> Ints:
        """A small prop stays in one, as a locked border would keep it from vanishing."""
        boxes, names = mesh.boxes(), mesh.names
        nodes = merged_boxes(names, boxes, int(names.max(initial=0)) + 1)
        small = (nodes[:, 1] - nodes[:, 0]).max(axis=1)[names] < MERGED_SIZE * tolerance
        boxes[small] = nodes[names[small]]
        return self.cells(boxes)

    def cut(self, mesh: TriangleMesh) -> TriangleMesh:
        """With its long edges split where they cross from one leaf to the next."""
        spans = np.diff(mesh.boxes()[:, :, :2], axis=1)[:, 0]
        shortest = SHORTEST_CUT * self.side
        wide = np.hypot(*spans.T) > shortest
        if not len(rows := np.flatnonzero(wide)):
            return mesh
        corners = np.dstack([mesh.vertices[mesh.triangles[rows]], rows[:, None].repeat(3, axis=1)])
        corners = cut_on_grid(corners, self.origin, self.side, shortest)
        pieces = replace(
            mesh.only(np.rint(corners[:, 0, 3]).astype(np.intp)),
            vertices=corners[..., :3].reshape(-1, 3),
            triangles=np.arange(3 * len(corners), dtype=np.int32).reshape(-1, 3),
        )
        return joined([mesh.only(~wide), pieces])


def split(
    mesh: TriangleMesh, tile_of: Ints, count: int, locks: Floats
) -> Iterator[tuple[TriangleMesh, Floats]]:
    """Each tile's triangles, and the positions that it shares with others or with `locks`."""
    place = distinct(*(np.r_[locks, mesh.vertices] + 0.0).view(np.uint64).T)[1]
    owner, shared = np.zeros(len(place), np.int32), np.zeros(len(place), np.bool_)
    shared[place[: len(locks)]], place = True, place[len(locks) :]
    for corners in mesh.triangles.T:
        owner[place[corners]] = tile_of
    for corners in mesh.triangles.T:
        shared[place[corners[owner[place[corners]] != tile_of]]] = True
    for rows in members(tile_of, count):
        part, used = mesh.part(rows)
        yield part, part.vertices[shared[place[used]]]
