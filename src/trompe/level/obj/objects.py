"""An OBJ file as a `Level`: one placement for each object or group name."""

from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from trompe.level.assembly import Piece, join, place
from trompe.level.looks import Material
from trompe.level.model import Level, Mesh
from trompe.level.obj.materials import as_text, read_materials
from trompe.level.obj.polygons import triangulate
from trompe.level.obj.tables import Tables, read_tables
from trompe.level.obj.text import Indices
from trompe.level.sources import read_bytes

Label = TypeVar("Label", bound=Hashable)


def read_obj(path: Path, looks: bool) -> Level:
    tables = read_tables(read_bytes(path), looks)
    trails, trail_of = _in_force(_trails(tables), ("",), tables)
    used = [(line, as_text(name)) for line, name in tables.names[b"usemtl"]]
    material_names, material_of = _in_force(used, "", tables)
    known = read_materials(
        path, (name for _, name in tables.names[b"mtllib"]), looks and bool(used)
    )
    materials = [known.get(name) or Material(name) for name in material_names]

    triangles = triangulate(tables.vertices, tables.corners, tables.sizes)
    keys = trail_of * len(materials) + material_of
    keys = np.repeat(keys, tables.sizes - 2)
    order = np.argsort(keys, kind="stable")
    edges = [0, *(np.flatnonzero(np.diff(keys[order])) + 1).tolist(), len(order)]
    groups: dict[tuple[str, ...], list[tuple[Material, Indices]]] = {}
    for start, stop in pairwise(edges):
        trail, material = divmod(int(keys[order[start]]), len(materials))
        groups.setdefault(trails[trail], []).append((materials[material], order[start:stop]))

    meshes = [_mesh(tables, triangles, parts, looks) for parts in groups.values()]
    matrices = np.tile(np.eye(4), (len(meshes), 1, 1))
    return place("y", meshes, np.arange(len(meshes)), matrices, list(groups))


def _trails(tables: Tables) -> Iterable[tuple[int, tuple[str, ...]]]:
    """A group counts as a child of the object that it follows."""
    events = [(line, key, name) for key in (b"o", b"g") for line, name in tables.names[key]]
    owner = ""
    for line, keyword, name in sorted(events):
        owner, group = (as_text(name), "") if keyword == b"o" else (owner, as_text(name))
        yield line, tuple(dict.fromkeys(filter(None, (owner, group)))) or ("",)


def _in_force(
    changes: Iterable[tuple[int, Label]], initial: Label, tables: Tables
) -> tuple[list[Label], Indices]:
    """The distinct labels, and the one last set before each face."""
    numbers, lines, chosen = {initial: 0}, [0], [0]
    for line, label in changes:
        lines.append(line)
        chosen.append(numbers.setdefault(label, len(numbers)))
    return list(numbers), np.array(chosen)[np.searchsorted(lines, tables.face_lines) - 1]


def _mesh(
    tables: Tables, triangles: Indices, parts: list[tuple[Material, Indices]], looks: bool
) -> Mesh:
    if looks:
        pieces = [_dressed(tables, triangles[chosen], material) for material, chosen in parts]
    else:
        everything = np.concatenate([chosen for _, chosen in parts])
        pieces = [Piece(tables.vertices, tables.corners[triangles[everything]])]
    cutouts = [material.name for material, _ in parts if material.alpha_mode != "opaque"]
    return join(pieces, "a face", cutouts)


def _dressed(tables: Tables, triangles: Indices, material: Material) -> Piece:
    """OBJ indexes positions, uvs and normals apart: make a vertex for each combination."""
    corners = triangles.ravel()
    _, first, vertex_of = np.unique(tables.corners[corners], return_index=True, return_inverse=True)
    for rows, row_of in tables.extras.values():
        combined = vertex_of * len(rows) + row_of[corners]
        _, first, vertex_of = np.unique(combined, return_index=True, return_inverse=True)
    attributes = {
        name: rows[row_of[corners[first]]] for name, (rows, row_of) in tables.extras.items()
    }
    vertices = tables.vertices[tables.corners[corners[first]]]
    return Piece(vertices, vertex_of.reshape(-1, 3), material, attributes)
