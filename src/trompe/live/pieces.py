"""A part as the tree of tiles takes it: a small tree of pieces, each one LOD of some of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.assembly import runs
from trompe.horizon_file.data import BLENDED, NO_PAGE, ONE_SIDED, TILE_PAGE, HorizonData, Page
from trompe.live.cropping import cropped
from trompe.live.keys import label_in

Box = tuple[float, ...]
"""The lowest x, y and z and then the highest, with the origin added."""
Names = list[tuple[str, ...]]
Ints = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Meshes:
    data: HorizonData
    """Only its meshes, and how they are shaded, count."""
    shared_page: Page | None
    own_page: Page | None = None


class Instances(NamedTuple):
    meshes: Meshes
    origin: tuple[float, ...]
    names: Names
    mesh: NDArray[Any]
    matrix: NDArray[Any]
    name: NDArray[Any]
    color: NDArray[np.uint8]
    """A row for each, or none."""


class Piece(NamedTuple):
    instances: Callable[[], Instances]
    """Called only for a tile that is built."""
    triangles: int
    start: float
    """The distance from which it is good enough."""
    box: Box
    """Round it and all its children."""
    flags: int
    """As a tile's."""
    children: tuple["Piece", ...] = ()


Part = tuple[Piece, ...]
"""The roots of its trees. An empty part has none."""


class _Tree(NamedTuple):
    """What the pieces of one tree have in common."""

    part: int
    in_library: int
    blended: int


class Library(NamedTuple):
    """Meshes that many parts place, and that are not to be copied for each."""

    meshes: Meshes
    rows: Ints
    """For each mesh of the file that they came from, its index in `meshes`, or -1."""


def parts_in(data: HorizonData, library: Library | None = None) -> dict[str, Part]:
    """By their labels: the parts of a saved horizon, or the one that was just baked."""
    spans: dict[str, range] = {}
    for at, trail in enumerate(data.names):
        if label := label_in(trail):
            spans[label] = range(spans.get(label, [at])[0], at + 1)
    if not spans:
        return {}
    label_of = np.full(len(data.names), -1)
    for index, span in enumerate(spans.values()):
        label_of[span.start : span.stop] = index
    names = [(span.start, data.names[span.start : span.stop]) for span in spans.values()]
    in_library = library is not None and library.rows[data.instance_mesh] >= 0
    group_of = 2 * label_of[data.instance_name] + in_library
    boxes = placed_boxes(mesh_boxes(data)[data.instance_mesh], data.instance_matrix) + data.origin
    sizes = data.mesh_ranges[data.instance_mesh, 3]

    found: dict[int, dict[_Tree, Piece]] = {}
    for tile in reversed(range(len(data.tile_box))):
        below: defaultdict[_Tree, list[Piece]] = defaultdict(list)
        for child in data.children_of(tile):
            for tree, piece in found.pop(child).items():
                below[tree].append(piece)
        rows, flags = np.r_[data.instances_of(tile)], int(data.tile_flags[tile])
        groups = grouped(rows[(group_of[rows] >= 0) & (sizes[rows] > 0)], group_of)
        held = {_Tree(*divmod(group, 2), flags & BLENDED): own for group, own in groups.items()}
        found[tile] = {}
        for tree in sorted(held.keys() | below.keys()):
            own, children = held.get(tree, rows[:0]), tuple(below[tree])
            source = library if tree.in_library else None
            found[tile][tree] = Piece(
                cache(partial(_taken, data, tile, own, *names[tree.part], source)),
                int(sizes[own].sum()),
                float(data.tile_from[tile]) if children else 0.0,
                union([*(each.box for each in children), *box_round(boxes[own])]),
                tree.blended | flags & ONE_SIDED,
                children,
            )
    labels = list(spans)
    parts: dict[str, Part] = dict.fromkeys(labels, ())
    for trees in found.values():
        for tree, piece in trees.items():
            parts[labels[tree.part]] += (piece,)
    return parts


def _taken(
    data: HorizonData, tile: int, rows: Ints, first_name: int, names: Names, library: Library | None
) -> Instances:
    if library:
        meshes, mesh = library.meshes, library.rows[data.instance_mesh[rows]]
    else:
        used, mesh = np.unique(data.instance_mesh[rows], return_inverse=True)
        own, page = gathered(data, used), page_of(data, int(data.tile_page[tile]))
        if page and len(rows) < data.tile_instances[tile, 1]:
            page, uv = cropped(page, own.vertex_uv, TILE_PAGE)
            own = replace(own, vertex_uv=uv)
        meshes = Meshes(own, page_of(data, data.shared_page), page)
    return Instances(
        meshes,
        data.origin,
        names,
        mesh,
        data.instance_matrix[rows],
        data.instance_name[rows] - first_name,
        data.instance_color[rows] if len(data.instance_color) else data.instance_color,
    )


def gathered(data: HorizonData, meshes: NDArray[Any]) -> HorizonData:
    """A copy of these meshes alone, in this order."""
    first_vertex, vertices, first_triangle, triangles = data.mesh_ranges[meshes].T
    rows = runs(first_vertex, vertices)
    starts = [counts.cumsum() - counts for counts in (vertices, triangles)]
    return HorizonData(
        distance=data.distance,
        error=data.error,
        reached_error=data.reached_error,
        lit=data.lit,
        linear=data.linear,
        emission_scale=data.emission_scale,
        triangles=data.triangles.take(runs(first_triangle, triangles), 0),
        mesh_ranges=np.stack([starts[0], vertices, starts[1], triangles], 1).astype(np.uint32),
        **{
            name: column.take(rows, 0)
            for name, column in vars(data).items()
            if name.startswith(("vertices", "vertex_")) and len(column)
        },
    )


def page_of(data: HorizonData, index: int) -> Page | None:
    return None if index == NO_PAGE else data.pages[index]


def grouped(rows: Ints, group_of: NDArray[Any]) -> dict[int, Ints]:
    rows = rows[group_of[rows].argsort(kind="stable")]
    groups, starts = np.unique(group_of[rows], return_index=True)
    return dict(zip(groups.tolist(), np.split(rows, starts)[1:], strict=True))


def over_meshes(data: HorizonData, reduce: np.ufunc, column: NDArray[Any]) -> NDArray[Any]:
    """A column of the vertices, reduced for each mesh. An empty mesh or column gives zero."""
    first, count = data.mesh_ranges[:, :2].astype(np.intp).T
    reduced = np.zeros((len(first), *column.shape[1:]), column.dtype)
    if len(column) and (filled := count > 0).any():
        starts = (count.cumsum() - count)[filled]
        reduced[filled] = reduce.reduceat(column.take(runs(first, count), 0), starts)
    return reduced


def mesh_boxes(data: HorizonData) -> NDArray[np.float32]:
    """(meshes, 2, 3)"""
    return np.stack([over_meshes(data, end, data.vertices) for end in (np.minimum, np.maximum)], 1)


def placed_boxes(boxes: NDArray[Any], matrices: NDArray[Any]) -> NDArray[np.float64]:
    """(N, 2, 3) round boxes of that shape, each under its (3, 4) matrix."""
    axes, (low, high) = matrices[:, :, :3].astype(float), boxes.swapaxes(0, 1)
    middles = np.einsum("nij,nj->ni", axes, (low + high) / 2) + matrices[:, :, 3]
    halves = np.einsum("nij,nj->ni", np.abs(axes), (high - low) / 2)
    return np.stack([middles - halves, middles + halves], 1)


def box_round(boxes: NDArray[Any]) -> list[Box]:
    """One box round these (N, 2, 3), or none if there are none."""
    if not len(boxes):
        return []
    return [(*boxes[:, 0].min(axis=0).tolist(), *boxes[:, 1].max(axis=0).tolist())]


def union(boxes: Iterable[Box]) -> Box:
    ends = list(zip(*boxes, strict=True))
    return (*map(min, ends[:3]), *map(max, ends[3:]))


def middle_of(box: Box, distance: float) -> tuple[float, float, float]:
    """A round number near it, so that neighbours with different origins round alike and meet."""
    unit = 2.0 ** math.ceil(math.log2(distance))
    x, y, z = (round((box[axis] + box[axis + 3]) / 2 / unit) * unit for axis in range(3))
    return x, y, z
