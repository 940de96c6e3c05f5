"""The finest tiles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trompe.baker.geometry.arrays import Floats, Mask, distinct, lengths, members, power_of_two
from trompe.baker.geometry.mesh import NO_POINTS, TriangleMesh, joined
from trompe.baker.lods.pruning import without_undersides
from trompe.baker.lods.reference import Reference
from trompe.baker.lods.simplify import WELD, lossless
from trompe.baker.lods.thin import simplify_with_thin
from trompe.baker.settings import Settings
from trompe.baker.shapes.surfaces import SOURCE_TEXEL, Piece
from trompe.baker.textures.baking import LEVEL_GROUND, Detail, textured
from trompe.baker.textures.projection import CAGE
from trompe.baker.textures.render_mesh import RenderMesh
from trompe.baker.textures.surface import Surface
from trompe.baker.tiles.borders import with_locked_borders
from trompe.baker.tiles.grid import Grid, split
from trompe.baker.tiles.tile import TILE_TEXELS, Tile
from trompe.baker.work import Workers

WIDEST_TRIANGLE = 40
"""In leaves. A wider one, such as a sea's, is not cut up. All such make one tile of their own."""
NEAREST_BACKDROP = 1.5
"""In far planes outside the level. From there a plain or a sea is one tile too: it is seen edge-on,
and its leaves would each be a draw call for a few triangles."""
FULLEST_TASK = 40_000
"""Triangles. Fuller cells are halved, which shares out the work and lets an edit redo less."""
LEAF_MEAN_SHARE = 0.4
"""Of the tolerance. It is less than elsewhere, since sky shows at the far plane under ground that
lies too high all across the overlap."""
NO_INSTANCES = np.empty(0, np.int64)


def leaves_of(
    world: Piece,
    instance_boxes: Floats,
    grid: Grid,
    settings: Settings,
    workers: Workers,
    blended: bool = False,
) -> tuple[list[Tile], list[Tile], Floats]:
    """The leaves, the tiles of any backdrop, and the positions that must stay."""
    mesh, surface = world.mesh.snapped(power_of_two(WELD * settings.tolerance)), world.surface
    mesh, locks = with_locked_borders(mesh) if settings.part else (mesh, NO_POINTS)
    sources = TriangleMesh.of(surface.vertices, surface.triangles).boxes()
    wide, widest, backdrops = _widths(mesh.boxes()), WIDEST_TRIANGLE * grid.side, []
    if (wide > widest).any():
        part, source = mesh.only(wide > widest), np.flatnonzero(_widths(sources) > 0.99 * widest)
        locks, mesh = np.r_[locks, part.vertices], mesh.only(wide <= widest)
        backdrops.append(_backdrop(part, part.vertices, surface.only(source), settings, blended))

    raw = not len(mesh) or (grid.cells(mesh.box[:, None].repeat(2, 1)) == 0).all()
    raw = raw and len(mesh) <= FULLEST_TASK
    if not raw:
        mesh = grid.cut(_across_borders(mesh, locks, grid, settings, workers, blended))
        if (plain := _far_and_level(mesh, grid, settings)).any():
            (mesh, _), (part, border) = split(mesh, plain.astype(np.intp), 2, locks)
            beyond = (sources[:, 0, :2] < grid.box[0]) | (sources[:, 1, :2] > grid.box[1])
            locks, source = np.r_[locks, border], np.flatnonzero(beyond.any(axis=1))
            backdrops.append(_backdrop(part, border, surface.only(source), settings, blended))
    cells = np.r_[grid.cells_of_triangles(mesh, settings.tolerance), grid.cells(instance_boxes)]
    # A light may be all that there is in a cell, and have left no triangle.
    source_cells = grid.cells(sources[surface.glowing() & (_widths(sources) < grid.side / 8)])
    first, tile_of = distinct(*(cells := np.r_[cells, source_cells]).T)
    instances = members(tile_of[len(mesh) :][: len(instance_boxes)], len(first))

    def tasks() -> Iterator[tuple[object, ...]]:
        pieces = split(mesh, tile_of[: len(mesh)], len(first), locks)
        lows, highs = (np.ascontiguousarray(sources[:, at, :2].T, np.float32) for at in range(2))
        for (part, own_locks), cell in zip(pieces, cells[first], strict=True):
            square = grid.square(cell)
            around = np.r_[square, part.box[:, :2]] if len(part) else square
            margin = 2 * CAGE * settings.tolerance
            (x0, y0), (x1, y1) = around.min(axis=0) - margin, around.max(axis=0) + margin
            near = np.flatnonzero((highs[0] >= x0) & (lows[0] <= x1))
            near = near[(highs[1, near] >= y0) & (lows[1, near] <= y1)]
            # A backdrop is seen from the level, so the farther out it lies the less it needs.
            outside = float(grid.outside(cell)) / settings.distance
            texels = max(int(TILE_TEXELS / (1 + 2 * outside) ** 2), 1024)
            yield part, own_locks, surface.only(near), settings, blended, raw, square, texels

    results = workers.run("Making tiles", _leaf, tasks(), len(first))
    rows = zip(cells[first].tolist(), results, instances, strict=True)
    leaves = [
        Tile((x, y), settings.tolerance, *made, own, (), blended) for (x, y), made, own in rows
    ]
    return [each for each in leaves if len(each.drawn) or len(each.instances)], backdrops, locks


def _far_and_level(mesh: TriangleMesh, grid: Grid, settings: Settings) -> Mask:
    """The triangles of the cells far outside the level that hold only level ground."""
    cells = grid.cells_of_triangles(mesh, settings.tolerance)
    first, cell_of = distinct(*cells.T)
    normals = mesh.normals()
    slopes = np.abs(normals[:, 2]) < LEVEL_GROUND * lengths(normals)
    far = grid.outside(cells[first]) > NEAREST_BACKDROP * settings.distance
    return np.asarray((far & (np.bincount(cell_of, slopes) == 0))[cell_of])


def _backdrop(
    mesh: TriangleMesh, locks: Floats, source: Surface, settings: Settings, blended: bool
) -> Tile:
    nowhere = np.zeros((2, 2))  # Small lights belong to the leaves.
    made = _leaf(mesh, locks, source, settings, blended, True, nowhere)
    return Tile((0, 0), settings.tolerance, *made, NO_INSTANCES, (), blended)


def _across_borders(
    mesh: TriangleMesh,
    locks: Floats,
    grid: Grid,
    settings: Settings,
    workers: Workers,
    blended: bool,
) -> TriangleMesh:
    """Simplified in cells that straddle the leaves' borders, since those can never change again."""
    for halvings in range(3):
        side = grid.side / 2**halvings
        cells = replace(grid, origin=grid.origin - side / 2, side=side)
        pieces = cells.cut(mesh)
        first, cell_of = distinct(*cells.cells_of_triangles(pieces, settings.tolerance).T)
        if np.bincount(cell_of).max() <= FULLEST_TASK:
            break
    tasks = ((*each, settings, blended) for each in split(pieces, cell_of, len(first), locks))
    return joined(workers.run("Simplifying the level", _simplified, tasks, len(first)))


def _simplified(
    mesh: TriangleMesh, locks: Floats, settings: Settings, blended: bool, raw: bool = True
) -> TriangleMesh:
    mesh = mesh.welded()
    if raw:
        # A part's neighbour may be taken away, and lay the backs of its faces open.
        solid = not blended and not (settings.part and len(locks))
        mesh = lossless(mesh, locks, settings.tolerance, settings.reach, solid)
    reference = Reference(mesh, settings.reach, mean_share=LEAF_MEAN_SHARE)
    return simplify_with_thin(mesh, locks, reference, settings.tolerance)


def _leaf(
    mesh: TriangleMesh,
    locks: Floats,
    source: Surface,
    settings: Settings,
    blended: bool,
    raw: bool,
    square: Floats | None = None,
    texels: int = TILE_TEXELS,
) -> tuple[TriangleMesh, RenderMesh, Floats]:
    mesh, tolerance = _simplified(mesh, locks, settings, blended, raw), settings.tolerance
    mesh = mesh if blended else without_undersides(mesh, tolerance)
    detail = Detail(tolerance, tolerance, SOURCE_TEXEL * tolerance, texels, square=square)
    return mesh, textured(mesh, source, detail, settings), locks


def _widths(boxes: Floats) -> Floats:
    return np.asarray(np.maximum(*(boxes[:, 1, :2] - boxes[:, 0, :2]).T))
