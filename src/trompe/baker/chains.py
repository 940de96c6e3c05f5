"""Runs of ever coarser meshes for objects, which are small enough to switch detail whole."""

from itertools import product
from typing import NamedTuple

import numpy as np

from trompe.baker.absorb import absorb
from trompe.baker.arrays import Floats, Ints, Mask, footprint, greatest, members
from trompe.baker.collapse import Collapser
from trompe.baker.cores import BOX_TRIANGLES, Core, find_cores
from trompe.baker.lids import without_lids
from trompe.baker.patch import Patch
from trompe.baker.topology import linked_sets, shells_of

STEP = 2**0.5
WARM_UP = (1 / 16, 1 / 4, 1 / 2, 1 / STEP)
"""Shares of the first tolerance to pass through, so that the cheapest collapses come first."""
LEAST_GAIN = 0.85
SHAPE_KEEPING = 0.3
"""A shell moves by at most this share of its width, so that a mast keeps its girth and a wall of
loose bricks does not turn to lace."""
FLUSH = 0.25
"""A face within this share of the tolerance of a core counts as lying on it."""
WAIST = (0.4, 0.6)
"""Weights of the main core's foot and top."""
LEAST_TRIM = 24
CORE_WORTHY = 150
"""Objects with fewer triangles have no detail for a core to swallow."""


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
    # A core may fill a courtyard. In an object within the far plane, nobody there would see it.
    cores = [
        find_cores(part.vertices, part.triangles, finest)
        if len(part.triangles) >= CORE_WORTHY and width <= distance
        else []
        for (part, _), width in zip(patch.split(patch.labels, count), footprint(boxes), strict=True)
    ]

    collapser = Collapser(_outside_cores(patch, cores, finest))
    for share in WARM_UP:
        collapser.simplify(np.minimum(finest * share, SHAPE_KEEPING * limit))
    waists, is_trim = _find_trim(collapser.patch, cores)
    chains = [Chains([], []) for _ in range(count)]
    growing, tolerance = np.ones(count, bool), finest
    while growing.any():
        collapser.patch = absorb(_outside_cores(collapser.patch, cores, tolerance), tolerance)
        shown = without_lids(collapser.simplify(np.minimum(tolerance, SHAPE_KEEPING * limit)))
        faces_of = members(2 * shown.labels + is_trim[shown.triangles[:, 0]], 2 * count)
        for index, low in product(np.flatnonzero(growing), (False, True)):
            chain, triangles = chains[index][low], shown.triangles[faces_of[2 * index + low]]
            needed = _needed_cores(cores[index], tolerance)
            solids = [core for core in needed if (core.box[1, 2] <= waists[index]) == low]
            size = len(triangles) + len(BOX_TRIANGLES) * len(solids)
            if size < LEAST_GAIN * len(chain[-1].triangles) if chain else size:
                chain.append(_detail(shown.vertices, triangles, solids, boxes[index], tolerance))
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


def _outside_cores(patch: Patch, cores: list[list[Core]], tolerance: float) -> Patch:
    """Without what is inside a core, or sticks out by no more than the tolerance.

    What sticks out stays or goes whole, or a spire would lose its foot and float.
    """
    if not any(cores):
        return patch
    reach = np.full(len(patch.triangles), np.inf)
    heard_by = members(patch.labels[patch.witness_of], len(cores))
    for own, faces, heard in zip(cores, members(patch.labels, len(cores)), heard_by, strict=True):
        for core in _needed_cores(own, tolerance):
            gaps = core.distance_to(patch.vertices[patch.triangles[faces]]).max(axis=1, initial=0)
            place = faces.searchsorted(patch.witness_of[heard])
            np.maximum.at(gaps, place, core.distance_to(patch.witnesses[heard]))
            reach[faces] = np.minimum(reach[faces], gaps)
    outside = reach > FLUSH * tolerance
    patch, reach = patch.keeping(outside), reach[outside]
    shell, shells = shells_of(patch.triangles)
    return patch.keeping(greatest(shell, reach, shells, 0)[shell] > tolerance)


def _needed_cores(cores: list[Core], tolerance: float) -> list[Core]:
    """What a dropped core swallowed may lie half the tolerance beyond it, hence the other half."""
    needed: list[Core] = []
    for core in cores:
        if all(larger.distance_to(core.corners()).max() > tolerance / 2 for larger in needed):
            needed.append(core)
    return needed


def _detail(
    vertices: Floats, triangles: Ints, cores: list[Core], box: Floats, tolerance: float
) -> Detail:
    used, triangles = np.unique(triangles, return_inverse=True)
    points = np.concatenate([vertices[used], *(core.corners() for core in cores)])
    boxes = (len(used) + 8 * index + BOX_TRIANGLES for index in range(len(cores)))
    faces = np.concatenate([triangles.reshape(-1, 3), *boxes])
    return Detail(tolerance, _squared_up(points, box, tolerance), faces)


def _squared_up(vertices: Floats, box: Floats, tolerance: float) -> Floats:
    """Push what is nearly on the object's box onto it.

    Otherwise a lost bevel opens a crack to the next tile, and a lost plinth a slit under a house.
    """
    reach = tolerance * np.array([[0.25, 0.25, 1], [0.25, 0.25, 0.25]])
    reach = np.minimum(reach, np.ptp(box, axis=0) / 4)
    vertices = np.where(vertices - box[0] <= reach[0], box[0], vertices)
    return np.where(box[1] - vertices <= reach[1], box[1], vertices)
