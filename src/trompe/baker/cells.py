"""Listing, for each cell that the eye may be in, the pieces that can meet the sky from there."""

from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.baker.arrays import Floats, Ints, Mask, boxes_of, starts_of
from trompe.baker.grid import Grid
from trompe.baker.ground import SURVEY_DISTANCE, Ground
from trompe.baker.packing import with_pieces
from trompe.baker.profiles import Skyline
from trompe.baker.sightlines import UNSEARCHED_STEPS, survey
from trompe.baker.stacks import stacks_of
from trompe.baker.work import Workers
from trompe.optics import world_error
from trompe.optics.framing import box_corners
from trompe.silhouettes.assembly import assemble
from trompe.silhouettes.choice import SKIP, Choice
from trompe.silhouettes.data import Silhouettes
from trompe.silhouettes.preview import details_at

DIRECTIONS = (24, 120)
"""The fewest and the most. A wider level has longer streets to look down."""
SAMPLES_PER_DIRECTION = 3.5
TASKS = 20
CELLAR = 0.02
"""How deep a piece may reach under the ground and still count as standing on it, in far planes."""


class Roles(NamedTuple):
    """Per piece."""

    is_ground: Mask
    is_trim: Mask
    see_through: Mask
    """Leaves and fences are drawn solid, but the game's own are not, so they hide nothing."""

    def of(self, pieces: Ints) -> "Roles":
        return Roles(*(flags[pieces] for flags in self))


def with_cells(baked: Silhouettes, ground: Ground, roles: Roles, workers: Workers) -> Silhouettes:
    """Pieces are reordered: first those that no cell can do without."""
    boxes = baked.piece_box
    floor = ground.lowest_under(boxes)
    above = (boxes[:, 0, 2] >= floor - CELLAR * baked.distance) & (boxes[:, 1, 2] >= floor)
    bodies = np.flatnonzero(above & ~roles.is_ground & ~roles.is_trim)
    trims = np.flatnonzero(above & ~roles.is_ground & roles.is_trim)
    if not len(bodies):
        return baked
    body_stack, stacks = stacks_of(boxes[bodies], baked.distance)
    order = np.argsort(body_stack, kind="stable")
    bodies, body_stack = bodies[order], body_stack[order]
    searched, stack = np.r_[bodies, trims], np.r_[body_stack, stacks + np.arange(len(trims))]
    stack_boxes = boxes_of(stack, boxes[searched, 0], boxes[searched, 1], stacks + len(trims))

    skyline = _skyline(baked, ground, bodies, body_stack, stack_boxes, roles.see_through)
    grid = Grid.over(stack_boxes, float(np.nanmin(ground.height)), baked.distance)
    table = _near_columns(stack_boxes, grid, UNSEARCHED_STEPS * ground.spacing)
    directions = int(np.clip(max(ground.height.shape) / SAMPLES_PER_DIRECTION, *DIRECTIONS))
    tasks = [(skyline, grid, range(turn, directions, TASKS), directions) for turn in range(TASKS)]
    for _, (entries, layers) in workers.each("Finding the skyline", survey, tasks):
        table.ravel()[entries] |= layers

    common = np.setdiff1d(np.arange(len(boxes)), searched)
    lists = [
        _steps(len(common) + np.flatnonzero(layers & 1 << layer))
        for layers in (column[stack] for column in table)
        for layer in range(grid.layers)
    ]
    return replace(
        with_pieces(baked, np.concatenate([common, searched])),
        common_pieces=len(common),
        cell_edges_x=grid.edges[0],
        cell_edges_y=grid.edges[1],
        cell_edges_z=grid.edges[2],
        cell_starts=np.cumsum([0, *map(len, lists)], dtype=np.uint32),
        cell_steps=np.concatenate(lists),
    )


def _skyline(
    baked: Silhouettes,
    ground: Ground,
    bodies: NDArray[np.intp],
    body_stack: Ints,
    stack_boxes: Floats,
    see_through: Mask,
) -> Skyline:
    """The stacks after the bodies' are trim, which hides nothing: its box stands for it."""
    choice = Choice(bodies, details_at(baked, SURVEY_DISTANCE * baked.distance)[bodies])
    tolerance = world_error(baked.error, SURVEY_DISTANCE * baked.distance)
    vertices, triangles = assemble(baked, choice)
    _, vertex_counts, _, triangle_counts = baked.detail_ranges[choice.details].T
    walls = np.ptp(vertices[triangles, 2], axis=1) > tolerance / 2
    walls &= ~see_through[bodies].repeat(triangle_counts)
    trims = stack_boxes[body_stack[-1] + 1 :]
    trim_corners = box_corners(trims[:, :1], trims[:, 1:])[:, ::2].reshape(-1, 3)
    point_counts = np.r_[np.bincount(body_stack, vertex_counts), np.full(len(trims), 4)]
    return Skyline(
        ground,
        np.ascontiguousarray(np.concatenate([vertices, trim_corners]).T, np.float32),
        starts_of(point_counts.astype(np.intp)),
        stack_boxes[:, 1, 2],
        np.ascontiguousarray(triangles[walls].T, np.int32),
        body_stack.repeat(triangle_counts)[walls].astype(np.int32),
        tolerance,
    )


def _near_columns(boxes: Floats, grid: Grid, within: float) -> NDArray[np.uint16]:
    """The (columns, stacks) table, with every layer set where a stack is too near to search for."""
    low, high = boxes[:, 0] - within, boxes[:, 1] + within
    x, y = (
        [(low[:, axis] < end) & (high[:, axis] > start) for start, end in pairwise(edges)]
        for axis, edges in enumerate(grid.edges[:2])
    )
    return np.array([(in_x & in_y) * np.uint16(0xFFFF) for in_x, in_y in product(x, y)])


def _steps(pieces: Ints) -> NDArray[np.uint8]:
    """Ascending numbers as the file holds them."""
    skips, rest = np.divmod(np.diff(pieces, prepend=0), SKIP)
    steps = np.full(int(skips.sum()) + len(rest), SKIP, np.uint8)
    steps[(skips + 1).cumsum() - 1] = rest
    return steps
