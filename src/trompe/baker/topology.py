"""Which triangles belong together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from trompe.baker.arrays import Floats, Ints, Mask, least, renumber

GRID_STEPS = 2**21 - 2
"""Three coordinates of this many steps fit one 64-bit key."""


def weld(vertices: Floats, triangles: Ints, grid: float) -> tuple[Floats, Ints, Mask]:
    """Make one vertex of those in one cell of `grid`, and drop what is then empty or doubled.

    Gives the vertices, the triangles that are left, and which of the old triangles those are.
    """
    low = vertices.min(axis=0)
    step = np.maximum(grid, (vertices.max(axis=0) - low) / GRID_STEPS)
    keys = np.zeros(len(vertices), np.int64)
    for axis in range(3):
        keys = keys << 21 | np.rint((vertices[:, axis] - low[axis]) / step[axis]).astype(np.int64)
    _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
    triangles = welded[triangles]
    kept = ~degenerate(triangles) & (first_twin(triangles) == np.arange(len(triangles)))
    return vertices[first], triangles[kept], kept


def degenerate(triangles: Ints) -> Mask:
    a, b, c = triangles.T
    repeats: Mask = (a == b) | (b == c) | (c == a)
    return repeats


def first_twin(triangles: Ints) -> Ints:
    """For each triangle, the first that has the same corners, in any order."""
    low, middle, high = np.sort(triangles, axis=1).astype(np.int64).T
    twins, count = renumber(low << 32 | middle, high)
    return least(twins, np.arange(len(twins)), count, len(twins))[twins]


def edges_of(triangles: Ints) -> tuple[Ints, int]:
    """(T, 3) a number for each edge, and how many distinct ones there are."""
    start, end = triangles.astype(np.int64), triangles[:, [1, 2, 0]].astype(np.int64)
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    distinct, edges = np.unique(keys, return_inverse=True)
    return edges.reshape(-1, 3), len(distinct)


def shells_of(triangles: Ints) -> tuple[Ints, int]:
    """Number the sets of triangles that hang together by edges."""
    edges, count = edges_of(triangles)
    linked, size = linked_sets(edges[:, :2].ravel(), edges[:, 1:].ravel(), count)
    return linked[edges[:, 0]], size


def linked_sets(first: Ints, second: Ints, size: int) -> tuple[Ints, int]:
    """Number the connected sets of `size` items, linked in pairs."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(size, size))
    count, sets = connected_components(links, directed=False)
    return sets.astype(np.intp), count
