"""The last stage: from tiles and objects to the file's arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, power_of_two, starts_of
from trompe.baker.lods.simplify import outliers_of
from trompe.baker.objects import Objects
from trompe.baker.settings import Settings
from trompe.baker.textures.images import encoded
from trompe.baker.textures.render_mesh import NO_CHART, Atlas, RenderMesh, on_one_atlas
from trompe.baker.tiles.tile import Tile
from trompe.baker.visibility.slack import FEWEST_FOR_SLACK
from trompe.baker.work import Workers
from trompe.horizon_file.data import (
    BLENDED,
    NO_PAGE,
    ONE_SIDED,
    SECTORS,
    TILE_PAGE,
    UNTEXTURED,
    Page,
)

ROUNDING = 1 / 16
"""In tolerances: how far rounding its matrix may move an instance, for the file's size's sake."""
MERGED = -1
"""Stands for the row in `Objects` of a tile's merged mesh."""
ALL_SECTORS = 2**SECTORS - 1


def tile_arrays(
    roots: Sequence[Tile], objects: Objects, settings: Settings, workers: Workers
) -> dict[str, Any]:
    """By their names in `HorizonData`."""
    workers.progress("Packing", 0, 1)
    tiles = list(roots)
    for tile in tiles:
        tiles += tile.children
    lods = [objects.lods_for(tile.instances, tile.tolerance) for tile in tiles]
    sizes = np.array([len(lod.drawn) for lod in objects.lods], np.intp)
    used = np.unique(np.concatenate([np.zeros(0, np.intp), *lods]))
    shared = on_one_atlas([objects.lods[at].drawn for at in used[sizes[used] > 0]])
    mesh_of = np.full(len(sizes), -1)
    mesh_of[used[sizes[used] > 0]] = np.arange(len(shared))
    # A tile's coarser versions may have the very same merged mesh.
    own = list({id(tile.drawn): tile.drawn for tile in tiles if len(tile.drawn)}.values())
    own_of = {id(mesh): len(shared) + at for at, mesh in enumerate(own)}
    table, rows = _instance_table(objects, settings), []
    for tile, chosen in zip(tiles, lods, strict=True):
        drawn = sizes[chosen] > 0
        rows.append(table[tile.instances[drawn]])
        rows[-1]["mesh"] = mesh_of[chosen[drawn]]
        if len(tile.drawn):
            box = _box(tile.drawn.vertices)
            merged = own_of[id(tile.drawn)], np.eye(3, 4), 0, 255, ALL_SECTORS, box, MERGED
            rows[-1] = np.append(rows[-1], np.array([merged], table.dtype))
    meshes = [*shared, *own]
    arrays, paged = mesh_arrays(shared, own, settings), [e for e in own if e.atlas.texels]
    page_of = {id(mesh): len(arrays["pages"]) + at for at, mesh in enumerate(paged)}
    pages = workers.run("Packing", _page, ((each.atlas,) for each in paged), len(paged))
    arrays["pages"] = (*arrays["pages"], *pages)

    one_sided = np.array([mesh.one_sided.any() for mesh in meshes], np.bool_)
    flags = [
        BLENDED * tile.blended + ONE_SIDED * one_sided[each["mesh"]].any()
        for tile, each in zip(tiles, rows, strict=True)
    ]
    usual, errors = np.array([_errors(tile, objects) for tile in tiles]).reshape(-1, 2).T
    if sum(len(tile.mesh) for tile in tiles if not tile.children) <= FEWEST_FOR_SLACK:
        usual = errors
    tolerances = np.array([tile.tolerance for tile in tiles])
    parents = np.array([bool(tile.children) for tile in tiles], np.bool_)
    children = np.array([len(tile.children) for tile in tiles], np.intp)
    counts = np.array([len(each) for each in rows], np.intp)
    tolerances = np.where(parents, np.maximum(usual, tolerances), tolerances)
    firsts = len(roots) + starts_of(children)
    boxes = _tile_boxes([each["box"] for each in rows], firsts, children, settings)
    starts = tolerances / settings.angle
    for each, box, start in zip(rows, boxes, starts, strict=True):
        each["sectors"] = _sectors(each, box, start, objects)
    # Engines place a run of equal instances at once.
    runs = [each[np.lexsort((each["sectors"], each["mesh"]))] for each in rows]
    instances = np.concatenate([table[:0], *runs])
    sectors = instances["sectors"].copy()
    workers.progress("Packing", 1, 1)
    return arrays | {
        "instance_sectors": sectors[: len(sectors) * (sectors < ALL_SECTORS).any()],
        "reached_error": round(float((errors / tolerances).max(initial=0)) * settings.error, 3),
        "instance_mesh": instances["mesh"].copy(),
        "instance_matrix": instances["matrix"].copy(),
        "instance_name": instances["name"].copy(),
        "instance_color": instances["color"][
            : len(instances) * (instances["color"] < 255).any()
        ].copy(),
        "tile_box": boxes,
        "tile_from": (starts * parents).astype(np.float32),
        "tile_children": np.c_[firsts * parents, children].astype(np.uint32),
        "tile_instances": np.c_[starts_of(counts), counts].astype(np.uint32),
        "tile_page": np.array([page_of.get(id(t.drawn), NO_PAGE) for t in tiles], np.int32),
        "tile_flags": np.array(flags, np.uint8),
    }


def mesh_arrays(
    shared: Sequence[RenderMesh], own: Sequence[RenderMesh], settings: Settings
) -> dict[str, Any]:
    """`shared` lie on one atlas, which becomes the first page, and `own` on their tiles' pages."""
    meshes = [*shared, *own]
    has_page = bool(shared and shared[0].atlas.texels)
    arrays: dict[str, Any] = {
        "pages": (_page(shared[0].atlas),) if has_page else (),
        "shared_page": 0 if has_page else NO_PAGE,
    }
    if not meshes:
        return arrays

    def column(name: str) -> Any:
        return np.concatenate([getattr(mesh, name) for mesh in meshes])

    vertices, triangles = np.array([(len(mesh.vertices), len(mesh)) for mesh in meshes]).T
    uvs = np.concatenate([mesh.page_places() for mesh in meshes])
    uvs[vertices[: len(shared)].sum() :, 0] += TILE_PAGE
    textured, emission = column("chart_of") != NO_CHART, column("emission")
    uvs = np.where(textured[:, None], np.rint(uvs * 2**15) / 2**15, (UNTEXTURED, 0))
    optional = {
        "vertex_name": (column("names").astype(np.float32), column("names").any()),
        "vertex_uv": (uvs.astype(np.float32), textured.any()),
        "vertex_color": (column("colors"), settings.lit or (column("colors") < 255).any()),
        "vertex_emission": (emission, emission[:, :3].any()),
        "vertex_normal": (column("normals").astype("f4"), settings.lit and column("normals").any()),
        "vertex_one_sided": (column("one_sided") * np.uint8(255), column("one_sided").any()),
    }
    ranges = np.c_[starts_of(vertices), vertices, starts_of(triangles), triangles]
    return arrays | {
        "vertices": column("vertices").astype(np.float32),
        "triangles": column("triangles").astype(np.uint32),
        "mesh_ranges": ranges.astype(np.uint32),
        **{name: rows for name, (rows, needed) in optional.items() if needed},
    }


def _errors(tile: Tile, objects: Objects) -> Floats:
    """That which decides where the tile is drawn from, and the largest."""
    merged = np.sort(np.append(tile.mesh.errors, 0))[[-1 - outliers_of(tile.mesh), -1]]
    return np.asarray(np.maximum(merged, objects.error(tile.instances, tile.tolerance)))


def _instance_table(objects: Objects, settings: Settings) -> np.ndarray:
    columns = [("mesh", "u4"), ("matrix", "f4", (3, 4)), ("name", "u4"), ("color", "u1", 4)]
    columns += [("sectors", "u1"), ("box", "f8", (2, 3)), ("row", "i8")]
    table = np.zeros(len(objects.shape_of), columns)
    table["row"] = np.arange(len(table))
    grid, first = power_of_two(ROUNDING * settings.tolerance), 0
    for shape, chain in zip(objects.shapes, objects.chains, strict=True):
        rows, first = table[first:][: len(shape.names)], first + len(shape.names)
        step = power_of_two(min(ROUNDING * settings.tolerance / shape.mesh.diameter, 2**-6))
        steps = step * 2.0 ** np.ceil(np.log2(shape.scales))[:, None, None]
        rows["matrix"][..., :3] = np.rint(shape.matrices[..., :3] / steps) * steps + 0.0
        rows["matrix"][..., 3] = np.rint(shape.matrices[..., 3] / grid) * grid + 0.0
        rows["name"], rows["color"] = shape.names, 255
        if shape.colors is not None and settings.lit:
            rows["color"][:, :3] = encoded(shape.colors, linear=True)[:, :3]
        rows["box"] = shape.boxes(
            shape.mesh.box, *(_box(e.drawn.vertices) for e in chain if len(e.drawn))
        )
    return table


def _sectors(rows: np.ndarray, box: Floats, start: float, objects: Objects) -> np.ndarray:
    sectors, apart = np.full(len(rows), ALL_SECTORS, np.uint8), rows["row"] != MERGED
    sectors[apart] = objects.exposure.sectors(rows["row"][apart], rows["box"][apart], box, start)
    return sectors


def _box(points: Floats) -> Floats:
    return np.array([points.min(axis=0), points.max(axis=0)])


def _tile_boxes(contents: list[Floats], firsts: Ints, children: Ints, settings: Settings) -> Any:
    """Round each tile and all below it, with room for rounding."""
    boxes = np.zeros((len(contents), 2, 3))
    for at in reversed(range(len(boxes))):
        points = np.r_[contents[at], boxes[firsts[at] :][: children[at]]].reshape(-1, 3)
        boxes[at] = _box(points) if len(points) else 0
    margin = settings.tolerance / 4 + 1e-6 * np.abs(boxes)
    return (boxes + margin * [[-1], [1]]).astype(np.float32)


def _page(atlas: Atlas) -> Page:
    return Page.of(atlas.color, atlas.emission if atlas.emission.size else None)
