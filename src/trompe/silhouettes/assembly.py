"""From a choice of pieces to one mesh."""

import numpy as np
from numpy.typing import NDArray

from trompe.silhouettes.choice import Choice
from trompe.silhouettes.data import Silhouettes


def assemble(baked: Silhouettes, choice: Choice) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """Placed vertices (V, 3) and triangles (T, 3), piece after piece."""
    ranges = baked.detail_ranges.take(choice.details, 0).astype(np.intp)
    first_vertex, vertex_count, first_triangle, triangle_count = ranges.T
    local = baked.vertices.take(runs(first_vertex, vertex_count), 0)
    matrices = baked.piece_matrix.take(choice.pieces, 0).repeat(vertex_count, 0)
    vertices = np.einsum("vij,vj->vi", matrices[:, :, :3], local) + matrices[:, :, 3]
    triangles = baked.triangles.take(runs(first_triangle, triangle_count), 0).astype(np.uint32)
    offsets = (vertex_count.cumsum() - vertex_count).astype(np.uint32)
    triangles += offsets.repeat(3 * triangle_count).reshape(-1, 3)
    return vertices, triangles


def runs(first: NDArray[np.intp], count: NDArray[np.intp]) -> NDArray[np.intp]:
    """The ranges `first[i] : first[i] + count[i]`, end to end."""
    indices: NDArray[np.intp] = (first - (count.cumsum() - count)).repeat(count)
    return indices + np.arange(len(indices))
