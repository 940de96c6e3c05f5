"""Where every reader's raw arrays become a checked `Mesh` and `Level`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.level import limits
from trompe.level.limits import Unreadable, within
from trompe.level.looks import Looks, Material, Part
from trompe.level.model import Level, Mesh, Up

LARGEST_COORDINATE = 1e30
BLANKS = {"uvs": (0, 0), "colors": (1, 1, 1, 1), "normals": (0, 0, 0)}


@dataclass(frozen=True)
class Piece:
    """Triangles of one material, over vertices that other pieces may use too."""

    vertices: NDArray[Any]
    triangles: NDArray[Any]
    material: Material | None = None
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Any of `BLANKS`, a row for each vertex."""


def renumber(
    indices: NDArray[Any], available: int, label: str
) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The distinct indices in order, and where each of `indices` stands among them."""
    lowest, highest = int(indices.min()), int(indices.max())
    if lowest < 0 or highest >= available:
        bad = lowest if lowest < 0 else highest
        raise Unreadable(f"{label} has a bad index: vertex {bad:,} of {available:,}")
    span = highest - lowest + 1
    if span > 8 * indices.size:
        used, places = np.unique(indices, return_inverse=True)
        return used.astype(np.intp), places.reshape(indices.shape).astype(np.uint32)
    shifted = indices - lowest
    present = np.zeros(span, bool)
    present[shifted] = True
    return np.flatnonzero(present) + lowest, np.cumsum(present, dtype=np.uint32)[shifted] - 1


def join(pieces: Sequence[Piece], label: str, cutouts: Sequence[str] = ()) -> Mesh:
    """One mesh from pieces that each have a triangle. `label` names it in messages."""
    kept, vertices, triangles, offset = [], [], [], 0
    for piece in pieces:
        used, places = renumber(piece.triangles, len(piece.vertices), label)
        kept.append(used)
        vertices.append(piece.vertices[used])
        triangles.append(places + np.uint32(offset))
        offset += len(used)
    positions = np.concatenate(vertices, dtype=np.float64)
    if not _sane(positions):
        raise Unreadable(f"{label} has a vertex that is NaN or infinite")
    return Mesh(positions, np.concatenate(triangles), _looks(pieces, kept), tuple(cutouts))


def place(
    up: Up,
    meshes: Sequence[Mesh],
    mesh_of: NDArray[np.intp],
    matrices: NDArray[np.float64],
    names: list[tuple[str, ...]],
) -> Level:
    if not len(mesh_of):
        raise Unreadable("has no triangles")
    if not _sane(matrices):
        trail = next(trail for trail, each in zip(names, matrices, strict=True) if not _sane(each))
        raise Unreadable(f"node {trail[-1]!r} has a transform that is NaN or infinite")
    level = Level("", up, list(meshes), mesh_of, matrices, names)
    within(level.triangle_count, limits.MAX_PLACED_TRIANGLES, "placed triangles")
    # Scaling to a point or a line is how some exporters hide a node.
    axes = matrices[:, :3, :3]
    has_area = np.cross(axes, np.roll(axes, 1, axis=2), axis=1).any(axis=(1, 2))
    if not has_area.any():
        raise Unreadable("has no triangles: every node is scaled to zero")
    return level.subset(has_area)


def _sane(values: NDArray[np.float64]) -> bool:
    return bool(values.min() > -LARGEST_COORDINATE and values.max() < LARGEST_COORDINATE)


def _looks(pieces: Sequence[Piece], kept: Sequence[NDArray[np.intp]]) -> Looks | None:
    parts, start = [], 0
    for piece in pieces:
        if piece.material is None:
            return None
        parts.append(Part(start, start + len(piece.triangles), piece.material))
        start = parts[-1].stop
    columns = {}
    for name, blank in BLANKS.items():
        if any(name in piece.attributes for piece in pieces):
            rows = [
                piece.attributes[name][used]
                if name in piece.attributes
                else np.tile(blank, (len(used), 1))
                for piece, used in zip(pieces, kept, strict=True)
            ]
            columns[name] = np.nan_to_num(
                np.concatenate(rows, dtype=np.float32), posinf=0, neginf=0
            )
    return Looks(tuple(parts), **columns)
