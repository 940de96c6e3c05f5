"""Cutting polygons of n corners into n - 2 triangles, many polygons at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
CORNERS_AT_ONCE = 1 << 17


def triangulate(vertices: Floats, corners: NDArray[Any], sizes: Indices) -> Indices:
    """(T, 3) places in `corners`, which lists each polygon's vertices in turn.

    Triangles keep their polygon's winding and order. `sizes` are all at least 3.
    """
    firsts = np.cumsum(sizes) - sizes
    if not len(sizes) or sizes.max() == 3:
        return np.arange(len(corners)).reshape(-1, 3)
    cuts = np.flatnonzero(np.diff(firsts // CORNERS_AT_ONCE)) + 1
    return np.concatenate(
        [
            first[0] + _batch(vertices[corners[first[0] : first[-1] + size[-1]]], size)
            for first, size in zip(np.split(firsts, cuts), np.split(sizes, cuts), strict=True)
        ]
    )


def _batch(points: Floats, sizes: Indices) -> Indices:
    firsts = np.cumsum(sizes) - sizes
    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    first_triangles = firsts - 2 * np.arange(len(sizes))
    hub, rim = firsts[polygon], np.arange(len(polygon)) + 2 * polygon + 1
    triangles = np.stack([hub, rim, rim + 1], axis=1)

    # A fan covers its polygon exactly unless one of its triangles faces backwards.
    areas = np.cross(points[rim] - points[hub], points[rim + 1] - points[hub])
    normals = np.add.reduceat(areas, first_triangles)
    concave = np.unique(polygon[np.einsum("ij,ij->i", areas, normals[polygon]) < 0])
    widths = 2 ** np.ceil(np.log2(sizes[concave])).astype(np.intp)
    for width in np.unique(widths):
        chosen = concave[widths == width]
        padded = firsts[chosen, None] + np.minimum(np.arange(width), sizes[chosen, None] - 1)
        ears = _clip_ears(_flatten(points[padded], normals[chosen]), sizes[chosen])
        row, ear = np.nonzero(np.arange(width - 2) < sizes[chosen, None] - 2)
        triangles[first_triangles[chosen][row] + ear] = firsts[chosen][row, None] + ears[row, ear]
    return triangles


def _flatten(points: Floats, normals: Floats) -> NDArray[np.complex128]:
    """(P, n) counter-clockwise outlines. Dropping an axis keeps straight lines exactly straight."""
    rows, dropped = np.arange(len(points)), np.abs(normals).argmax(axis=1)
    across, along = points[rows, :, (dropped + 1) % 3], points[rows, :, (dropped + 2) % 3]
    flat: NDArray[np.complex128] = across + 1j * along * np.sign(normals[rows, dropped, None])
    return flat


def _turn(start: NDArray[Any], via: NDArray[Any], end: NDArray[Any]) -> NDArray[Any]:
    first, second = via - start, end - start
    turn: NDArray[Any] = first.real * second.imag - first.imag * second.real
    return turn


def _clip_ears(outlines: NDArray[np.complex128], sizes: Indices) -> Indices:
    """Walk round every outline at once, cutting off each corner that holds no other."""
    count, width = outlines.shape
    after = (np.arange(width) + 1) % sizes[:, None]
    before = (np.arange(width) - 1) % sizes[:, None]
    standing = np.arange(width) < sizes[:, None]
    ears = np.zeros((count, width - 2, 3), np.intp)
    at, cut, misses = np.zeros((3, count), np.intp)
    rows = np.arange(count)
    while len(rows):
        trio = np.stack([before[rows, at[rows]], at[rows], after[rows, at[rows]]], axis=1)
        a, b, c = outlines[rows, trio.T]
        turn = _turn(a, b, c)
        # An outline that crosses itself may have no ear: after a whole lap, take any corner.
        is_ear = (turn == 0) | (misses[rows] > sizes[rows] - cut[rows])
        test = np.flatnonzero((turn > 0) & ~is_ear)
        others, a, b, c = outlines[rows[test]], a[test, None], b[test, None], c[test, None]
        inside = standing[rows[test]] & (others != a) & (others != b) & (others != c)
        for start, end in ((a, b), (b, c), (c, a)):
            inside &= _turn(start, end, others) >= 0
        is_ear[test] = ~inside.any(axis=1)

        done, (left, tip, right) = rows[is_ear], trio[is_ear].T
        ears[done, cut[done]] = trio[is_ear]
        standing[done, tip], after[done, left], before[done, right] = False, right, left
        # Stepping back after a cut finds the next ear of a winding strip at once.
        at[rows] = np.where(is_ear, trio[:, 0], trio[:, 2])
        misses[rows] += 1
        misses[done[misses[done] <= sizes[done] - cut[done] + 1]] = 0
        cut[done] += 1
        rows = rows[cut[rows] < sizes[rows] - 2]
    return ears
