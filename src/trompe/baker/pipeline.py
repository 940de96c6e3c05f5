"""The baker's stages, in order."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from trompe.baker.geometry.arrays import Floats, Mask
from trompe.baker.geometry.mesh import joined
from trompe.baker.objects import Objects, chains_of, objects_of
from trompe.baker.packing import tile_arrays
from trompe.baker.settings import Settings
from trompe.baker.shapes import MERGED_SIZE, Shape, Shapes, find_shapes
from trompe.baker.shapes.surfaces import Piece
from trompe.baker.textures.surface import joined_surfaces
from trompe.baker.tiles.grid import Grid
from trompe.baker.tiles.hierarchy import roots_of, with_lods
from trompe.baker.tiles.leaves import leaves_of
from trompe.baker.tiles.tile import Tile
from trompe.baker.visibility.exposure import Exposure, exposure_of, slack_map_of
from trompe.baker.visibility.occluders import Occluders, find_occluders
from trompe.baker.visibility.slack import FEWEST_FOR_SLACK, NO_SLACK
from trompe.baker.work import Workers
from trompe.horizon_file.data import to_z_up
from trompe.horizon_file.file import Baked
from trompe.level import Level

BLENDED_LEAF = 4
"""In leaves. Water and glass have few triangles, and each tile of them is a draw call."""


def horizon_of(
    level: Level, bounds: tuple[Floats, Floats], settings: Settings, workers: Workers
) -> Baked:
    """The tiles are laid out for `bounds`, in the level's own frame."""
    turn = to_z_up(level.up)
    box = np.sort(np.array(bounds) @ turn.T, axis=0)
    origin = _round_origin(*box)
    box, settings = box - origin, settings.for_level(level)

    shapes = find_shapes(level, np.column_stack([turn, -origin]), settings, workers.progress)
    hides = _hiding_nodes(level, shapes)
    instanced, small = _without_small(shapes.instanced, settings, workers)
    world = _joined(small + _placed(shapes.merged))
    far, grid = settings.distance, Grid.over(box, settings, len(world.mesh))
    occluders = cache(lambda: find_occluders(world.mesh, instanced, hides, box, far, workers))
    if settings.part or not instanced:  # What stands round a part is not known.
        exposure = Exposure.full(sum(len(each.names) for each in instanced))
    else:
        exposure = exposure_of(instanced, level.swaying, occluders(), settings, workers)
    objects = objects_of(instanced, exposure, settings, workers)
    roots = _roots(world, objects, None if settings.part else occluders, grid, settings, workers)

    blended = _joined(_placed(shapes.blended))
    grid = Grid.over(box, settings, len(blended.mesh), BLENDED_LEAF)
    none = Objects([], [], Exposure.full(0), settings)
    roots += _roots(blended, none, None, grid, settings, workers, blended=True)

    arrays = tile_arrays(roots, objects, settings, workers)
    return Baked(
        **settings.facts([level]),
        up=level.up,
        origin=tuple(origin.tolist()),
        level_name=Path(level.source).name,
        names=level.names,
        **arrays,
    )


def bake_part(level: Level, distance: float, error: float, lit: bool) -> Baked:
    """One part of a live horizon, in this thread. It may come out with no tiles."""
    return horizon_of(level, level.bounds(), Settings(distance, error, lit, part=True), Workers())


def _roots(
    world: Piece,
    objects: Objects,
    occluders: Callable[[], Occluders] | None,
    grid: Grid,
    settings: Settings,
    workers: Workers,
    blended: bool = False,
) -> list[Tile]:
    # The leaves get no slack, as they must meet the game's own ground at the far plane.
    leaves, backdrops, locks = leaves_of(world, objects.boxes, grid, settings, workers, blended)
    slack = NO_SLACK
    if occluders and sum(len(leaf.mesh) for leaf in leaves) > FEWEST_FOR_SLACK:
        merged = joined([leaf.mesh for leaf in leaves])
        slack = slack_map_of(merged, occluders(), settings.distance, settings.lit, workers)
    roots = roots_of(leaves, locks, objects, slack, grid, settings, workers)
    return backdrops + with_lods(roots, objects, slack, settings, workers)


def _without_small(
    shapes: list[Shape], settings: Settings, workers: Workers
) -> tuple[list[Shape], list[Piece]]:
    """Those that stay instanced in the leaves, and the simplified copies of the rest."""
    largest, tolerance = MERGED_SIZE * settings.tolerance, settings.tolerance
    small, pieces = [each for each in shapes if each.mesh.diameter <= largest], []
    chains = chains_of(small, [[tolerance]] * len(small), [settings] * len(small), workers)
    for shape, chain in zip(small, chains, strict=True):
        alone = Objects([shape], [chain], Exposure.full(len(shape.names)), settings)
        pieces += alone.placed(np.arange(len(shape.names)), tolerance)
    return [each for each in shapes if each.mesh.diameter > largest], pieces


def _hiding_nodes(level: Level, shapes: Shapes) -> Mask:
    """For each name, whether it may hide others: it stands still, and has no leaves."""
    hides = ~level.swaying
    for shape in shapes.instanced + shapes.merged:
        if shape.cut_out:
            hides[shape.names[:, None] + np.unique(shape.mesh.names)] = False
    return hides


def _joined(pieces: list[Piece]) -> Piece:
    return Piece(joined([e.mesh for e in pieces]), joined_surfaces([e.surface for e in pieces]))


def _placed(shapes: list[Shape]) -> list[Piece]:
    """It empties the list as it goes, so that the level is never held twice over."""
    pieces = []
    while shapes:
        shape = shapes.pop()
        pieces.append(shape.placed(shape.mesh, shape.surface))
    return pieces


def _round_origin(low: Floats, high: Floats) -> Floats:
    """Zero for a level that lies round it, and otherwise a round number near its middle."""
    unit = 2 ** np.ceil(np.log2(max(float((high - low).max()), 1e-9)))
    origin: Floats = np.trunc((low + high) / 2 / unit) * unit + 0.0
    return origin
