"""Which triangles of a surface the sky can see.

The last thing that a ray hits on its way out is seen from outside. So rooms and tunnels, which are
half of many a level, can go without changing what any eye sees against the sky.
"""

import numpy as np

from trompe.baker.arrays import Floats, Ints, Mask, greatest
from trompe.baker.patch import Patch
from trompe.baker.slices import rasterise
from trompe.baker.work import Workers

PIXELS = 512
DIRECTIONS = 64
TASKS = 8
MOSTLY = 0.85
"""If a first look sees this much, as on terrain, the rest is not worth the search."""
GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def exposed(patch: Patch, workers: Workers) -> Mask:
    compact, _ = next(patch.split(np.zeros(len(patch.triangles), np.intp), 1))
    mesh = compact.vertices, np.ascontiguousarray(compact.triangles.T)
    seen = _seen_along(*mesh, np.eye(3))
    if seen.mean() > MOSTLY:
        return np.ones_like(seen)
    # More of them are near level, as most gazes are.
    rise = ((np.arange(DIRECTIONS) + 0.5) / DIRECTIONS) ** 1.5
    turn, level = GOLDEN_ANGLE * np.arange(DIRECTIONS), np.sqrt(1 - rise**2)
    directions = np.column_stack([level * np.cos(turn), level * np.sin(turn), rise])
    tasks = [(*mesh, directions[task::TASKS]) for task in range(TASKS)]
    return seen | np.any(workers.run("Leaving out interiors", _seen_along, tasks), axis=0)


def _seen_along(vertices: Floats, triangles: Ints, directions: Floats) -> Mask:
    """From both ends of each direction."""
    seen = np.zeros(triangles.shape[1], bool)
    for direction in directions:
        side = np.cross(direction, np.eye(3)[np.abs(direction).argmin()])
        side /= np.linalg.norm(side)
        points = np.array([side, np.cross(direction, side), direction], np.float32) @ vertices.T
        points -= points.min(axis=1, keepdims=True)
        points = points * ((PIXELS - 4) / points[:2].max()) + 1.5
        triangle, pixel, depth = rasterise(points, triangles, (PIXELS, PIXELS))
        x, y, middle = points[:, triangles].mean(axis=1)
        corner = x.astype(np.intp) * PIXELS + y.astype(np.intp)
        for sign in (1, -1):
            front = greatest(pixel, sign * depth, PIXELS**2, -np.inf)
            seen[triangle[sign * depth == front[pixel]]] = True
            # A triangle may fall between the pixels; it stays unless all four round it hide it.
            around = front[corner + np.array([[0], [1], [PIXELS], [PIXELS + 1]])]
            seen |= sign * middle >= around.min(axis=0) - 0.25
    return seen
