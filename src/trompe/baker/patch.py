"""A mesh on its way down, with the evidence of where it has been."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trompe.baker.arrays import Floats, Ints, Mask, boxes_of, members, starts_of


@dataclass(frozen=True, eq=False)
class Patch:
    """Vertices never move or change their numbers; triangles are rewired or dropped."""

    vertices: Floats
    """(V, 3)"""
    triangles: Ints
    """(T, 3)"""
    labels: Ints
    """(T,) the caller's own; each stays with its triangle."""
    witnesses: Floats
    """(W, 3) points of the original surface that the triangles must stay near."""
    witness_of: Ints
    """(W,) the triangle that answers for each."""
    rim_error: Floats
    """(V,) how far the open or knife-sharp edges at each vertex have moved so far."""
    on_seam: Mask
    """(V,) where another mesh meets this one, so that it may hardly move."""

    @staticmethod
    def of(vertices: Floats, triangles: Ints, labels: Ints) -> "Patch":
        return Patch(
            vertices.astype(np.float32),
            triangles.astype(np.intp),
            labels,
            np.empty((0, 3), np.float32),
            np.empty(0, np.intp),
            np.zeros(len(vertices), np.float32),
            np.zeros(len(vertices), bool),
        )

    def keeping(self, kept: Mask) -> "Patch":
        """Only these triangles, and their witnesses."""
        heard = kept[self.witness_of]
        return replace(
            self,
            triangles=self.triangles[kept],
            labels=self.labels[kept],
            witnesses=self.witnesses[heard],
            witness_of=(kept.cumsum() - 1)[self.witness_of[heard]],
        )

    def boxes(self, groups: Ints, size: int) -> Floats:
        """(size, 2, 3) round each group of triangles."""
        a, b, c = (self.vertices.take(corner, 0) for corner in self.triangles.T)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        return boxes_of(groups, low, high, size)

    def areas(self) -> Floats:
        a, b, c = (self.vertices.take(corner, 0) for corner in self.triangles.T)
        areas: Floats = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        return areas

    def split(self, groups: Ints, size: int) -> Iterator[tuple["Patch", Ints]]:
        """A compact patch for each group of triangles, and the numbers its vertices have here."""
        place = np.empty(len(groups), np.intp)
        heard_by = members(groups[self.witness_of], size)
        for faces, heard in zip(members(groups, size), heard_by, strict=True):
            place[faces] = np.arange(len(faces))
            used, triangles = np.unique(self.triangles[faces], return_inverse=True)
            part = Patch(
                self.vertices[used],
                triangles.reshape(-1, 3),
                self.labels[faces],
                self.witnesses[heard],
                place[self.witness_of[heard]],
                self.rim_error[used],
                self.on_seam[used],
            )
            yield part, used

    def rejoined(self, parts: Sequence["Patch"], numbers: Sequence[Ints]) -> "Patch":
        """The reverse of `split`, after work on the parts."""
        rim_error = self.rim_error.copy()
        for part, used in zip(parts, numbers, strict=True):
            rim_error[used] = np.maximum(rim_error[used], part.rim_error)
        starts = starts_of(np.array([len(part.triangles) for part in parts]))
        return Patch(
            self.vertices,
            np.concatenate([used[p.triangles] for p, used in zip(parts, numbers, strict=True)]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.witnesses for part in parts]),
            np.concatenate([p.witness_of + at for p, at in zip(parts, starts, strict=True)]),
            rim_error,
            self.on_seam,
        )
