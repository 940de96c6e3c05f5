"""Runs of ever coarser meshes for objects, which are small enough to switch detail whole."""

from typing import NamedTuple

import numpy as np

from trompe.baker.absorb import absorb
from trompe.baker.arrays import Floats, Ints, greatest, members
from trompe.baker.collapse import Collapser
from trompe.baker.lids import without_lids
from trompe.baker.patch import Patch
from trompe.baker.topology import shells_of

STEP = 2**0.5
WARM_UP = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1 / STEP)
"""Shares of the first tolerance to pass through, so that the cheapest collapses come first."""
LEAST_GAIN = 0.85
SHAPE_KEEPING = 0.3
"""A shell moves by at most this share of its width, so a mast keeps its girth and a wall of
loose bricks does not turn to lace."""


class Detail(NamedTuple):
    tolerance: float
    vertices: Floats
    triangles: Ints


def make_chains(patch: Patch, finest: float) -> list[list[Detail]]:
    """A chain for each object, finest first. The patch's labels are objects."""
    count = int(patch.labels.max()) + 1
    first_tolerance = np.full(count, finest, np.float32)
    boxes = patch.boxes(patch.labels, count)
    object_of = _per_vertex(patch, patch.labels)
    shell, shells = shells_of(patch.triangles)
    widths = np.median(np.diff(patch.boxes(shell, shells), axis=1)[:, 0], axis=1)
    limit = SHAPE_KEEPING * _per_vertex(patch, widths[shell])
    last_tolerance = np.diff(boxes, axis=1)[:, 0].max(axis=1) / 2

    collapser = Collapser(patch)

    def simplify(tolerance: Floats) -> Patch:
        collapser.simplify(np.minimum(tolerance[object_of], limit))
        collapser.patch = absorb(collapser.patch, tolerance)
        return collapser.patch

    for share in WARM_UP:
        simplify(first_tolerance * share)
    chains: list[list[Detail]] = [[] for _ in range(count)]
    tolerance, growing = first_tolerance, np.ones(count, bool)
    while growing.any():
        shown = without_lids(simplify(tolerance))
        for index, faces in enumerate(members(shown.labels, count)):
            chain = chains[index]
            if chain and not (growing[index] and len(faces) <= LEAST_GAIN * len(chain[-1][2])):
                continue
            used, triangles = np.unique(shown.triangles[faces], return_inverse=True)
            vertices = _squared_up(shown.vertices[used], boxes[index], tolerance[index])
            chain.append(Detail(float(tolerance[index]), vertices, triangles.reshape(-1, 3)))
        tolerance = tolerance * STEP
        growing = tolerance <= last_tolerance
        collapser.patch = collapser.patch.keeping(growing[collapser.patch.labels])
    return chains


def _per_vertex(patch: Patch, values: np.ndarray) -> np.ndarray:
    return greatest(patch.triangles.ravel(), values.repeat(3), len(patch.vertices), 0)


def _squared_up(vertices: Floats, box: Floats, tolerance: float) -> Floats:
    """Push what is nearly on the object's box onto it.

    Otherwise a lost bevel opens a crack to the next tile, and a lost plinth a slit under a house.
    """
    reach = np.minimum(
        tolerance * np.array([[0.25, 0.25, 1], [0.25, 0.25, 0.25]]), np.ptp(box, 0) / 4
    )
    vertices = np.where(vertices - box[0] <= reach[0], box[0], vertices)
    return np.where(box[1] - vertices <= reach[1], box[1], vertices)
