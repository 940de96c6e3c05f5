"""Cutting triangles with a row of vertical planes."""

from typing import NamedTuple

import numpy as np

from trompe.baker.arrays import Floats, Ints, expand


class Cuts(NamedTuple):
    """Segments, each where one triangle crosses one plane."""

    triangle: Ints
    line: Ints
    along: tuple[Floats, Floats]
    height: tuple[Floats, Floats]


def cut(across: Floats, along: Floats, height: Floats, triangles: Ints) -> Cuts:
    """Cut at every whole value of `across`. Coordinates are per vertex; triangles are (3, T)."""
    a, b, c = (across.take(corner) for corner in triangles)
    first = np.ceil(np.minimum(np.minimum(a, b), c))
    triangle, line = expand(first, np.ceil(np.maximum(np.maximum(a, b), c)) - first)
    level = line.astype(np.float32)
    a, b, c = (corner.take(triangle) > level for corner in (a, b, c))
    # One corner is alone on its side of the plane, and both its edges cross.
    alone = (a == c) + 2 * (a == b)
    flat, count = triangles.ravel(), triangles.shape[1]
    apex, *others = (flat.take((alone + turn) % 3 * count + triangle) for turn in range(3))
    start = across.take(apex)
    shares = [(level - start) / (across.take(other) - start) for other in others]

    def ends(values: Floats) -> tuple[Floats, Floats]:
        base = values.take(apex)
        one, two = (base + (values.take(o) - base) * s for o, s in zip(others, shares, strict=True))
        return one, two

    return Cuts(triangle, line, ends(along), ends(height))


def rasterise(points: Floats, triangles: Ints, shape: tuple[int, int]) -> tuple[Ints, Ints, Floats]:
    """Every triangle over every whole (x, y): the triangle, the flat index of the place, and z.

    `points` is (3, V) and `triangles` (3, T). The outermost places are left empty.
    """
    cuts = cut(points[0], points[1], points[2], triangles)
    (y0, y1), (z0, z1) = cuts.along, cuts.height
    first, last = (np.ceil(end(y0, y1)).clip(1, shape[1] - 1) for end in (np.minimum, np.maximum))
    segment, y = expand(first, (last - first) * ((cuts.line > 0) & (cuts.line < shape[0] - 1)))
    slope = (z1 - z0) / np.where(y0 == y1, 1, y1 - y0)
    z = z0.take(segment) + slope.take(segment) * (y.astype(np.float32) - y0.take(segment))
    return cuts.triangle.take(segment), cuts.line.take(segment) * shape[1] + y, z
