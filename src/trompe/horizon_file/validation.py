"""Checks on a loaded horizon, so that damage shows at load and not in the middle of a game."""

import numpy as np

from trompe.horizon_file.assembly import runs, triangle_counts
from trompe.horizon_file.data import NO_PAGE, HorizonData, Kit

LARGEST = 1e18
"""Of a length, so that its square fits single precision."""
MOST_BYTES = 1 << 31
"""In one array once it is inflated. Engines index with 32-bit integers."""
LARGEST_PAGE = 4096
"""Texels along a side. Every phone that runs WebGL 2 or Vulkan takes this."""
FULLEST_TILE = 1 << 25
"""Triangles, or vertices. A few instances could otherwise ask for any amount of memory."""


def validate(data: HorizonData) -> None:
    """Raise ValueError, with the cause, for any number or index that is out of range."""
    _require(data.up in ("y", "z"), "unknown up axis")
    _require(1 / LARGEST < data.distance < LARGEST, "bad distance")
    _require(0 < data.error < LARGEST and 0 <= data.reached_error < LARGEST, "bad error")
    _require(0 <= data.emission_scale < LARGEST, "bad emission scale")
    _require(0 <= data.roughness <= 1 and 0 <= data.metallic <= 1, "bad roughness or metallic")
    places = [data.vertices, data.instance_matrix, data.vertex_uv, data.vertex_normal]
    _require(all(map(_bounded, places)) and _bounded(data.origin), "a position is out of range")
    _check_meshes(data)
    _check_instances(data)
    _check_tiles(data)
    sides = [side for page in data.pages for side in (page.width, page.height)]
    _require(all(0 < side <= LARGEST_PAGE for side in sides), "a page has a bad size")
    pages = np.append(data.tile_page, data.shared_page)
    _require(np.all((pages >= NO_PAGE) & (pages < len(data.pages))), "a bad page index")
    if data.kit:
        _check_kit(data.kit, len(data.mesh_ranges))


def _check_meshes(data: HorizonData) -> None:
    first_vertex, vertices, first_triangle, triangles = data.mesh_ranges.astype(np.intp).T
    _require(
        np.all(first_vertex + vertices <= len(data.vertices))
        and np.all(first_triangle + triangles <= len(data.triangles))
        and vertices.sum() <= len(data.vertices)
        and triangles.sum() <= len(data.triangles),
        "a mesh lies outside the mesh data",
    )
    most = _most(data.triangles.ravel(), 3 * first_triangle, 3 * triangles)
    _require(np.all((most < vertices) | (triangles == 0)), "a bad vertex index")
    lengths = {len(rows) for name, rows in vars(data).items() if name.startswith("vertex_")}
    _require(lengths <= {0, len(data.vertices)}, "vertex arrays differ in length")


def _check_instances(data: HorizonData) -> None:
    count = len(data.instance_mesh)
    _require(
        len(data.instance_matrix) == len(data.instance_name) == count
        and {len(data.instance_color), len(data.instance_sectors)} <= {0, count},
        "instance arrays differ in length",
    )
    _require(np.all(data.instance_mesh < len(data.mesh_ranges)), "a bad mesh index")
    last_names = data.instance_name.astype(float)
    if len(offsets := data.vertex_name):
        _require(np.all((offsets >= 0) & (offsets == np.floor(offsets))), "a bad name index")
        last_names += _most(offsets, *data.mesh_ranges[:, :2].astype(np.intp).T)[data.instance_mesh]
    _require(np.all(last_names < len(data.names)), "a bad name index")


def _check_tiles(data: HorizonData) -> None:
    lengths = {len(rows) for name, rows in vars(data).items() if name.startswith("tile_")}
    _require(len(lengths) == 1, "tile arrays differ in length")
    boxes, tiles = data.tile_box, len(data.tile_box)
    _require(_bounded(boxes) and np.all(boxes[:, 0] <= boxes[:, 1]), "a bad box")
    _require(_bounded(data.tile_from) and np.all(data.tile_from >= 0), "a bad LOD distance")
    first, count = data.tile_instances.astype(np.intp).T
    _require(np.all(first + count <= len(data.instance_mesh)), "a bad instance index")
    before = np.r_[0, data.mesh_ranges[data.instance_mesh, 1].astype(np.intp).cumsum()]
    sizes = np.maximum(triangle_counts(data), before[first + count] - before[first])
    _require(np.all(sizes <= FULLEST_TILE), "a tile is too large")
    first, count = data.tile_children.astype(np.intp).T
    _require(
        count.sum() <= tiles
        and np.all((first > np.arange(tiles)) | (count == 0))
        and np.array_equal(np.sort(runs(first, count)), np.arange(tiles - count.sum(), tiles)),
        "the tiles are not a tree",
    )


def _check_kit(kit: Kit, meshes: int) -> None:
    for lods, distances in kit.shapes:
        _require(0 < len(lods) == len(distances) and _bounded(distances), "a bad kit shape")
        _require(max(lods) < meshes, "a bad mesh index")
    for shape, matrix in (piece for pieces in kit.models.values() for piece in pieces):
        _require(shape < len(kit.shapes) and len(matrix) == 12 and _bounded(matrix), "a bad model")


def _most(values: np.ndarray, first: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The largest of each run of `values`, or zero of an empty one."""
    ends = np.c_[first, first + count].ravel()
    return np.maximum.reduceat(np.append(values, values.dtype.type(0)), ends)[::2] * (count > 0)


def _bounded(numbers: np.typing.ArrayLike) -> bool:
    return bool(np.all(np.abs(numbers) < LARGEST))


def _require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
