"""A level in the scene graph as a well-made game holds it: a few batches for each grid cell."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from panda3d import core as p3d

from trompe.horizon_file.data import to_z_up
from trompe.level import Billboard, Level, Material, Materials, Mesh, Section, Texture, opacity_of
from trompe.level.materials import to_linear, to_srgb
from trompe.studio.materials import BatchKey, Lighting, Shading, key_of, state_of
from trompe.studio.window import Node

__all__ = ["Lighting", "build_scenery", "origin_of", "placements_of", "to_z_up", "triangles_of"]

MOST_CELLS_ACROSS = 96
UNCOLOURED = (0.8, 0.78, 0.74, 1.0)
"""Plain white would be lost against the sky."""
PLAIN = Material(double_sided=True)
"""For a mesh that was made in code and has no material."""
Floats = NDArray[np.float64]
Cell = tuple[int, int]


class _Shape(NamedTuple):
    """Triangles of one batch key, and a row for each of their vertices in each named column."""

    triangles: NDArray[np.uint32]
    columns: dict[str, NDArray[Any]]

    def only(self, chosen: NDArray[Any]) -> "_Shape":
        used, corners = np.unique(self.triangles[chosen], return_inverse=True)
        columns = {name: rows[used] for name, rows in self.columns.items()}
        return _Shape(corners.reshape(-1, 3).astype(np.uint32), columns)


class _Copies(NamedTuple):
    matrices: Floats
    """(N, 3, 4)"""
    colors: NDArray[np.float32] | None
    """(N, 4) linear, or None if all are white."""

    def only(self, chosen: Any) -> "_Copies":
        return _Copies(self.matrices[chosen], None if self.colors is None else self.colors[chosen])


Batches = dict[BatchKey, list[tuple[_Shape, _Copies]]]


def origin_of(level: Level) -> Floats:
    """A Z-up point that keeps single precision steady if the scenery is built relative to it.

    It is zero for most levels. A `Horizon` lines up with the scenery at `set_pos(*-origin)`.
    """
    low, high = level.bounds()
    centre = to_z_up(level.up) @ (low + high) / 2
    far_out = np.abs(centre).max() > 2 * (high - low).max()
    return centre.astype(np.float32).astype(np.float64) if far_out else np.zeros(3)


def placements_of(level: Level, origin: ArrayLike) -> Iterator[tuple[Mesh, Floats]]:
    """Each mesh, with its (N, 3, 4) matrices to Z-up coordinates relative to `origin`."""
    return ((mesh, copies.matrices) for mesh, copies in _copies_of(level, origin))


def build_scenery(
    level: Level,
    cell: float,
    *,
    origin: ArrayLike = (0, 0, 0),
    lighting: Shading = None,
    batch_triangles: float = 0,
) -> Node:
    """One GeomNode for each `cell` square; half the far plane culls well.

    Sides, cut-outs and blending are the level's. Without `lighting` every surface is black.
    The squares are doubled until splitting costs at most a draw call for each `batch_triangles`.
    """
    low, high = level.bounds()
    cell = max(cell, float((high - low).max()) / MOST_CELLS_ACROSS)
    root = p3d.NodePath("scenery")
    if isinstance(lighting, Lighting):
        lighting.shine_on(root)
    tiled = _tiled_images(level)
    state = cache(lambda key: state_of(key, lighting, key.image in tiled))

    def node_of(name: str, contents: Batches) -> p3d.GeomNode:
        node = p3d.GeomNode(name)
        node.set_bounds_type(p3d.BoundingVolume.BT_box)
        for key, shapes in contents.items():
            node.add_geom(_batch(shapes), state(key))
        return node

    cells: dict[Cell, Batches] = defaultdict(lambda: defaultdict(list))
    for kind in np.unique(level.billboards).tolist():
        for mesh, copies in _copies_of(level.subset(level.billboards == kind), origin):
            shapes = list(_shapes(mesh, lighting, tinted=copies.colors is not None))
            if kind != Billboard.NONE:
                for at, matrix in enumerate(copies.matrices):
                    centred = copies.only([at])._replace(matrices=matrix[None] * (1, 1, 1, 0))
                    own: Batches = defaultdict(list)
                    for key, shape in shapes:
                        own[key].append((shape, centred))
                    _hang_billboard(root, node_of("billboard", own), matrix[:, 3], kind)
                continue
            for key, shape in shapes:
                for place, part, placed in _by_cell(shape, copies, cell):
                    cells[place][key].append((part, placed))
    for place, contents in _merged(cells, batch_triangles).items():
        root.attach_new_node(node_of(f"cell {place}", contents))
    return root


def _merged(cells: dict[Cell, Batches], batch_triangles: float) -> dict[Cell, Batches]:
    batches = [batch for contents in cells.values() for batch in contents.items()]
    keys = len({key for key, _ in batches})
    triangles = sum(len(s.triangles) * len(c.matrices) for _, parts in batches for s, c in parts)
    while (sum(map(len, cells.values())) - keys) * batch_triangles > triangles:
        left, bottom = map(min, zip(*cells, strict=True))
        larger: dict[Cell, Batches] = defaultdict(lambda: defaultdict(list))
        for (x, y), contents in cells.items():
            for key, parts in contents.items():
                larger[(x - left) // 2, (y - bottom) // 2][key] += parts
        cells = larger
    return cells


def _hang_billboard(root: Node, node: p3d.GeomNode, position: Floats, kind: int) -> None:
    pivot = root.attach_new_node("pivot")
    pivot.set_pos(*position)
    (pivot.set_billboard_axis if kind == Billboard.AXIS else pivot.set_billboard_point_eye)()
    pivot.attach_new_node(node)


def triangles_of(cell: p3d.GeomNode) -> NDArray[np.float32]:
    """(T, 3, 3) the corners in one of the scenery's cells."""
    corners = []
    for geom in cell.get_geoms():
        points = np.frombuffer(geom.get_vertex_data().get_array(0).get_handle().get_data(), "f4")
        indices = np.frombuffer(geom.get_primitive(0).get_vertices().get_handle().get_data(), "u4")
        corners.append(points.reshape(-1, 3).take(indices, 0).reshape(-1, 3, 3))
    return np.concatenate(corners)


def _copies_of(level: Level, origin: ArrayLike) -> Iterator[tuple[Mesh, _Copies]]:
    matrices = to_z_up(level.up) @ level.matrices[:, :3]
    matrices[:, :, 3] -= np.asarray(origin, np.float64)
    for index, group in _groups(level.mesh_of[:, None]):
        tinted = level.colors is not None and (level.colors[group] != 1).any()
        yield (
            level.meshes[index[0]],
            _Copies(matrices, level.colors if tinted else None).only(group),
        )


def _tiled_images(level: Level) -> set[Texture | None]:
    """Those that repeat over some surface, and so are no atlas."""
    return {
        section.material.image
        for mesh in level.meshes
        if mesh.materials and (uvs := mesh.materials.uvs) is not None
        for section in mesh.sections
        if np.abs(uvs[mesh.triangles[section.start : section.stop]]).max(initial=0) > 2
    }


def _groups(keys: NDArray[Any]) -> Iterator[tuple[list[int], NDArray[np.intp]]]:
    """Each distinct row of `keys`, and where it stands."""
    order = np.lexsort(keys.T)
    cuts = np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1
    for group in np.split(order, cuts):
        yield keys[group[0]].tolist(), group


def _shapes(mesh: Mesh, shading: Shading, *, tinted: bool) -> Iterator[tuple[BatchKey, _Shape]]:
    """One for each section, except that black, solid ones of one key are welded together."""
    materials = mesh.materials or Materials((Section(0, len(mesh.triangles), PLAIN),))
    optional = {"texcoord": materials.uvs, "emission_uv": materials.emission_uvs}
    maps = {name: rows for name, rows in optional.items() if rows is not None}
    count = len(mesh.vertices)
    black: dict[BatchKey, list[NDArray[np.uint32]]] = defaultdict(list)
    for section in materials.sections:
        opacity, color = opacity_of(mesh, section), section.material.color
        key = key_of(section.material, opacity, set(maps), shading)
        if shading is None and key.solid:
            black[key].append(mesh.triangles[section.start : section.stop])
            continue
        columns: dict[str, NDArray[Any]] = {"vertex": mesh.vertices}
        if shading is not None:
            given = materials.normals
            columns["normal"] = np.zeros((count, 3), "f4") if given is None else given
        white = key.image is None and materials.colors is None and min(color) == 1 and not tinted
        if white and isinstance(shading, Lighting):
            color = tuple(to_linear(UNCOLOURED))
        columns["color"] = (
            np.ones((count, 4), "f4") if materials.colors is None else materials.colors
        )
        for name, image in (("texcoord", key.image), ("emission_uv", key.emission_image)):
            if image:
                columns[name] = maps[name]
        shape = _Shape(mesh.triangles, columns)
        if len(materials.sections) > 1:
            shape = shape.only(np.arange(section.start, section.stop))
        colors = shape.columns["color"] * np.array(color, "f4")
        if not key.solid:  # Otherwise its alpha is free for a game's shader, as in the demo.
            colors[:, 3] = opacity.scale * (colors[:, 3] if key.image_alpha else 1)
        shape.columns["color"] = _bytes(to_srgb(colors))
        if len(shape.triangles):
            yield key, shape
    for key, parts in black.items():
        welded = _welded(mesh.vertices, np.concatenate(parts))
        whole = len(parts) == len(materials.sections)
        yield key, welded if whole else welded.only(np.arange(len(welded.triangles)))


def _welded(vertices: Floats, triangles: NDArray[np.uint32]) -> _Shape:
    rows = np.ascontiguousarray(vertices).view("V24").ravel()
    _, first, merged = np.unique(rows, return_index=True, return_inverse=True)
    return _Shape(merged.astype(np.uint32)[triangles], {"vertex": vertices[first]})


def _bytes(colors: NDArray[Any]) -> NDArray[np.uint8]:
    scaled: NDArray[np.uint8] = (255 * np.nan_to_num(colors).clip(0, 1) + 0.5).astype(np.uint8)
    return scaled


def _by_cell(shape: _Shape, copies: _Copies, cell: float) -> Iterator[tuple[Cell, _Shape, _Copies]]:
    """A small placement goes whole to the cell of its centre. A large one is dealt out."""
    points, matrices = shape.columns["vertex"], copies.matrices
    low, high = points.min(axis=0), points.max(axis=0)
    turns, shifts = matrices[:, :2, :3], matrices[:, :2, 3]
    small = (np.abs(turns) @ (high - low)).max(axis=1) <= cell / 2
    if small.any():
        centres, placed = (turns @ (low + high) / 2 + shifts)[small], copies.only(small)
        for (x, y), group in _groups((centres // cell).astype(np.int64)):
            yield (x, y), shape, placed.only(group)
    if not small.all():
        middles = sum(points[corner] for corner in shape.triangles.T) / 3
        for at in np.flatnonzero(~small):
            centres = middles @ turns[at].T + shifts[at]
            for (x, y), group in _groups((centres // cell).astype(np.int64)):
                yield (x, y), shape.only(group), copies.only([at])


def _batch(contents: list[tuple[_Shape, _Copies]]) -> p3d.Geom:
    columns: dict[str, list[NDArray[Any]]] = defaultdict(list)
    indices, count = [], 0
    for shape, (matrices, tints) in contents:
        size, turns = len(shape.columns["vertex"]), matrices[:, :, :3].transpose(0, 2, 1)
        # Row by row, the cofactors, which turn normals even where an axis is scaled to zero.
        one, other = turns[:, [1, 2, 0]], turns[:, [2, 0, 1]]
        cofactors = one[..., [1, 2, 0]] * other[..., [2, 0, 1]]
        cofactors -= one[..., [2, 0, 1]] * other[..., [1, 2, 0]]
        for name, rows in shape.columns.items():
            if name == "vertex":
                placed = (rows @ turns + matrices[:, None, :, 3]).astype(np.float32)
            elif name == "normal":
                placed = _packed(rows, cofactors)
            elif name == "color" and tints is not None:
                placed = _bytes(to_srgb(to_linear(rows / 255) * tints[:, None]))
            else:
                placed = np.tile(rows, (len(matrices), 1))
            columns[name].append(placed.ravel())
        corners = (
            shape.triangles + (count + size * np.arange(len(matrices), dtype="u4"))[:, None, None]
        )
        mirrored = (turns[:, 0] * cofactors[:, 0]).sum(axis=1) < 0
        corners[mirrored] = corners[mirrored, :, ::-1]
        indices.append(corners.ravel())
        count += size * len(matrices)

    data = p3d.GeomVertexData("cell", _layout(*columns), p3d.Geom.UH_static)
    for array, parts in enumerate(columns.values()):
        data.modify_array_handle(array).copy_data_from(np.concatenate(parts))
    triangles = p3d.GeomTriangles(p3d.Geom.UH_static)
    triangles.set_index_type(p3d.Geom.NT_uint32)
    numbers = triangles.modify_vertices()
    numbers.modify_handle().copy_data_from(np.concatenate(indices))
    # Told the range, the engine does not read every index to find it.
    triangles.set_minmax(0, count - 1, numbers, numbers)
    geom = p3d.Geom(data)
    geom.set_bounds_type(p3d.BoundingVolume.BT_box)
    geom.add_primitive(triangles)
    return geom


def _packed(normals: NDArray[np.float32], cofactors: Floats) -> NDArray[np.int8]:
    """(N, V, 4), a byte for each axis and one spare."""
    turns = np.zeros((len(cofactors), 3, 4), np.float32)
    turns[..., :3] = cofactors / (np.abs(cofactors).max(axis=(1, 2), keepdims=True) + 1e-300)
    turned = np.nan_to_num(normals) @ turns
    lengths = np.sqrt(np.einsum("nvi,nvi->nv", turned, turned))
    turned *= (127 / (lengths + 1e-12))[..., None]
    packed: NDArray[np.int8] = turned.astype(np.int8)
    return packed


@cache
def _layout(*names: str) -> p3d.GeomVertexFormat:
    kinds: dict[str, tuple[int, Any, Any]] = {
        "vertex": (3, p3d.Geom.NT_float32, p3d.Geom.C_point),
        "normal": (3, p3d.Geom.NT_int8, p3d.Geom.C_normal),
        "color": (4, p3d.Geom.NT_uint8, p3d.Geom.C_color),
        "texcoord": (2, p3d.Geom.NT_float32, p3d.Geom.C_texcoord),
        "emission_uv": (2, p3d.Geom.NT_float32, p3d.Geom.C_other),
    }
    layout = p3d.GeomVertexFormat()
    for name in names:
        array = p3d.GeomVertexArrayFormat(name, *kinds[name])
        array.set_stride(max(array.get_stride(), 4))
        layout.add_array(array)
    return p3d.GeomVertexFormat.register_format(layout)
