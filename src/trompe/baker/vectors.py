"""Geometry on (3, N) arrays, which NumPy works through several times faster than (N, 3)."""

import numpy as np

from trompe.baker.arrays import Floats

TINY = 1e-30


def dot(a: Floats, b: Floats) -> Floats:
    product: Floats = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    return product


def cross(a: Floats, b: Floats) -> Floats:
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def length(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def distance_to_triangle(point: Floats, a: Floats, b: Floats, c: Floats) -> Floats:
    """(N,) exact, for triangles with no area too."""
    normal = cross(b - a, c - a)
    area = dot(normal, normal)
    over = area > 0
    nearest = np.full_like(area, np.inf)
    for start, end in ((a, b), (b, c), (c, a)):
        edge, offset = end - start, point - start
        over &= dot(cross(edge, offset), normal) > 0
        offset -= edge * (dot(offset, edge) / (dot(edge, edge) + TINY)).clip(0, 1)
        np.minimum(nearest, dot(offset, offset), out=nearest)
    height = np.abs(dot(point - a, normal)) / np.sqrt(area + TINY)
    return np.where(over, height, np.sqrt(nearest))
