"""Runs of ever coarser meshes for objects, which are small enough to switch detail whole."""

from itertools import product
from typing import NamedTuple

import numpy as np

from trompe.baker.absorb import absorb
from trompe.baker.arrays import Floats, Ints, Mask, greatest, members
from trompe.baker.collapse import Collapser
from trompe.baker.cores import BOX_TRIANGLES, Core
from trompe.baker.lids import without_lids
from trompe.baker.patch import Patch
from trompe.baker.swallowing import Swallower
from trompe.baker.topology import linked_sets, shells_of

STEP = 2**0.5
WARM_UP = (1 / 16, 1 / 4, 1 / 2, 1 / STEP)
"""Shares of the first tolerance to pass through, so that the cheapest collapses come first."""
LEAST_GAIN = 0.85
SHAPE_KEEPING = 0.3
"""A shell moves by at most this share of its width, so that a mast keeps its girth and a wall of
loose bricks does not turn to lace."""
WAIST = (0.4, 0.6)
"""Weights of the main core's foot and top."""
LEAST_TRIM = 24


class Detail(NamedTuple):
    tolerance: float
    vertices: Floats
    triangles: Ints


class Chains(NamedTuple):
    """An object's details, finest first."""

    body: list[Detail]
    trim: list[Detail]
    """What lies round the foot of a core: steps, awnings, parked cars. The sky is seldom behind
    those, so they are a piece of their own. Empty if there are too few to matter."""


def make_chains(patch: Patch, finest: float, distance: float) -> list[Chains]:
    """The patch's labels are objects, from 0."""
    count = int(patch.labels.max()) + 1
    boxes = patch.boxes(patch.labels, count)
    coarsest = np.ptp(boxes, axis=1).max(axis=1) / 2
    shell, shells = shells_of(patch.triangles)
    widths = np.median(np.ptp(patch.boxes(shell, shells), axis=1), axis=1)
    limit = greatest(patch.triangles.ravel(), widths[shell].repeat(3), len(patch.vertices), 0)
    cores = Swallower(patch, boxes, finest, distance)

    collapser = Collapser(cores.swallow(patch, finest))
    for share in WARM_UP:
        collapser.simplify(np.minimum(finest * share, SHAPE_KEEPING * limit))
    waists, is_trim = _find_trim(collapser.patch, cores.shown)
    chains = [Chains([], []) for _ in range(count)]
    growing, tolerance = np.ones(count, bool), finest
    while growing.any():
        collapser.patch = absorb(cores.swallow(collapser.patch, tolerance), tolerance)
        shown = without_lids(collapser.simplify(np.minimum(tolerance, SHAPE_KEEPING * limit)))
        faces_of = members(2 * shown.labels + is_trim[shown.triangles[:, 0]], 2 * count)
        for index, low in product(np.flatnonzero(growing), (False, True)):
            chain, triangles = chains[index][low], shown.triangles[faces_of[2 * index + low]]
            solids = [c for c in cores.shown[index] if (c.box[1, 2] <= waists[index]) == low]
            size = len(triangles) + len(BOX_TRIANGLES) * len(solids)
            if size < LEAST_GAIN * len(chain[-1].triangles) if chain else size:
                chain.append(_detail(shown, triangles, solids, boxes[index], tolerance))
        tolerance *= STEP
        growing = tolerance <= coarsest
        collapser.patch = collapser.patch.keeping(growing[collapser.patch.labels])
    return chains


def _find_trim(patch: Patch, cores: list[list[Core]]) -> tuple[Floats, Mask]:
    """Per object, the height under which trim lies. Per vertex, whether it is trim."""
    waists = np.array([np.dot(WAIST, own[0].box[:, 2]) if own else -np.inf for own in cores])
    corners = patch.triangles
    part, parts = linked_sets(corners[:, :2].ravel(), corners[:, 1:].ravel(), len(patch.vertices))
    tops = greatest(part, patch.vertices[:, 2], parts, -np.inf)[part[corners[:, 0]]]
    counts = np.bincount(patch.labels, tops <= waists[patch.labels], len(cores))
    waists[counts < LEAST_TRIM] = -np.inf
    is_trim = np.zeros(len(patch.vertices), bool)
    is_trim[corners[tops <= waists[patch.labels]]] = True
    return waists, is_trim


def _detail(
    patch: Patch, triangles: Ints, cores: list[Core], box: Floats, tolerance: float
) -> Detail:
    used, triangles = np.unique(triangles, return_inverse=True)
    points = np.concatenate([patch.vertices[used], *(core.corners() for core in cores)])
    points = _squared_up(points, box, tolerance)
    fixed = np.flatnonzero(patch.on_seam[used])
    points[fixed] = patch.vertices[used[fixed]]
    boxes = (len(used) + 8 * index + BOX_TRIANGLES for index in range(len(cores)))
    return Detail(tolerance, points, np.concatenate([triangles.reshape(-1, 3), *boxes]))


def _squared_up(vertices: Floats, box: Floats, tolerance: float) -> Floats:
    """Push what is nearly on the object's box onto it.

    Otherwise a lost bevel opens a crack to the next tile, and a lost plinth a slit under a house.
    """
    reach = tolerance * np.array([[0.25, 0.25, 1], [0.25, 0.25, 0.25]])
    reach = np.minimum(reach, np.ptp(box, axis=0) / 4)
    vertices = np.where(vertices - box[0] <= reach[0], box[0], vertices)
    return np.where(box[1] - vertices <= reach[1], box[1], vertices)
