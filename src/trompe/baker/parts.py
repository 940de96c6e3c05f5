"""A level, sorted into objects and surfaces, Z-up and near the origin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trompe.baker.arrays import (
    Floats,
    Ints,
    footprint,
    index_of_least,
    least,
    members,
    renumber,
    starts_of,
)
from trompe.baker.patch import Patch
from trompe.baker.seams import on_seams
from trompe.baker.stacks import stacks_of
from trompe.baker.topology import edges_of, linked_sets, weld
from trompe.baker.vectors import cross, dot, length
from trompe.level import Level, Mesh
from trompe.silhouettes.data import to_z_up

WELD = 1 / 16
"""Of the finest tolerance."""
BLOCK_TRIANGLES = 12
MOST_UNSHARED = 2_000_000
"""Shared meshes that are better merged are, up to this many placed triangles."""
STRETCH_STEP = 0.6
"""Instances share a shape if their proportions agree within this many doublings."""
MOST_STRETCHES = 6
SURFACE_TRIANGLES = 1000
SHEET = 0.1
"""A body this many far planes across may be a part of the ground."""


class Placed(NamedTuple):
    """Placements of shapes. A shape is one object's mesh."""

    shape: Ints
    matrix: Floats
    """(N, 3, 4)"""
    scale: Floats
    """The most that the matrix stretches anything."""
    source: Ints
    """The level's placement that it is named after."""


@dataclass(frozen=True)
class Parts:
    shapes: Patch
    """Labelled by shape."""
    placed: Placed
    surfaces: Patch
    """Shells too wide to switch detail whole, such as terrain. Labelled by level placement."""


def sort_out(level: Level, origin: Floats, distance: float, tolerance: float) -> Parts:
    matrices = to_z_up(level.up) @ level.matrices[:, :3]
    matrices[:, :, 3] -= origin

    shapes: list[tuple[Floats, Ints]] = []
    placed: list[Placed] = []
    merged: list[tuple[Mesh, Ints]] = []
    allowance = MOST_UNSHARED
    for mesh, uses in zip(level.meshes, members(level.mesh_of, len(level.meshes)), strict=True):
        cost = len(mesh.triangles) * len(uses)
        if len(uses) == 1:
            merged.append((mesh, uses))
        elif cost <= allowance and _may_join_up(mesh, matrices[uses], distance):
            merged.append((mesh, uses))
            allowance -= cost
        else:
            for frame, alike in _frames(matrices[uses, :, :3]):
                middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
                linear = matrices[uses[alike], :, :3]
                rest = linear @ np.linalg.inv(frame)
                scale = np.linalg.norm(rest, 2, axis=(1, 2))
                stood = (mesh.vertices - middle) @ frame.T * scale.max()
                vertices, triangles, _ = weld(stood, mesh.triangles, WELD * tolerance)
                if len(triangles):
                    offset = matrices[uses[alike], :, 3] + linear @ middle
                    matrix = np.dstack([rest / scale.max(), offset])
                    shape = np.full(len(alike), len(shapes))
                    placed.append(Placed(shape, matrix, scale / scale.max(), uses[alike]))
                    shapes.append((vertices, triangles))

    world = _merge(merged, matrices, WELD * tolerance)
    objects, sources, surfaces = _objects_and_surfaces(world, distance, tolerance)
    count = len(sources)
    still = np.tile(np.eye(3, 4), (count, 1, 1))
    placed.append(Placed(len(shapes) + np.arange(count), still, np.ones(count), sources))
    all_shapes = _joined(
        [vertices for vertices, _ in shapes] + [objects.vertices],
        [triangles for _, triangles in shapes] + [objects.triangles],
        [np.full(len(t), index) for index, (_, t) in enumerate(shapes)]
        + [objects.labels + len(shapes)],
    )
    all_shapes.on_seam[len(all_shapes.vertices) - len(objects.vertices) :] = objects.on_seam
    return Parts(all_shapes, Placed(*map(np.concatenate, zip(*placed, strict=True))), surfaces)


def _may_join_up(mesh: Mesh, matrices: Floats, distance: float) -> bool:
    """Blocks and terrain tiles weld to their neighbours, and then simplify far better."""
    spans = np.abs(matrices[:, :2, :3]) @ np.ptp(mesh.vertices, axis=0)
    return len(mesh.triangles) <= BLOCK_TRIANGLES or bool(spans.max(axis=1).min() > distance / 2)


def _frames(linear: Floats) -> list[tuple[Floats, Ints]]:
    """For each set of instances that are stretched alike, a map that stands the mesh up so.

    Error is measured after stretching: a house made five times taller needs finer eaves.
    """
    stretch = np.linalg.norm(linear, axis=1)
    proportion = np.log2((stretch / stretch.max(axis=1, keepdims=True)).clip(1e-3))
    rising = linear[:, 2] / stretch.clip(1e-30)
    up_axis = int(np.abs(rising).sum(axis=0).argmax())
    upright = np.roll(np.eye(3), 2 - up_axis, axis=0) * np.copysign(1, rising[:, up_axis].sum())
    step = STRETCH_STEP
    while (kinds := renumber(*np.rint(proportion / step).astype(int).T))[1] > MOST_STRETCHES:
        step *= 1.5
    return [(upright * 2 ** proportion[alike].mean(axis=0), alike) for alike in members(*kinds)]


def _merge(merged: list[tuple[Mesh, Ints]], matrices: Floats, grid: float) -> Patch:
    vertices, triangles, labels = [np.empty((0, 3))], [np.empty((0, 3), int)], [np.empty(0, int)]
    for mesh, uses in merged:
        placed = mesh.vertices @ matrices[uses, :, :3].mT + matrices[uses, None, :, 3]
        offsets = len(mesh.vertices) * np.arange(len(uses))[:, None, None]
        vertices.append(placed.reshape(-1, 3).astype(np.float32))
        triangles.append((mesh.triangles + offsets).reshape(-1, 3))
        labels.append(uses.repeat(len(mesh.triangles)))
    soup = _joined(vertices, triangles, labels)
    if not merged:
        return soup
    welded, faces, kept = weld(soup.vertices, soup.triangles, grid)
    return Patch.of(welded, faces, soup.labels[kept])


def _objects_and_surfaces(
    world: Patch, distance: float, tolerance: float
) -> tuple[Patch, Ints, Patch]:
    """Also gives the level placement that each object has most of."""
    shell, shells = bodies_of(world)
    boxes = world.boxes(shell, shells)
    is_sheet = footprint(boxes) > SHEET * distance
    world = replace(world, on_seam=on_seams(world, shell, is_sheet, tolerance))
    wide = (footprint(boxes) > distance) & (np.bincount(shell) > SURFACE_TRIANGLES)
    objects = world.keeping(~wide[shell])
    stack, count = stacks_of(boxes[~wide], distance)
    object_of = stack[((~wide).cumsum() - 1)[shell[~wide[shell]]]]
    sources = main_label(object_of, count, objects)

    # Neighbours may share a corner, yet each must be free to lose it.
    corners, triangles = np.unique(
        object_of[:, None] << 32 | objects.triangles, return_inverse=True
    )
    used = corners & 0xFFFFFFFF
    objects = Patch.of(world.vertices[used], triangles.reshape(-1, 3), object_of)
    objects = replace(objects, on_seam=world.on_seam[used])
    return objects, sources, world.keeping(wide[shell])


def bodies_of(world: Patch) -> tuple[Ints, int]:
    """Like shells, but terraced houses come apart where their walls lie back to back."""
    edges, count = edges_of(world.triangles)
    slots = np.arange(edges.size)
    first = least(edges.ravel(), slots, count, edges.size)[edges.ravel()]
    one, other = slots[first != slots], first[first != slots]
    joined = np.ones(len(one), bool)
    asked = np.flatnonzero(
        (np.bincount(edges.ravel())[edges.ravel()[one]] == 2)
        & (world.labels[one // 3] != world.labels[other // 3])
    )
    start, end, mine, theirs = (
        world.vertices[world.triangles[slot[asked] // 3, (slot[asked] + turn) % 3]].T
        for slot, turn in ((one, 0), (one, 1), (one, 2), (other, 2))
    )
    normals = cross(end - start, mine - start), cross(end - start, theirs - start)
    joined[asked] = dot(*normals) < 0.999 * length(normals[0]) * length(normals[1])
    return linked_sets(one[joined] // 3, other[joined] // 3, len(world.triangles))


def main_label(groups: Ints, size: int, patch: Patch) -> Ints:
    """The label with the most area in each group of triangles."""
    pairs, pair = np.unique(groups << 32 | patch.labels, return_inverse=True)
    largest = index_of_least(pairs >> 32, -np.bincount(pair, patch.areas()).astype(float), size)
    labels: Ints = pairs[largest] & 0xFFFFFFFF
    return labels


def _joined(vertices: Sequence[Floats], triangles: Sequence[Ints], labels: Sequence[Ints]) -> Patch:
    starts = starts_of(np.array([len(part) for part in vertices]))
    return Patch.of(
        np.concatenate(vertices, dtype=np.float32),
        np.concatenate([part + start for part, start in zip(triangles, starts, strict=True)]),
        np.concatenate(labels),
    )
