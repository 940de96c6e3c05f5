"""A level as the rest of trompe sees it: shared meshes and their placements."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain, compress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.level import extent
from trompe.level.looks import Looks

Up = Literal["y", "z"]
TRIANGLES_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: NDArray[np.float64]
    """(V, 3), all finite, each used by a triangle."""
    triangles: NDArray[np.uint32]
    """(T, 3), at least one."""
    looks: Looks | None = None
    """Only from `read_level(..., looks=True)`."""
    cutouts: tuple[str, ...] = ()
    """The names of its materials that let the sky through."""


@dataclass(frozen=True, eq=False)
class Level:
    """Everything is in the file's own right-handed frame."""

    source: str
    """The file, or the NodePath's name, for messages."""
    up: Up
    meshes: list[Mesh]
    mesh_of: NDArray[np.intp]
    """(N,) the mesh of each placement."""
    matrices: NDArray[np.float64]
    """(N, 4, 4) from mesh to level, acting on column vectors. One axis may be scaled to zero."""
    names: list[tuple[str, ...]]
    """(N,) the names of each placement's node and its ancestors, outermost first."""
    left_out: tuple[str, ...] = ()
    """The names of nodes that are drawn, but whose triangles only the GPU knows."""

    @property
    def triangle_count(self) -> int:
        """Of all placements together."""
        sizes = np.array([len(mesh.triangles) for mesh in self.meshes], np.int64)
        return int(sizes[self.mesh_of].sum())

    @cached_property
    def warnings(self) -> list[str]:
        """One line for each thing that may spoil a bake."""
        from trompe.level.doubts import doubts  # It imports this module.

        return doubts(self)

    def bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The lowest and highest coordinates of any placed vertex."""
        return self._box[0].copy(), self._box[1].copy()

    def nearest_name(self, placement: int) -> str:
        """Its node's name, or else that of its nearest ancestor that has one."""
        return next(filter(None, reversed(self.names[placement])), "")

    def fingerprint(self) -> str:
        """16 hex digits that change when a triangle or placement does, and not otherwise."""
        shapes = [_shape_digest(mesh) for mesh in self.meshes]
        digest = hashlib.sha256(b"".join(shapes[mesh] for mesh in self.mesh_of.tolist()))
        digest.update(_steady(self.matrices))
        return digest.hexdigest()[:16]

    def select(self, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> "Level":
        """Placements under a node in `include` (all, if it is empty) and under none in `exclude`.

        Each pattern is a node's exact name or, if no node has that name, a glob.
        """
        wanted, unwanted = self._matching(include), self._matching(exclude)
        if not wanted and not unwanted:
            return self
        keep = np.array(
            [
                not (wanted and wanted.isdisjoint(trail)) and unwanted.isdisjoint(trail)
                for trail in self.names
            ]
        )
        if not keep.any():
            raise TrompeError(f"{self.source}: nothing is left after the excluded nodes are gone")
        return self.subset(keep)

    def subset(self, keep: NDArray[np.bool_]) -> "Level":
        """The placements marked in `keep` (N,), with only the meshes that they use."""
        used, mesh_of = np.unique(self.mesh_of[keep], return_inverse=True)
        return replace(
            self,
            meshes=[self.meshes[index] for index in used],
            mesh_of=mesh_of,
            matrices=self.matrices[keep],
            names=list(compress(self.names, keep.tolist())),
        )

    @cached_property
    def _box(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        vertices = [mesh.vertices for mesh in self.meshes]
        return extent.exact_box(vertices, self.mesh_of, self.matrices)

    def _matching(self, patterns: Iterable[str]) -> set[str]:
        patterns = [patterns] if isinstance(patterns, str) else list(patterns)
        known = set(chain.from_iterable(self.names)) if patterns else set()
        matching = set()
        for pattern in patterns:
            found = {pattern} & known or {name for name in known if fnmatchcase(name, pattern)}
            if not found:
                # difflib is slow, and a level may have a million names.
                close = get_close_matches(pattern, sorted(known)[:20_000], n=1)
                hint = f"did you mean {close[0]!r}?" if close else "`trompe inspect` lists names"
                raise TrompeError(f"{self.source}: no node matches {pattern!r}; {hint}")
            matching |= found
        return matching


def _shape_digest(mesh: Mesh) -> bytes:
    digest = hashlib.sha256()
    # Corners, not indices: reading the looks splits vertices along texture seams.
    for start in range(0, len(mesh.triangles), TRIANGLES_AT_ONCE):
        digest.update(_steady(mesh.vertices[mesh.triangles[start : start + TRIANGLES_AT_ONCE]]))
    return digest.digest()


def _steady(values: NDArray[np.float64]) -> bytes:
    """Rounded, because the last bit of a product differs between processors."""
    return (np.rint(values * 2.0**20) + 0.0).astype("<f8").tobytes()
