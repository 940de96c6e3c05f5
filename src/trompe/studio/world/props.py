"""Trees, lamps and boats."""

import numpy as np

from trompe.studio.world import palette
from trompe.studio.world.palette import Paint, darker
from trompe.studio.world.shapes import Shape

LAMP_HEIGHT = 3.4


def cypress() -> Shape:
    shape = Shape()
    shape.lathe((0, 0, -2), [(0.22, 0), (0.18, 3)], 5, palette.WOOD)
    profile = [(0, 0.6), (0.9, 1.2), (1.3, 3.4), (1.15, 6.5), (0.65, 10), (0, 13)]
    shape.lathe((0, 0, 0), profile, 7, palette.LEAVES[2])
    return shape


def round_tree(random: np.random.Generator, leaves: Paint) -> Shape:
    shape = Shape()
    shape.lathe((0, 0, -2), [(0.34, 0), (0.2, 6.5)], 5, palette.WOOD)
    shape.ball((0, 0, 6), 2.3, leaves, 7)
    for turn in range(0, 360, 52):
        clump = Shape()
        middle = (random.uniform(1.5, 2.3), 0, random.uniform(4.2, 6.2))
        clump.ball(middle, random.uniform(1.1, 1.7), darker(leaves, random.uniform(0.85, 1.15)))
        shape.add(clump, turn=turn)
    return shape


def lamp() -> Shape:
    shape = Shape()
    post = [(0.15, -1), (0.15, 0.6), (0.06, 0.9), (0.045, LAMP_HEIGHT - 0.3)]
    shape.lathe((0, 0, 0), post, 5, palette.IRON)
    shape.add(lantern(), (0, 0, LAMP_HEIGHT))
    return shape


def lantern() -> Shape:
    """Its flame is at the origin."""
    shape = Shape()
    shape.lathe((0, 0, 0), [(0, -0.38), (0.14, -0.28)], 6, palette.IRON)
    shape.lathe((0, 0, 0), [(0.14, -0.28), (0.24, 0.24)], 6, palette.FLAME)
    shape.lathe((0, 0, 0), [(0, 0.24), (0.31, 0.24), (0.07, 0.45), (0, 0.62)], 6, palette.IRON)
    return shape


def rowing_boat(color: Paint) -> Shape:
    shape = _hull(6, 2.1, 0.7, color)
    shape.box((-0.7, 0, 0.5), (1.7, 1.3, 0.9), palette.TRIM)
    shape.box((-0.7, 0, 1.4), (2.1, 1.6, 0.12), color)
    return shape


def sloop(color: Paint, sail: Paint) -> Shape:
    shape = _hull(10, 3, 1, color)
    shape.rod((0.8, 0, 0.5), (0.8, 0, 13), 0.18, palette.WOOD)
    shape.rod((0.8, 0, 2), (-4.8, 0.9, 2.1), 0.14, palette.WOOD)
    shape.sheet([(0.65, 0, 2.2), (-4.6, 0.9, 2.3), (-1.7, 0.8, 8.6), (0.65, 0, 12.6)], sail)
    shape.sheet([(5, 0, 1.6), (1.1, 0.7, 2), (0.95, 0, 11.4)], sail)
    shape.add(lantern(), (-4.6, 0, 1.7))
    return shape


def tall_ship() -> Shape:
    shape = _hull(34, 8, 3.4, palette.WOOD)
    shape.box((-11.5, 0, 3), (7, 5.6, 2.8), palette.CANVASES[0])
    shape.rod((15, 0, 4), (25, 0, 7.5), 0.4, palette.WOOD)
    shape.sheet([(24, 0, 7.6), (13, 0.8, 7), (10, 0, 23)], palette.SAIL)
    shape.add(lantern(), (-15, 0, 6.8), scale=2)
    for x, height in ((9, 27), (-0.5, 32), (-10, 24)):
        mast = Shape()
        mast.rod((0, 0, 2), (0, 0, height), 0.45, palette.WOOD)
        mast.sheet([(0, 0, height), (0, 0, height - 1), (0, 4, height - 0.7)], palette.CANVASES[0])
        for low, high, half in ((0.22, 0.47, 5.6), (0.5, 0.72, 4.5), (0.75, 0.9, 3.2)):
            rows = [(0.6, 1, low), (1.4, 0.95, (low + high) / 2), (0.3, 0.8, high)]
            grid = [
                [(out, side * half * wide, z * height) for side in (-1, 1)] for out, wide, z in rows
            ]
            mast.skin(grid, palette.SAIL)
            mast.skin(grid[::-1], palette.SAIL)
        shape.add(mast, (x, 0, 0), -42)
    return shape


def balloon() -> Shape:
    """Its basket is at the origin."""
    shape, gore = Shape(), Shape()
    profile = [(1.3, 4), (4.4, 8), (7.2, 12.5), (7.8, 16), (6.7, 19.6), (3.8, 22.2), (0, 23)]
    for side, color in ((-1, palette.CANVASES[0]), (0, palette.SAIL)):
        angles = np.radians([22.5 * side, 22.5 * (side + 1)])
        gore.skin([[(r * np.cos(a), r * np.sin(a), z) for a in angles] for r, z in profile], color)
    gore.rod((0.9, 0, 1.2), (1.3, 0, 4), 0.1, palette.IRON)
    shape.around(gore, 8)
    shape.lathe((0, 0, 0), [(0, 0), (0.9, 0), (1.05, 1.3), (0, 1.3)], 6, palette.WOOD)
    return shape


def _hull(length: float, beam: float, height: float, color: Paint) -> Shape:
    """Its bow points along X."""
    stations = [(-0.5, 0.55), (-0.25, 0.95), (0.05, 1), (0.32, 0.68), (0.5, 0)]
    outline = [(x, -y) for x, y in stations] + stations[-2::-1] + [(-0.5, -0.55)]

    def ring(long: float, wide: float, z: float) -> list[tuple[float, float, float]]:
        return [
            (x * length * long, y * beam / 2 * wide, z * height * (1 + x * x)) for x, y in outline
        ]

    shape = Shape()
    shape.skin([ring(0.82, 0.6, -0.3), ring(0.98, 0.97, 0.75)], color)
    shape.skin([ring(0.98, 0.97, 0.75), ring(1, 1, 1), ring(0.94, 0.86, 1)], palette.TRIM)
    shape.skin([ring(0.94, 0.86, 1), ring(0.92, 0.8, 0.7), ring(0.92, 0, 0.7)], palette.WOOD)
    return shape
