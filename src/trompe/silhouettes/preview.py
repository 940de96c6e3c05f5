"""The one plain mesh that a glTF viewer shows of a horizon file."""

import numpy as np
from numpy.typing import NDArray

from trompe.silhouettes.assembly import assemble
from trompe.silhouettes.choice import Choice, detail_for
from trompe.silhouettes.data import Silhouettes

MOST_TRIANGLES = 80_000


def preview(baked: Silhouettes) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """The whole level at one detail, the finest that is light enough."""
    choice = as_seen_from(baked, 0.0)
    for doublings in range(16):
        if baked.detail_ranges[choice.details, 3].sum() <= MOST_TRIANGLES:
            break
        coarser = as_seen_from(baked, baked.distance * 2**doublings)
        if len(coarser.pieces):
            choice = coarser
    return assemble(baked, choice)


def as_seen_from(baked: Silhouettes, distance: float) -> Choice:
    """What would be drawn if every piece were `distance` away."""
    opened, closed = (baked.gate_from[baked.piece_gates] <= distance).T
    details = details_at(baked, distance)
    pieces = np.flatnonzero(opened & ~closed & (baked.detail_ranges[details, 3] > 0))
    return Choice(pieces, details[pieces])


def details_at(baked: Silhouettes, distance: float) -> NDArray[np.intp]:
    """The detail of every piece, at one distance."""
    return detail_for(baked, np.arange(len(baked.piece_box)), np.float32(distance))
