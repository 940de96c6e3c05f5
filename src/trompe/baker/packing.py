"""Gathering details, pieces and gates into the arrays of a `Silhouettes`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.baker.arrays import Floats, Ints, expand, starts_of
from trompe.optics.framing import box_corners
from trompe.silhouettes.data import ALWAYS_PASSED, FAR_AWAY, NEVER_PASSED, Silhouettes

MOST_VERTICES = 65_535
"""In one detail, whose indices have 16 bits."""
PIECE_ARRAYS = (
    "piece_details",
    "piece_matrix",
    "piece_scale",
    "piece_box",
    "piece_gates",
    "piece_name",
)
Rung = tuple[float, Floats, Ints]
"""The distance from which a mesh will do, its vertices and its triangles."""


class Packer:
    def __init__(self) -> None:
        self._rungs: list[Rung] = []
        self._pieces: list[tuple[NDArray[Any], ...]] = []
        self.is_trim: list[bool] = []
        self.gate_box: Floats = np.zeros((2, 2, 3), np.float32)
        self.gate_from: Floats = np.array([0, FAR_AWAY], np.float32)

    def add_gates(self, boxes: Floats, distances: Floats) -> Ints:
        numbers = len(self.gate_from) + np.arange(len(distances))
        self.gate_box = np.concatenate([self.gate_box, boxes], dtype=np.float32)
        self.gate_from = np.concatenate([self.gate_from, distances], dtype=np.float32)
        return numbers

    def add(
        self,
        rungs: Sequence[Rung],
        matrices: Floats,
        scales: Floats,
        names: Ints,
        gates: tuple[int, int] = (ALWAYS_PASSED, NEVER_PASSED),
        is_trim: bool = False,
    ) -> None:
        """Pieces that place one run of details, finest first."""
        vertices = np.concatenate([rung[1] for rung in rungs])
        corners = box_corners(vertices.min(axis=0), vertices.max(axis=0))
        corners = corners @ matrices[:, :, :3].mT + matrices[:, None, :, 3]
        boxes = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
        crowded = max(len(rung[1]) for rung in rungs) > MOST_VERTICES
        shares = -(-3 * len(rungs[0][2]) // MOST_VERTICES) if crowded else 1
        for share in range(shares):  # They have one box, so they switch together.
            run = np.tile([len(self._rungs), len(rungs)], (len(scales), 1))
            self._pieces.append(
                (run, matrices, scales, boxes, np.tile(gates, (len(run), 1)), names)
            )
            self.is_trim += [is_trim] * len(run)
            for start, points, triangles in rungs:
                if crowded:
                    triangles = np.array_split(triangles, shares)[share]
                    used, triangles = np.unique(triangles, return_inverse=True)
                    points = points[used]
                self._rungs.append((start, points, triangles.reshape(-1, 3)))

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def arrays(self) -> dict[str, Any]:
        starts, vertices, triangles = zip(*self._rungs, strict=True)
        types = (np.uint32, np.float32, np.float32, np.float32, np.uint32, np.uint32)
        columns = zip(PIECE_ARRAYS, types, zip(*self._pieces, strict=True), strict=True)
        return {
            "vertices": np.concatenate(vertices).astype(np.float32),
            "triangles": np.concatenate(triangles).astype(np.uint16),
            "detail_ranges": _ranges(*(np.array([*map(len, a)]) for a in (vertices, triangles))),
            "detail_from": np.array(starts, np.float32),
            **{name: np.concatenate(column).astype(kind) for name, kind, column in columns},
            "gate_box": self.gate_box,
            "gate_from": self.gate_from,
            "common_pieces": 0,
            **{f"cell_edges_{axis}": np.empty(0, np.float32) for axis in "xyz"},
            "cell_starts": np.zeros(1, np.uint32),
            "cell_steps": np.empty(0, np.uint8),
        }


def with_pieces(baked: Silhouettes, pieces: Ints) -> Silhouettes:
    """Only these pieces, in this order, and only what they use. Cells are not renumbered."""
    kept: dict[str, Any] = {name: getattr(baked, name)[pieces] for name in PIECE_ARRAYS}
    runs, run = np.unique(kept["piece_details"], axis=0, return_inverse=True)
    _, details = expand(runs[:, 0], runs[:, 1])
    runs[:, 0] = starts_of(runs[:, 1])
    kept["piece_details"] = runs[run.ravel()]
    first_vertex, vertex_count, first_triangle, triangle_count = baked.detail_ranges[details].T
    gates = np.union1d([ALWAYS_PASSED, NEVER_PASSED], kept["piece_gates"])
    kept["piece_gates"] = gates.searchsorted(kept["piece_gates"]).astype(np.uint32)
    names = np.unique(kept["piece_name"])
    kept["piece_name"] = names.searchsorted(kept["piece_name"]).astype(np.uint32)
    return replace(
        baked,
        vertices=baked.vertices[expand(first_vertex, vertex_count)[1]],
        triangles=baked.triangles[expand(first_triangle, triangle_count)[1]],
        detail_ranges=_ranges(vertex_count, triangle_count),
        detail_from=baked.detail_from[details],
        gate_box=baked.gate_box[gates],
        gate_from=baked.gate_from[gates],
        names=[baked.names[name] for name in names],
        **kept,
    )


def _ranges(vertex_counts: Ints, triangle_counts: Ints) -> NDArray[np.uint32]:
    columns = [starts_of(vertex_counts), vertex_counts, starts_of(triangle_counts), triangle_counts]
    return np.column_stack(columns).astype(np.uint32)
