"""Boxes that can stand in for the bulk of a building.

Window recesses, interiors and all behind a parapet are most of a building's triangles, and change
nothing against the sky. A box that no passing ray crosses has an outline within the building's, so
it replaces every triangle inside it. Its faces lie on the building's own main walls.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trompe.baker.arrays import Floats, Ints, Mask
from trompe.baker.free_rays import free_rays
from trompe.optics.framing import box_corners

PLANES_PER_AXIS = 9
MOST_CORES = 8
LEAST_SWALLOWED = 24
"""Triangles that a box must replace, to be worth its own ten."""
LEAST_SQUARENESS = 0.5
"""The share of the area that must lie along the three axes, before a search is worth making."""
BOX_TRIANGLES = np.array(
    [(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1),
     (2, 3, 7), (2, 7, 6), (1, 5, 7), (1, 7, 3)]
)  # fmt: skip
"""No floor: a ray that crosses it crosses another side too."""


class Core(NamedTuple):
    axes: Floats
    """(3, 3) a row for each of the box's axes. The last is up."""
    box: Floats
    """(2, 3) along those axes."""

    def distance_to(self, points: Floats) -> Floats:
        local = points @ self.axes.T
        gaps: Floats = np.linalg.norm(local - local.clip(*self.box), axis=-1)
        return gaps

    def corners(self) -> Floats:
        corners: Floats = box_corners(*self.box) @ self.axes
        return corners


def find_cores(vertices: Floats, triangles: Ints, tolerance: float) -> list[Core]:
    """Largest first."""
    a, b, c = vertices[triangles.T]
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    axes = _main_axes(normals)
    local = vertices @ axes.T
    facing = np.abs(normals @ axes.T) > 0.999 * areas[:, None]
    if areas[facing.any(axis=1)].sum() < LEAST_SQUARENESS * areas.sum():
        return []
    planes = [
        _main_planes(local[triangles[faces, 0], axis], areas[faces], local[:, axis], tolerance / 2)
        for axis, faces in enumerate(facing.T)
    ]
    if min(map(len, planes)) < 2:
        return []
    crossed = _crossed_cells(planes, *free_rays(local, triangles, tolerance / 3))
    spans = [np.triu_indices(len(positions), 1) for positions in planes]
    allowed = _box_sums(crossed, spans) == 0

    unclaimed = np.einsum("i,j,k->ijk", *map(np.diff, planes))
    left = np.ones(len(triangles), bool)
    cores = []
    for _ in range(MOST_CORES):
        gains = _box_sums(unclaimed, spans) * allowed
        if gains.max() < (2 * tolerance) ** 3:
            break
        best = np.unravel_index(gains.argmax(), gains.shape)
        ends = [(start[i], end[i]) for i, (start, end) in zip(best, spans, strict=True)]
        unclaimed[tuple(slice(*pair) for pair in ends)] = 0
        core = Core(axes, np.array([p[list(pair)] for p, pair in zip(planes, ends, strict=True)]).T)
        swallowed = left & (core.distance_to(vertices) <= tolerance)[triangles].all(axis=1)
        if swallowed.sum() >= LEAST_SWALLOWED:
            cores.append(core)
            left &= ~swallowed
    return cores


def _main_axes(normals: Floats) -> Floats:
    """Turned about the vertical to the direction that most wall area faces, or is square to."""
    weights = np.hypot(normals[:, 0], normals[:, 1])
    fourfold = np.exp(4j * np.arctan2(normals[:, 1], normals[:, 0]))
    yaw = np.angle(weights @ fourfold)
    for within in (0.5, 0.05):
        yaw = np.angle((weights * (np.abs(fourfold - np.exp(1j * yaw)) < within)) @ fourfold)
    cos, sin = np.cos(yaw / 4), np.sin(yaw / 4)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _main_planes(positions: Floats, areas: Floats, everything: Floats, apart: float) -> Floats:
    """Where the most area lies square to one axis, and the object's two ends."""
    _, first, plane = np.unique(np.rint(positions / apart * 8), True, True)
    by_area = positions[first[np.argsort(-np.bincount(plane, areas), kind="stable")]]
    chosen: list[float] = []
    for position in (*by_area[:PLANES_PER_AXIS], everything.min(), everything.max()):
        if all(abs(position - other) > apart for other in chosen):
            chosen.append(float(position))
    return np.sort(chosen)


def _crossed_cells(planes: list[Floats], points: Floats, directions: Floats) -> Mask:
    """Which cells between the planes the rays pass through."""
    crossed = np.zeros([len(positions) + 1 for positions in planes], bool)
    for axis, positions in enumerate(planes):
        rays = np.flatnonzero(np.abs(directions[axis]) > 1e-3)
        start, direction = points[:, rays], directions[:, rays]
        travel = (positions[:, None].astype(np.float32) - start[axis]) / direction[axis]
        others = [other for other in range(3) if other != axis]
        u, v = (planes[o].searchsorted(start[o] + travel * direction[o]) for o in others)
        for side in range(2):
            np.moveaxis(crossed, axis, 0)[np.arange(len(positions))[:, None] + side, u, v] = True
    return crossed[1:-1, 1:-1, 1:-1]


def _box_sums(cells: np.ndarray, spans: Sequence[tuple[Ints, Ints]]) -> Floats:
    """The sum of `cells` over every box, indexed by its span on each axis."""
    sums = np.pad(cells.astype(float), (1, 0)).cumsum(0).cumsum(1).cumsum(2)
    for axis, (start, end) in enumerate(spans):
        sums = sums.take(end, axis) - sums.take(start, axis)
    return sums
