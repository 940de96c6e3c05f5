"""The corridor of doorways, on a terrace that ends in a lookout over the harbour.

In its own frame it runs along Y. In the world it is turned about the origin, toward the sun.
"""

import itertools
import math

import numpy as np

from trompe.studio.world import palette, props
from trompe.studio.world.palette import Finish, Paint, darker, paint
from trompe.studio.world.shapes import Point, Shape, arch_curve

HEADING = 24.0
FLOOR = 27.0
HALF_WIDTH = 7.5
BACK = -62.0
"""Where the terrace meets the ramp down to the town. It ends in a half circle round y = 0."""
RAMP, RAMP_DROP = 30.0, 13.0
DOORWAYS = (-42.0, -34.0, -26.0, -18.0, -10.0)
TRICK_DOORWAY = DOORWAYS[2]
OPENING = (3.6, 5.0)
WALL = (6.4, 0.7, 6.3)
COLORS = [paint(code) for code in (0xE2654A, 0xF0B445, 0x2F9A9A, 0xE8799A, 0xF6E6C8)]
CARPET = paint(0xA8222F)
LANTERN_HEIGHT = 3.1


def in_world(x: float, y: float, over_floor: float = 0.0) -> Point:
    cos, sin = math.cos(math.radians(HEADING)), math.sin(math.radians(HEADING))
    return x * cos - y * sin, x * sin + y * cos, FLOOR + over_floor


def lanterns() -> list[Point]:
    return [in_world(x, y - 0.75, LANTERN_HEIGHT) for y in DOORWAYS for x in (-2.65, 2.65)]


def terrace() -> Shape:
    shape = Shape()
    angles = np.linspace(0, math.pi, 11)
    bow = [(HALF_WIDTH * math.cos(a), HALF_WIDTH * math.sin(a)) for a in angles]
    edge = [(HALF_WIDTH, BACK), *bow, (-HALF_WIDTH, BACK)]
    shape.skin([[(x, y, z) for x, y in edge] for z in (0, FLOOR)], palette.STONE)
    shape.skin(
        [[(x * share, min(y, y * share), FLOOR) for x, y in edge] for share in (1, 0)],
        palette.PAVING,
    )
    for start, end in itertools.pairwise(edge):
        _balustrade(shape, start, end)

    length = DOORWAYS[-1] + 4 - BACK
    shape.box((0, BACK + length / 2, FLOOR), (2.3, length, 0.02), CARPET)
    for x in (-0.95, 0.95):
        shape.box((x, BACK + length / 2, FLOOR), (0.13, length, 0.03), palette.GOLD)

    ramp = Shape()
    ramp.slab(
        (0, 0, 0),
        [(0, 0), (RAMP, 0), (RAMP, FLOOR - RAMP_DROP), (0, FLOOR)],
        2 * HALF_WIDTH,
        palette.PAVING,
    )
    shape.add(ramp, (0, BACK, 0), -90)
    for y in DOORWAYS:
        for side in (-1, 1):
            shape.add(_potted_tree(), (side * 2.9, y - 1.1, FLOOR), scale=0.9)
    return shape


def doorway(color: Paint) -> Shape:
    shape, (width, depth, height) = Shape(), WALL
    shape.archway((0, 0, 0), WALL, (OPENING[0] + 0.1, OPENING[1] + 0.05), color)
    shape.arch_band((0, 0, 0), OPENING, 0.3, depth + 0.16, palette.TRIM)
    keystone = [(-0.17, -0.04), (0.17, -0.04), (0.28, 0.62), (-0.28, 0.62)]
    shape.slab((0, 0, OPENING[1]), keystone, depth + 0.3, palette.TRIM)
    shape.box((0, 0, height), (width + 0.3, depth + 0.3, 0.16), palette.TRIM)
    coping = Shape()
    coping.slab((0, 0, 0), [(-0.7, 0), (0.7, 0), (0, 0.45)], width + 0.6, palette.ROOFS[0])
    shape.add(coping, (0, 0, height + 0.16), 90)
    for side in (-1, 1):
        shape.box((side * 2.68, 0, 0), (1.16, depth + 0.12, 0.9), palette.STONE)
        shape.add(props.lantern(), (side * 2.65, -0.75, LANTERN_HEIGHT), scale=0.8)
        shape.rod((side * 2.65, -0.3, 2.6), (side * 2.65, -0.75, 2.8), 0.05, palette.IRON)
    return shape


def canvas() -> Shape:
    """What fills the trick doorway. It stands on the origin, about which it can fall."""
    shape = Shape()
    half = OPENING[0] / 2
    outline = [(-half, 0.0), (half, 0.0), *arch_curve(*OPENING, steps=12)]
    shape.slab((0, 0, 0), outline, 0.04, paint(0xE9DCC0, Finish.PLAIN))
    return shape


def _balustrade(shape: Shape, start: tuple[float, float], end: tuple[float, float]) -> None:
    length = math.dist(start, end)
    rail = Shape()
    for z in (0.0, 0.86):
        rail.box((length / 2, 0.2, z), (length, 0.3, 0.12), palette.TRIM)
    vase = [(0.06, 0.1), (0.11, 0.3), (0.045, 0.62), (0.07, 0.88)]
    for x in np.linspace(0, length, round(length / 0.4) + 1)[1:-1]:
        rail.lathe((x, 0.2, 0), vase, 6, palette.TRIM)
    for x in np.linspace(0, length, math.ceil(length / 4) + 1):
        rail.box((x, 0.2, 0), (0.42, 0.42, 1.08), palette.TRIM)
    turn = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    shape.add(rail, (*start, FLOOR), turn)


def _potted_tree() -> Shape:
    shape = Shape()
    pot = [(0.24, 0), (0.38, 0.55), (0.43, 0.57), (0.43, 0.66), (0, 0.62)]
    shape.lathe((0, 0, 0), pot, 10, paint(0xC8683F))
    shape.rod((0, 0, 0.6), (0, 0, 1.4), 0.07, palette.WOOD)
    shape.ball((0, 0, 1.7), 0.52, darker(palette.LEAVES[1], 0.95), 8)
    for index in range(11):
        angle, lift = 2.4 * index, 0.15 * index - 0.7
        fruit: Point = (
            0.52 * math.cos(angle) * math.cos(lift),
            0.52 * math.sin(angle) * math.cos(lift),
            1.7 + 0.52 * math.sin(lift),
        )
        shape.ball(fruit, 0.06, paint(0xFF9A1F))
    return shape
