"""The rule that picks what to draw from an eye. Every engine's component follows it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.silhouettes.data import Silhouettes

SKIP = 255
NO_CELL = -1
SLACK = 0.05
"""A choice holds while the eye stays in its cell and within this share of the baked distance."""


class Choice(NamedTuple):
    pieces: NDArray[np.intp]
    details: NDArray[np.intp]


def zoom_of(vertical_fov: float) -> float:
    """How much a lens magnifies, next to the 60° that errors are stated for. In radians."""
    return max(1.0, math.tan(math.radians(30)) / math.tan(vertical_fov / 2))


def overlap_of(baked: Silhouettes) -> float:
    """The share of the far plane by which silhouettes must reach inside it.

    Simplified ground may lie a little above the real one. A ray that passed under it before
    silhouettes begin, and meets the real ground only beyond the far plane, would show the sky.
    """
    return min(max(0.05 * baked.error, 0.01), 0.4)


def cell_at(baked: Silhouettes, eye: ArrayLike) -> int:
    cell = 0
    grid = (baked.cell_edges_x, baked.cell_edges_y, baked.cell_edges_z)
    for edges, coordinate in zip(grid, np.asarray(eye), strict=True):
        index = int(edges.searchsorted(coordinate, "right")) - 1
        if not 0 <= index < len(edges) - 1:
            return NO_CELL
        cell = cell * (len(edges) - 1) + index
    return cell


def pieces_of(baked: Silhouettes, cell: int) -> NDArray[np.intp]:
    """What can meet the sky from `cell`. With `NO_CELL`, as haze and tints need, everything."""
    if cell == NO_CELL:
        return np.arange(len(baked.piece_box))
    steps = baked.cell_steps[baked.cell_starts[cell] : baked.cell_starts[cell + 1]]
    listed = steps.cumsum(dtype=np.intp)[steps != SKIP]
    return np.concatenate([np.arange(baked.common_pieces), listed])


def choose(
    baked: Silhouettes, pieces: NDArray[np.intp], eye: ArrayLike, far: float, zoom: float = 1.0
) -> Choice:
    """Those of `pieces` to draw, each with its detail. `eye` and `far` are in the arrays' frame.

    Each piece is decided alone, so a long list may be fed in slices.
    """
    eye = np.asarray(eye, np.float32)
    slack = np.float32(SLACK * baked.distance)

    def distance_to(boxes: NDArray[np.float32]) -> NDArray[np.float32]:
        gap = np.maximum(np.maximum(boxes[:, 0] - eye, eye - boxes[:, 1]), 0)
        distance: NDArray[np.float32] = np.maximum(_length(gap) - slack, 0) / np.float32(zoom)
        return distance

    def passed(gates: NDArray[np.uint32]) -> NDArray[np.bool_]:
        return distance_to(baked.gate_box.take(gates, 0)) >= baked.gate_from.take(gates)

    boxes = baked.piece_box.take(pieces, 0)
    opens, closes = baked.piece_gates.take(pieces, 0).T
    beyond_far = _length(np.maximum(eye - boxes[:, 0], boxes[:, 1] - eye)) + slack > far
    drawn = beyond_far & passed(opens) & ~passed(closes)

    details = detail_for(baked, pieces, distance_to(boxes))
    drawn &= baked.detail_ranges[details, 3] > 0
    return Choice(pieces[drawn], details[drawn])


def detail_for(
    baked: Silhouettes, pieces: NDArray[np.intp], distances: NDArray[np.float32] | np.float32
) -> NDArray[np.intp]:
    """The coarsest detail of each piece that is good enough at its distance."""
    reach = distances / baked.piece_scale.take(pieces)
    first, count = baked.piece_details.take(pieces, 0).astype(np.intp).T
    details: NDArray[np.intp] = first.copy()
    for step in range(1, count.max(initial=0)):
        details += (step < count) & (baked.detail_from.take(first + step, mode="clip") <= reach)
    return details


def _length(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    length: NDArray[np.float32] = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return length
