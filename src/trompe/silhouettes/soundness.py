"""Checks on a loaded horizon, so that damage shows at load and not in the middle of a game."""

import math

import numpy as np

from trompe.silhouettes.assembly import runs
from trompe.silhouettes.choice import SKIP
from trompe.silhouettes.data import Silhouettes


def check(baked: Silhouettes) -> None:
    """Raise ValueError, with the cause, if any index points outside its array."""
    _require(baked.up in ("y", "z"), "unknown up axis")
    _require(0 < baked.distance < math.inf, "bad distance")
    numbers = (baked.vertices, baked.piece_matrix, baked.piece_box, baked.gate_box, baked.origin)
    _require(all(np.isfinite(array).all() for array in numbers), "a position is not a number")
    _check_details(baked)
    _check_pieces(baked)
    _check_cells(baked)


def _check_details(baked: Silhouettes) -> None:
    first_vertex, vertices, first_triangle, triangles = baked.detail_ranges.astype(np.intp).T
    _require(len(baked.detail_from) == len(vertices), "detail arrays differ in length")
    _require(
        np.all(first_vertex + vertices <= len(baked.vertices))
        and np.all(first_triangle + triangles <= len(baked.triangles))
        and triangles.sum() <= len(baked.triangles),
        "a detail lies outside the mesh data",
    )
    corners = baked.triangles.take(runs(first_triangle, triangles), 0)
    _require(np.all(corners < vertices.repeat(triangles)[:, None]), "a bad vertex index")


def _check_pieces(baked: Silhouettes) -> None:
    first, count = baked.piece_details.astype(np.intp).T
    columns = (
        baked.piece_matrix,
        baked.piece_scale,
        baked.piece_box,
        baked.piece_gates,
        baked.piece_name,
    )
    _require(all(len(column) == len(first) for column in columns), "piece arrays differ in length")
    _require(np.all((count > 0) & (first + count <= len(baked.detail_from))), "a bad detail index")
    _require(np.all(baked.piece_scale > 0), "a bad piece scale")
    _require(np.all(baked.piece_name < len(baked.names)), "a bad name index")
    _require(len(baked.gate_box) == len(baked.gate_from), "gate arrays differ in length")
    _require(np.all(baked.piece_gates < len(baked.gate_from)), "a bad gate index")


def _check_cells(baked: Silhouettes) -> None:
    grid = (baked.cell_edges_x, baked.cell_edges_y, baked.cell_edges_z)
    starts, steps = baked.cell_starts.astype(np.intp), baked.cell_steps
    _require(
        len(starts) == math.prod(max(len(edges) - 1, 0) for edges in grid) + 1
        and np.all(np.diff(starts) >= 0)
        and starts[-1] == len(steps),
        "the cells do not match their grid",
    )
    _require(0 <= baked.common_pieces <= len(baked.piece_box), "a bad count of common pieces")
    filled = np.diff(starts) > 0
    if filled.any():
        last_pieces = np.add.reduceat(steps, starts[:-1][filled], dtype=np.intp)
        _require(np.all(last_pieces < len(baked.piece_box)), "a cell lists a missing piece")
        _require(np.all(steps[starts[1:][filled] - 1] != SKIP), "a cell's list is unfinished")


def _require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
