"""Fills the free ground with streets that follow the coast, and with trees."""

import math

import numpy as np

from trompe.level import Mesh
from trompe.studio.world import corridor, houses, palette, props
from trompe.studio.world.land import TOWN_LINE, Land
from trompe.studio.world.plan import Plan
from trompe.studio.world.shapes import Array

KINDS_OF_HOUSE = 33
ROWS = np.arange(15.0, 310, 18.5)
"""How far each row of houses is from the sea."""


class Street:
    """A line round the island, measured along its length."""

    def __init__(self, land: Land, inland: float) -> None:
        self._points: Array = land.contour(inland)
        steps = np.linalg.norm(np.diff(self._points, axis=0), axis=1)
        self._along = np.r_[0, steps.cumsum()]
        self.length = float(self._along[-1])

    def at(self, along: float, seaward: float = 0) -> tuple[float, float, float]:
        """x, y, and the turn that makes a house face the sea."""
        (x0, x, x1), (y0, y, y1) = (
            np.interp([along - 4, along, along + 4], self._along, axis).tolist()
            for axis in self._points.T
        )
        turn = math.atan2(y1 - y0, x1 - x0)
        return x + seaward * math.sin(turn), y - seaward * math.cos(turn), math.degrees(turn)


def build_town(plan: Plan, land: Land, random: np.random.Generator) -> None:
    kinds = [houses.house(random, number) for number in range(KINDS_OF_HOUSE)]
    homes = [(kind.shape.mesh(), kind.width) for kind in kinds]
    crowns = [props.round_tree(random, leaves).mesh() for leaves in palette.LEAVES[:2]]
    trees = [*crowns, *[props.cypress().mesh()] * 2]
    lamp = props.lamp().mesh()
    streets = [Street(land, inland) for inland in ROWS]
    for street in streets:
        _line_with_houses(plan, land, random, street, homes, trees)
    for street in streets:
        spacing, seaward = (13, 13.5) if street is streets[0] else (34, 7)
        for along in np.arange(0, street.length, spacing):
            x, y, _ = street.at(along, seaward)
            if plan.is_free(x, y, 0.5) and (z := float(land.height((x, y)))) < TOWN_LINE:
                plan.put("lamps/lamp", lamp, (x, y, z))
    _plant(plan, land, random, trees)


def _line_with_houses(
    plan: Plan,
    land: Land,
    random: np.random.Generator,
    street: Street,
    homes: list[tuple[Mesh, float]],
    trees: list[Mesh],
) -> None:
    along = 0.0
    while along < street.length:
        mesh, width = houses.pick(random, homes)
        x, y, turn = street.at(along + width / 2, random.uniform(-0.7, 0.7))
        z = float(land.height((x, y)))
        if z > TOWN_LINE or not plan.is_free(x, y, width / 2 - 0.6):
            along += 3
        elif z + mesh.vertices[:, 2].max() > _height_limit(x, y):
            along += 1
        elif random.random() < 0.11:
            _tree(plan, random, trees, x, y, z)
            along += width
        else:
            plan.put("town/house", mesh, (x, y, z), turn)
            plan.claim(x, y, width / 2)
            along += width + 0.15


def _height_limit(x: float, y: float) -> float:
    """Roofs stay under the terrace's rail, and under the line from the lookout to the harbour."""
    if y > -10 and x < 0.75 * y + 20 and (distance := math.hypot(x, y)) < 100:
        return corridor.FLOOR - 4 - 0.13 * distance
    from_terrace = min(
        math.dist((x, y), corridor.in_world(0, along)[:2]) for along in (0, -25, -50)
    )
    return corridor.FLOOR - 2 + (from_terrace / 22) ** 2


def _plant(plan: Plan, land: Land, random: np.random.Generator, trees: list[Mesh]) -> None:
    wood = random.normal((245, 590), 75, (420, 2))
    gardens = random.normal((0, -10), 42, (110, 2))
    spots = np.r_[wood, gardens]
    for (x, y), z, inland in zip(spots, land.height(spots), land.inland(spots), strict=True):
        if inland > 8 and plan.is_free(x, y, 3.2) and z + 12 < _height_limit(x, y):
            _tree(plan, random, trees, x, y, z)


def _tree(
    plan: Plan, random: np.random.Generator, trees: list[Mesh], x: float, y: float, z: float
) -> None:
    mesh = houses.pick(random, trees)
    headroom = (_height_limit(x, y) + 2 - z) / mesh.vertices[:, 2].max()
    scale = min(random.uniform(0.95, 1.45), headroom)
    plan.put("trees/tree", mesh, (x, y, z), random.uniform(0, 360), scale)
    plan.claim(x, y, 1.5)
