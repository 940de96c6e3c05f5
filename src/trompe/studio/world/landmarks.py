"""The buildings that make the skyline. Each stands on the origin with its front to -Y."""

import math

import numpy as np

from trompe.studio.world import palette
from trompe.studio.world.houses import gable_roof
from trompe.studio.world.palette import Paint
from trompe.studio.world.shapes import Point, Shape

FOOTING = 14.0
GLASS = palette.LIT_PANES[0]


def campanile() -> Shape:
    shape = _shaft(7, 31, palette.BRICK)
    clock = Shape()
    for radius, y, color in ((2.0, -3.56, palette.TRIM), (1.65, -3.62, palette.FLAME)):
        angles = np.linspace(0, math.tau, 17)[:-1]
        clock.slab(
            (0, y, 27), [(radius * math.cos(a), radius * math.sin(a)) for a in angles], 0.1, color
        )
    clock.rod((0, -3.75, 27), (0.1, -3.75, 28.4), 0.16, palette.IRON)
    clock.rod((0, -3.75, 27), (-0.8, -3.75, 26.4), 0.2, palette.IRON)
    shape.around(clock, 4)
    _belfry(shape, 31, 7, 6.5, 2)
    shape.box((0, 0, 38), (6, 6, 2.6), palette.BRICK)
    _spire(shape, (0, 0, 40.6), 3.3, 12, 4, palette.COPPER)
    return shape


def steeple() -> Shape:
    """A parish church with a needle."""
    shape = _shaft(8, 27, palette.STONE)
    _belfry(shape, 27, 8, 7, 1)
    _pinnacles(shape, (0, 0, 34.5), 3.6, 7)
    _spire(shape, (0, 0, 34.5), 3.3, 27, 8, palette.SLATE)
    shape.add(_nave(13, 24, 15), (0, 16, 0))
    return shape


def domed_church() -> Shape:
    shape = _nave(15, 30, 16)
    shape.add(_nave(13, 26, 16), turn=90)
    shape.add(_dome(), (0, 0, 17), scale=0.45)
    return shape


def onion_tower() -> Shape:
    shape = _shaft(7, 30, palette.PLASTERS[3])
    _belfry(shape, 30, 7, 6, 1)
    bulb = [(3.0, 0), (2.4, 1.5), (3.9, 3.5), (4.1, 5.2), (3.2, 7.2), (1.2, 9.2), (0.9, 11)]
    shape.lathe((0, 0, 36.5), [*bulb, (1.6, 12.2), (0.4, 14), (0, 21)], 12, palette.COPPER)
    return shape


def watchtower() -> Shape:
    shape = _shaft(7.5, 33, palette.STONE)
    shape.lathe((0, 0, 31), [(3.75, 0), (4.9, 2), (4.9, 4), (0, 4)], 4, palette.STONE)
    merlons = Shape()
    for x in (-4.1, -1.37, 1.37):
        merlons.box((x, -4.1, 35), (1.6, 1.6, 1.6), palette.STONE)
    shape.around(merlons, 4)
    _flag(shape, (0, 0, 35), 9)
    return shape


def cathedral() -> Shape:
    shape = _nave(26, 92, 36)
    shape.add(_nave(22, 62, 36), (0, 22, 0), 90)
    shape.add(_dome(), (0, 22, 41))
    tower = _shaft(14, 56, palette.STONE)
    _belfry(tower, 56, 14, 15, 2)
    _pinnacles(tower, (0, 0, 71.5), 6.2, 15)
    _spire(tower, (0, 0, 71.5), 5.8, 48, 8, palette.SLATE)
    for side in (-1, 1):
        shape.add(tower, (side * 14, -46, 0))
        for y in range(-32, 8, 9):
            shape.box((side * 21, y, -FOOTING), (3, 2, 26 + FOOTING), palette.STONE)
            shape.rod((side * 21, y, 23), (side * 13, y, 33), 1.4, palette.STONE)
            _spire(shape, (side * 21, y, 26), 1.2, 10, 4, palette.STONE)
    return shape


def castle() -> Shape:
    shape, side = Shape(), Shape()
    side.box((0, -42, -30), (49, 4, 43), palette.STONE)
    for x in np.linspace(-18, 18, 9).tolist():
        side.box((x, -43, 13), (2.4, 2, 2.2), palette.STONE)
    side.add(_turret(5.5, 22), (24.2, -42, 0))
    shape.around(side, 6)
    shape.add(_nave(20, 40, 32), turn=90)
    for x, y, radius, height in (
        (-20, -9, 5, 44),
        (20, -9, 4.5, 38),
        (4, 6, 7, 60),
        (-7, 1, 3, 54),
    ):
        shape.add(_turret(radius, height), (x, y, 0))
    return shape


def lighthouse() -> Shape:
    shape = Shape()
    for band in range(6):
        profile = [(5.4 - 0.4 * step, 6.5 * step) for step in (band, band + 1)]
        shape.lathe((0, 0, 0), profile, 14, palette.CANVASES[0] if band % 2 else palette.TRIM)
    shape.lathe((0, 0, 38), [(3, 0), (4.9, 1.6), (4.9, 2.8), (0, 2.8)], 14, palette.IRON)
    post = Shape()
    post.box((0, 2.7, 40.8), (0.45, 0.45, 5), palette.IRON)
    shape.around(post, 6)
    shape.lathe((0, 0, 45.8), [(0, 0), (3.7, 0), (2.6, 2), (0.5, 3.4), (0, 8)], 14, palette.COPPER)
    shape.ball((0, 0, 43.2), 1.7, palette.FLAME, 8)
    shape.box((9, 0, -2), (11, 7, 7), palette.TRIM)
    shape.add(gable_roof(7, 11, 3, palette.TRIM, palette.ROOFS[0]), (9, 0, 5), 90)
    return shape


def windmill() -> Shape:
    shape = Shape()
    shape.lathe((0, 0, 0), [(5, -6), (3, 15)], 10, palette.TRIM)
    shape.lathe((0, 0, 15), [(0, 0), (3.6, 0), (2.4, 2.6), (0, 4.2)], 10, palette.ROOFS[3])
    shape.rod((0, 0, 16), (0, -5, 16), 0.7, palette.WOOD)
    for arm in range(4):
        cos, sin = math.cos(arm * math.pi / 2 + 0.6), math.sin(arm * math.pi / 2 + 0.6)
        outline = ((0, 0), (13, 0), (13, 2.8), (3, 2.2))
        shape.sheet(
            [(a * cos - b * sin, -5, 16 + a * sin + b * cos) for a, b in outline], palette.SAIL
        )
    return shape


def bridge(spans: int, span: float, height: float) -> Shape:
    """Along X from the origin: tall arches, under a tier of small ones."""
    bay, lower = Shape(), 0.74 * height
    bay.archway((0, 0, -2), (span, 7, lower + 2), (0.76 * span, lower - 0.5), palette.STONE)
    for x in (-1, 0, 1):
        size = (span / 3, 5, height - lower)
        bay.archway((x * span / 3, 0, lower), size, (0.21 * span, size[2] - 2), palette.STONE)
    bay.box((0, 0, height), (span, 6.5, 0.8), palette.TRIM)
    bay.lathe((span / 2, 0, -2), [(4.6, 0), (4.6, 5), (3, 7)], 6, palette.STONE)
    shape = Shape()
    for index in range(spans):
        shape.add(bay, ((index + 0.5) * span, 0, 0))
    for end in (0.0, spans * span):
        shape.add(_turret(4.6, height + 7), (end, 0, 0))
    return shape


def _shaft(width: float, height: float, color: Paint) -> Shape:
    shape, face = Shape(), Shape()
    shape.box((0, 0, -FOOTING), (width, width, height + FOOTING), color)
    face.box((width / 2 - 0.35, 0.35 - width / 2, -FOOTING), (1, 1, height + FOOTING), color)
    for z in np.arange(6, height - 8, 7):
        face.arched_panel((0, -width / 2 - 0.05, z), width / 8, width / 3, GLASS)
    shape.around(face, 4)
    return shape


def _belfry(shape: Shape, z: float, width: float, height: float, arches: int) -> None:
    """Open, so that the sky shows through it."""
    face, bay = Shape(), (width - 0.8) / arches
    for index in range(arches):
        foot = ((index + 0.5) * bay - width / 2, 0.4 - width / 2, z)
        face.archway(foot, (bay, 0.8, height), (0.62 * bay, 0.82 * height), palette.TRIM)
    shape.around(face, 4)
    for level in (z - 0.3, z + height):
        shape.box((0, 0, level), (width + 1.1, width + 1.1, 0.6), palette.TRIM)
    bell = [(0, 0), (1.1, 0), (0.7, 0.6), (0.55, 1.6), (0.1, 2), (0.1, 0.6 * height)]
    shape.lathe((0, 0, z + 0.4 * height), bell, 8, palette.GOLD)


def _spire(
    shape: Shape, foot: Point, radius: float, height: float, sides: int, color: Paint
) -> None:
    shape.lathe(
        foot, [(0, 0), (radius, 0), (0.03 * radius, height), (0, 1.14 * height)], sides, color
    )
    shape.ball((foot[0], foot[1], foot[2] + height), 0.14 * radius, palette.GOLD)


def _pinnacles(shape: Shape, foot: Point, reach: float, height: float) -> None:
    pinnacle = Shape()
    profile = [(0.16 * reach, 0), (0.16 * reach, 0.35 * height), (0, height)]
    pinnacle.lathe((reach, reach, 0), profile, 4, palette.STONE)
    shape.around(pinnacle, 4, foot)


def _nave(width: float, length: float, height: float) -> Shape:
    shape, wall = Shape(), Shape()
    shape.box((0, 0, -FOOTING), (width, length, height + FOOTING), palette.STONE)
    shape.add(
        gable_roof(width, length, 0.45 * width, palette.STONE, palette.ROOFS[0]), (0, 0, height)
    )
    for x in np.linspace(-0.38, 0.38, round(length / 6)) * length:
        wall.arched_panel((x, -width / 2 - 0.05, 0.45 * height), 1.7, 0.4 * height, GLASS)
    shape.around(wall, 2, turn=90)
    end = Shape()
    end.arched_panel((0, -length / 2 - 0.05, 0), width / 4, 0.36 * height, palette.WOOD)
    end.arched_panel((0, -length / 2 - 0.05, 0.52 * height), width / 5, 0.4 * height, GLASS)
    shape.around(end, 2)
    return shape


def _dome() -> Shape:
    shape, window, post = Shape(), Shape(), Shape()
    drum = [(15, -6), (15, 14), (16.4, 14.6), (16.4, 16), (15, 16)]
    shape.lathe((0, 0, 0), drum, 16, palette.TRIM)
    window.arched_panel((0, -15.1, 4), 2.6, 8, GLASS)
    shape.around(window, 16)
    curve = [(15 * math.cos(a), 20 * math.sin(a)) for a in np.linspace(0, 1.36, 8)]
    shape.lathe((0, 0, 16), [*curve, (0, 19.6)], 16, palette.COPPER)
    post.box((0, 2.6, 35), (0.9, 0.9, 6.5), palette.TRIM)
    shape.around(post, 6)
    _spire(shape, (0, 0, 41.5), 3.7, 7, 8, palette.COPPER)
    return shape


def _turret(radius: float, height: float) -> Shape:
    shape, window = Shape(), Shape()
    wall = [(radius, -30), (radius, height - 5), (1.2 * radius, height - 3), (1.2 * radius, height)]
    shape.lathe((0, 0, 0), wall, 12, palette.STONE)
    cone = [(0, 0), (1.4 * radius, 0), (0.75 * radius, radius), (0, 3.2 * radius)]
    shape.lathe((0, 0, height), cone, 12, palette.SLATE)
    window.arched_panel((0, -radius - 0.05, height - 10), 1, 2.6, GLASS)
    shape.around(window, 4)
    _flag(shape, (0, 0, height + 3 * radius), 1.1 * radius)
    return shape


def _flag(shape: Shape, foot: Point, height: float) -> None:
    x, y, z = foot[0], foot[1], foot[2] + height
    shape.rod(foot, (x, y, z), 0.11 * height, palette.IRON)
    pennant = [(x, y, z), (x, y, z - 0.35 * height), (x + 0.8 * height, y, z - 0.25 * height)]
    shape.sheet(pennant, palette.CANVASES[0])
