"""Whether a line of sight past the top of an instance can end in the sky.

It can if it clears both the occlusion horizon in front of the instance and the one behind. What
stands highest over a line is never taken for hidden from it, so leaving out all that is hidden
opens no hole.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trompe.baker.geometry.arrays import Floats, Ints, Mask, lengths, starts_of
from trompe.baker.geometry.compiled import Vector, helper, jit
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.lods.chains import FOLIAGE
from trompe.baker.settings import Settings
from trompe.baker.shapes import Shape
from trompe.baker.visibility.occluders import Occluders
from trompe.baker.visibility.slack import CROWD, HEAVY, LIGHT, SlackMap, lod_slack, slack_of
from trompe.baker.visibility.spans import Heights
from trompe.baker.work import Workers
from trompe.horizon_file.data import SECTORS

BEARINGS = 32
REACHES = np.array([0.8, 1.8, 4.0])
"""In far planes: the least distances of the eye that are tried."""
STRIDE = 0.04
"""Of the distance so far. A step that passes over an occluder only hides less."""
OPEN_SKY = 0.15
"""As a slope. An instance that meets the sky over so wide a range of heights is fully exposed."""
LEANS = np.array([[1, 1, 1.5], [-1, 1, 1.5], [-1, -1, 1.5], [1, -1, 1.5]])
"""The directions in which a shape's top is looked for, besides straight up."""
APART, CLEARANCE, LIFT = 2.0, 2.0, 0.125
"""In cells: between the points tried on one shape, to the first occluder that counts, and how far
above a point the lines pass, so that roofs of one height do not hide each other."""
SLACK_CELL, MOST_SLACK_CELLS = 1 / 20, 1024
"""In far planes, which is about a tree or a house; and along the level, past which cells grow."""
WALL = 0.2
"""The cosine of the slope from which a face is a wall."""
AT_ONCE = 16_384
"""Points in a task."""


@dataclass(frozen=True, eq=False)
class Exposure:
    openings: NDArray[np.uint8]
    """(N, reaches, bearings) from 0 if it is hidden from an eye at that bearing, to 255."""
    distance: float
    crowded: Mask | None = None
    """(N, reaches) those that count as part of a `CROWD`."""

    @staticmethod
    def full(count: int) -> "Exposure":
        return Exposure(np.full((count, len(REACHES), BEARINGS), 255, np.uint8), math.inf)

    def shares(self, instances: Ints, nearest: float) -> Floats:
        """(N,) from 0 to 1, over all bearings, for an eye no nearer than `nearest`."""
        return np.asarray(self._from(instances, nearest).mean(axis=1) / 255)

    def slacks(self, instances: Ints, nearest: float) -> Floats:
        """(N,) for their LODs, likewise."""
        power = 1 if self.crowded is None else 1 + self.crowded[instances, self._reach(nearest)]
        return slack_of(self.shares(instances, nearest) ** power)

    def sectors(self, instances: Ints, boxes: Floats, tile: Floats, nearest: float) -> Ints:
        """(N,) `instance_sectors`, for their boxes and their tile's."""
        offsets = boxes[:, :, :2].mean(axis=1) - tile[:, :2].mean(axis=0)
        opened = self._from(instances, nearest) > 0
        if opened.all():
            return np.full(len(instances), 2**SECTORS - 1)
        nearest = max(nearest, self.distance) * REACHES[0]
        turns = 2 * np.pi * np.arange(BEARINGS + 1) / BEARINGS - np.pi / BEARINGS
        # An eye on a bearing, from `nearest` outward, sweeps the sectors between its two ends.
        eyes = offsets[:, None] + nearest * np.c_[np.cos(turns), np.sin(turns)]
        bends = (np.arctan2(eyes[..., 1], eyes[..., 0]) - turns + np.pi) % (2 * np.pi) - np.pi
        first = turns[:-1] + np.minimum(bends[:, :-1], bends[:, 1:]).clip(max=0)
        last = turns[1:] + np.maximum(bends[:, :-1], bends[:, 1:]).clip(min=0)
        first, last = (np.floor(e / (2 * np.pi) * SECTORS).astype(int) for e in (first, last))
        bits = ((1 << (last - first + 1).clip(max=SECTORS)) - 1) << first % SECTORS
        bits = (bits | bits >> SECTORS) & (1 << SECTORS) - 1
        return np.asarray(np.bitwise_or.reduce(bits * opened, axis=1))

    def _from(self, instances: Ints, nearest: float) -> NDArray[np.uint8]:
        return np.asarray(self.openings[instances, self._reach(nearest)])

    def _reach(self, nearest: float) -> int:
        return int(np.count_nonzero(REACHES[1:] * self.distance <= nearest * 0.9))


def exposure_of(
    shapes: Sequence[Shape],
    swaying: Mask,
    occluders: Occluders,
    settings: Settings,
    workers: Workers,
) -> Exposure:
    """Of all their copies. `swaying` has a row for each name."""
    tops = [_tops(shape.mesh, occluders.cell) for shape in shapes]
    placed = [
        np.einsum("nij,pj->npi", shape.matrices, np.c_[own, np.ones(len(own))]).reshape(-1, 3)
        for shape, own in zip(shapes, tops, strict=True)
    ]
    openings = _traced(np.concatenate(placed), occluders, settings.distance, workers)
    counts = np.repeat([len(own) for own in tops], [len(shape.names) for shape in shapes])
    openings = np.maximum.reduceat(openings, starts_of(counts))
    openings[swaying[np.concatenate([shape.names for shape in shapes])]] = 255
    solid = np.repeat([e.cut_out < FOLIAGE for e in shapes], [len(e.names) for e in shapes])
    crowded = np.tile(solid[:, None] & (solid.sum() >= CROWD), len(REACHES))
    # A silhouette is all outline, and from near by it would miss what stands on a roof.
    crowded[:, 0] &= settings.lit
    return Exposure(openings, settings.distance, crowded)


def slack_map_of(
    mesh: TriangleMesh, occluders: Occluders, distance: float, lit: bool, workers: Workers
) -> SlackMap:
    """By the exposure of the highest vertex in each cell. An empty cell gets no slack.

    In a lit level, a cell with walls gets no more than a light LOD does, or a block world's trees
    would turn to shards in plain view. On a slope the texture hides the error.
    """
    size = np.array(occluders.heights.shape[::-1]) * occluders.cell
    cell = max(SLACK_CELL * distance, float(size.max()) / MOST_SLACK_CELLS)
    found = SlackMap(np.ones(np.ceil(size / cell).astype(int)), occluders.corner, cell)
    points, on_wall = mesh.vertices, np.zeros(len(mesh.vertices))
    on_wall[mesh.triangles[np.abs(mesh.unit_normals()[:, 2]) < WALL]] = lit
    cells, order = found.cells(points), np.argsort(-points[:, 2], kind="stable")
    inside = order[((cells >= 0) & (cells < found.slacks.shape)).all(axis=1)[order]]
    keys = cells[inside] @ [MOST_SLACK_CELLS + 1, 1]
    _, firsts, cell_of = np.unique(keys, return_index=True, return_inverse=True)
    if len(tops := inside[firsts]):
        walled = np.bincount(cell_of, on_wall[inside]) > 0
        exposure = Exposure(_traced(points[tops], occluders, distance, workers), distance)
        slacks = exposure.slacks(np.arange(len(tops)), 2 * distance)
        slacks = lod_slack(slacks, np.where(walled, LIGHT, HEAVY))
        found.slacks[*cells[tops].T] = np.floor(4 * slacks) / 4
    return found


def _traced(
    points: Floats, occluders: Occluders, distance: float, workers: Workers
) -> NDArray[np.uint8]:
    heights, corner, cell = occluders
    points = (points - np.r_[corner, 0]) / cell
    heights, reaches = np.ascontiguousarray(heights / np.float32(cell)), REACHES * distance / cell
    firsts = range(0, len(points), AT_ONCE)
    tasks = ((points[at : at + AT_ONCE], heights, reaches) for at in firsts)
    return np.concatenate(workers.run("Finding the skyline", _openings, tasks, len(firsts)))


def _tops(mesh: TriangleMesh, cell: float) -> Floats:
    """(N, 3) its highest point, and those that stand out most to each side of that."""
    points = mesh.vertices[np.unique(mesh.triangles)]
    tops = [points[points[:, 2].argmax()]]
    for lean in LEANS:
        top = points[(points @ lean).argmax()]
        if lengths((np.array(tops) - top)[:, :2]).min() > APART * cell:
            tops.append(top)
    return np.array(tops)


def _openings(points: Floats, heights: Heights, reaches: Floats) -> NDArray[np.uint8]:
    turns = 2 * np.pi * np.arange(BEARINGS) / BEARINGS
    # Rounded, because the last bit of a sine differs between processors.
    bearings = np.c_[np.cos(turns), np.sin(turns)].round(9)
    gaps = np.zeros((len(points), len(reaches), BEARINGS))
    _trace(points, heights, bearings, reaches, np.empty((2, len(reaches) + 1)), gaps)
    return np.asarray(np.ceil(255 * (gaps / OPEN_SKY).clip(0, 1)), np.uint8)


@helper
def _horizon(
    heights: Heights, start: Vector, step: tuple[float, float], reaches: Floats, slopes: Floats
) -> None:
    """The steepest slope to an occluder within each of `reaches`, and last at any distance."""
    x, y, z = start
    run, steepest, passed = CLEARANCE, -np.inf, 0
    while True:
        while passed < len(reaches) and run > reaches[passed]:
            slopes[passed], passed = steepest, passed + 1
        column, line = math.floor(x + run * step[0]), math.floor(y + run * step[1])
        if not (0 <= line < heights.shape[0] and 0 <= column < heights.shape[1]):
            break
        rise = heights[line, column] - z
        if math.isnan(rise):  # A line could pass under all that lies beyond.
            break
        steepest = max(steepest, rise / run)
        run += max(STRIDE * run, 1.0)
    for at in range(passed, len(slopes)):
        slopes[at] = steepest


@jit
def _trace(
    points: Floats,
    heights: Heights,
    bearings: Floats,
    reaches: Floats,
    slopes: Floats,
    gaps: Floats,
) -> None:
    """`gaps` gets the range of slopes through each point that is free both ways."""
    half = len(bearings) // 2
    for at in range(len(points)):
        start = points[at, 0], points[at, 1], points[at, 2] + LIFT
        for bearing in range(half):
            dx, dy = bearings[bearing, 0], bearings[bearing, 1]
            _horizon(heights, start, (dx, dy), reaches, slopes[0])
            _horizon(heights, start, (-dx, -dy), reaches, slopes[1])
            for way in range(2):
                for reach in range(len(reaches)):
                    gap = -slopes[way, reach] - slopes[1 - way, len(reaches)]
                    gaps[at, reach, bearing + way * half] = gap
