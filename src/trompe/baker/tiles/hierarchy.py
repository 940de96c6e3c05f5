"""Hierarchical LODs. Four tiles are merged, simplified with their outer border locked, and given
the colours that they had. So any mix of levels meets without cracks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, Mask
from trompe.baker.geometry.mesh import EMPTY, TriangleMesh, joined
from trompe.baker.lods.reference import Reference
from trompe.baker.lods.thin import simplify_with_thin
from trompe.baker.objects import Objects
from trompe.baker.settings import Settings
from trompe.baker.shapes import MERGED_SIZE
from trompe.baker.shapes.surfaces import Piece
from trompe.baker.textures.baking import Detail, textured
from trompe.baker.textures.render_mesh import RenderMesh, joined_render_meshes
from trompe.baker.textures.surface import NO_SURFACE, joined_surfaces
from trompe.baker.tiles.grid import Grid, split
from trompe.baker.tiles.tile import TILE_TEXELS, Tile
from trompe.baker.visibility.slack import MOST_SLACK, SlackMap, slack_of
from trompe.baker.work import Workers
from trompe.horizon_file.data import LAST_MIP

LIGHT = 3_000
"""Triangles. Leaves that have no more together become one: a draw call costs more than they do."""
GAIN = 0.75
"""A tile gets a parent of its own only if that has at most this share of its triangles."""
FEWEST_TRIANGLES = 16
"""In a tile that is worth trying that for, besides those that its locked border needs."""
TRIANGLES_PER_LOCK = 1.5
LOD = 2.0
"""In its own tolerances: a coarser version that a tile may get. It is drawn up to about four times
as far as it is made for, and this uses that without one more draw call. More versions would cost a
moving game more in building than they save."""
LEAF_LOD = 1.5
"""The same for a leaf, whose merged geometry gets slack only in that version. Any nearer, it would
meet the game's own ground in the corners of the view."""
FEWEST_MERGED = 4_000
"""Triangles. Merged geometry with fewer stays as it is in that version."""
LOD_GAIN, LEAST_SAVED = 0.85, 1_500
"""Such a version has at most this share of the tile's triangles, and saves so many."""
LOWEST_HIDDEN, LOWEST_UNLIT = 6.0, 8.0
"""In tolerances. A lower instance that cannot meet the sky is painted on the ground instead, and so
is one that seldom does, if it is lower still. The second is for a bake with no colour."""


def roots_of(
    tiles: list[Tile],
    locks: Floats,
    objects: Objects,
    slack: SlackMap,
    grid: Grid,
    settings: Settings,
    workers: Workers,
) -> list[Tile]:
    tiles = [replace(tile, mesh=_discounted(tile.mesh, slack)) for tile in tiles]
    for level, start in enumerate(grid.starts[1:], 1):
        groups = defaultdict(list)
        for tile in tiles:
            groups[tile.cell[0] >> level, tile.cell[1] >> level].append(tile)
        stage, tolerance = f"Merging tiles, level {level}", start * settings.angle
        families = [*groups.values()]
        tiles = _parents(families, locks, objects, slack, tolerance, settings, workers, stage)
    return tiles


def _discounted(mesh: TriangleMesh, slack: SlackMap) -> TriangleMesh:
    errors = mesh.errors / slack.at(mesh.corners.mean(axis=1))
    return replace(mesh, errors=errors.astype(np.float32))


def with_lods(
    roots: list[Tile], objects: Objects, slack: SlackMap, settings: Settings, workers: Workers
) -> list[Tile]:
    """The trees, with a coarser version above each tile that gains by it."""
    tiles, wanted, heavy = list(roots), [], []
    for parent in tiles:
        tiles += parent.children
        for tile in parent.children:
            share = _lod_tolerance(tile) / parent.tolerance
            if share < len(parent.children) ** 0.3:  # The far side of a larger parent is farther.
                wanted.append(tile)
                if share < 1.1 and len(tile.mesh) > FEWEST_MERGED:
                    heavy.append(tile)
    tasks: Iterator[tuple[object, ...]] = (
        (
            *(t.mesh, t.locks, slack.around(t.mesh.vertices), _sources([t], settings), []),
            *(_lod_tolerance(t), LOD_GAIN * len(t.mesh), settings),
        )
        for t in heavy
    )
    made = workers.run("Simplifying tiles", _coarser, tasks, len(heavy))
    coarser, lods = dict(zip(map(id, heavy), made, strict=True)), {}
    for tile in wanted:
        mesh, drawn, _ = coarser.get(id(tile)) or (tile.mesh, tile.drawn, None)
        lod = replace(tile, tolerance=_lod_tolerance(tile), mesh=mesh, drawn=drawn)
        if not settings.lit:  # Or else the ground would need a page of its own to show them.
            low = _painted(tile.instances, objects, lod.tolerance)
            lod = replace(lod, instances=tile.instances[~low])
        before, after = (_triangles([each], objects) for each in (tile, lod))
        if after <= min(LOD_GAIN * before, before - LEAST_SAVED):
            lods[id(tile)] = lod

    def linked(tile: Tile) -> Tile:
        own = replace(tile, children=tuple(map(linked, tile.children)))
        return replace(lods[id(tile)], children=(own,)) if id(tile) in lods else own

    return [linked(root) for root in roots]


def _lod_tolerance(tile: Tile) -> float:
    gains_slack = not tile.children and len(tile.mesh) > FEWEST_MERGED
    return (LEAF_LOD if gains_slack else LOD) * tile.tolerance


def _sources(family: list[Tile], settings: Settings) -> list[RenderMesh]:
    return [tile.drawn for tile in family if settings.lit or tile.blended]


def _parents(
    families: list[list[Tile]],
    locks: Floats,
    objects: Objects,
    slack: SlackMap,
    tolerance: float,
    settings: Settings,
    workers: Workers,
    stage: str,
) -> list[Tile]:
    parents = [_as_it_is(family, objects, tolerance) for family in families]
    wanted = [at for at, parent in enumerate(parents) if parent is None]
    for at in wanted:
        if _light(families[at], objects):
            families[at] = [_joined(families[at])]
    apart = {at: _still_apart(families[at], objects, tolerance) for at in wanted}

    def tasks() -> Iterator[tuple[object, ...]]:
        if not wanted:
            return
        sizes = [sum(len(tile.mesh) for tile in family) for family in families]
        world = joined([tile.mesh for family in families for tile in family])
        pieces = split(world, np.arange(len(sizes)).repeat(sizes or 0), len(sizes), locks)
        for at, (mesh, own_locks) in enumerate(pieces):
            if at in apart:
                family, merged = families[at], []
                for tile in family:
                    rows = np.setdiff1d(tile.instances, apart[at])
                    painted = _painted(rows, objects, tolerance)
                    merged += objects.placed(rows[~painted], tile.tolerance)
                    flat = objects.placed(rows[painted], tolerance) if settings.lit else []
                    merged += [Piece(EMPTY, each.surface) for each in flat]
                most = _most_triangles(family, objects, tolerance)
                most -= objects.triangles(apart[at], tolerance)
                drawn, near = _sources(family, settings), slack.around(mesh.vertices)
                yield mesh, own_locks, near, drawn, merged, tolerance, most, settings

    for at, made in zip(wanted, workers.run(stage, _coarser, tasks(), len(wanted)), strict=True):
        first = families[at][0]
        parents[at] = made and Tile(
            first.cell, tolerance, *made, apart[at], (*families[at],), first.blended
        )
    return [parent or family[0] for parent, family in zip(parents, families, strict=True)]


def _triangles(tiles: Sequence[Tile], objects: Objects) -> int:
    return sum(
        len(each.drawn) + objects.triangles(each.instances, each.tolerance) for each in tiles
    )


def _outgrown(tile: Tile, objects: Objects, tolerance: float) -> bool:
    """Whether its texels would shimmer at this tolerance and the next, for want of mipmaps."""
    lods = np.unique(objects.lods_for(tile.instances, tile.tolerance))
    textured = tile.drawn.atlas.texels or any(objects.lods[at].drawn.atlas.texels for at in lods)
    return bool(textured) and tolerance > 0.9 * 2**LAST_MIP * tile.tolerance


def _as_it_is(family: list[Tile], objects: Objects, tolerance: float) -> Tile | None:
    """One tile that needs no simplifying, if that will do for the family."""
    if any(_outgrown(tile, objects, tolerance) for tile in family):
        return None
    if len(family) == 1:
        # Leaves that were joined still list the borders between them.
        locks = len(family[0].locks) if family[0].children else 0
        spare = _triangles(family, objects) - TRIANGLES_PER_LOCK * locks
        return family[0] if spare < FEWEST_TRIANGLES else None
    return _joined(family) if _light(family, objects) else None


def _light(family: list[Tile], objects: Objects) -> bool:
    return (
        len(family) > 1
        and not any(tile.children for tile in family)
        and _triangles(family, objects) <= LIGHT
        and sum(tile.drawn.atlas.texels for tile in family) <= TILE_TEXELS
    )


def _joined(family: list[Tile]) -> Tile:
    return replace(
        family[0],
        mesh=joined([tile.mesh for tile in family]),
        drawn=joined_render_meshes([tile.drawn for tile in family]),
        locks=np.concatenate([tile.locks for tile in family]),
        instances=np.concatenate([tile.instances for tile in family]),
    )


def _most_triangles(family: list[Tile], objects: Objects, tolerance: float) -> float:
    needed = len(family) > 1 or _outgrown(family[0], objects, tolerance)
    return np.inf if needed else GAIN * _triangles(family, objects)


def _still_apart(family: list[Tile], objects: Objects, tolerance: float) -> Ints:
    instances = np.concatenate([tile.instances for tile in family])
    large = objects.sizes[instances] > MERGED_SIZE * tolerance
    return np.asarray(np.sort(instances[large & ~_painted(instances, objects, tolerance)]))


def _painted(instances: Ints, objects: Objects, tolerance: float) -> Mask:
    # With no more slack for a crowd: together, the seldom exposed are its far skyline.
    shares = objects.exposure.shares(instances, tolerance / objects.settings.angle)
    hidden = (slack_of(shares) - 1) / (MOST_SLACK - 1)
    heights = np.ptp(objects.boxes[instances, :, 2], axis=1)
    lowest = LOWEST_HIDDEN if objects.settings.lit else LOWEST_UNLIT
    return np.asarray(heights < lowest * hidden * tolerance)


def _coarser(
    mesh: TriangleMesh,
    locks: Floats,
    slack: SlackMap,
    drawn: list[RenderMesh],
    merged: list[Piece],
    tolerance: float,
    most_triangles: float,
    settings: Settings,
) -> tuple[TriangleMesh, RenderMesh, Floats] | None:
    mesh = joined([mesh, *(each.mesh for each in merged)]).welded()
    mesh = simplify_with_thin(mesh, locks, Reference(mesh, settings.reach, slack=slack), tolerance)
    if len(mesh) > most_triangles:
        return None
    parts = [each.surface(settings.linear) for each in drawn] + [each.surface for each in merged]
    source = joined_surfaces(parts) if drawn else NO_SURFACE
    detail = Detail(tolerance, tolerance, tolerance / 2, TILE_TEXELS, LOWEST_HIDDEN)
    return mesh, textured(mesh, source, detail, settings), locks
