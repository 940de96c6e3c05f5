"""Replacing triangles with cores, as the tolerance rises."""

import numpy as np

from trompe.baker.arrays import (
    Floats,
    Ints,
    Mask,
    footprint,
    greatest,
    join,
    least,
    members,
    rank_within,
)
from trompe.baker.cores import Core, find_cores
from trompe.baker.patch import Patch
from trompe.baker.topology import shells_of

CORE_WORTHY = 150
"""Objects with fewer triangles have no detail for a core to swallow."""
FLUSH = 0.25
"""What is within this share of the tolerance of a core counts as lying on it."""
SWELLING = 0.45
"""A main core's walls may move out by this share of the tolerance, to reach ledges and eaves."""
LEAST_SWELLING_GAIN = 24
MOST_ALOFT = 64
"""Per object, which keeps the search linear."""


class Swallower:
    """For a patch whose labels are objects. `shown` is each object's cores, as they now stand."""

    def __init__(self, patch: Patch, boxes: Floats, finest: float, distance: float) -> None:
        parts = (part for part, _ in patch.split(patch.labels, len(boxes)))
        # A core may fill a courtyard. In an object within the far plane, nobody there sees that.
        self._cores = [
            find_cores(part.vertices, part.triangles, finest)
            if len(part.triangles) >= CORE_WORTHY and width <= distance
            else []
            for part, width in zip(parts, footprint(boxes), strict=True)
        ]
        self.shown = self._cores
        self._swollen_at = np.zeros(len(boxes))

    def swallow(self, patch: Patch, tolerance: float) -> Patch:
        if not any(self._cores):
            return patch
        # A core may shrink back once the tolerance alone covers all that it swallowed.
        self._swollen_at[self._swollen_at * (1 + 2**0.5 * SWELLING) <= tolerance] = 0
        count = len(self._cores)
        kept, kept_if_swollen = (
            _sticking_out(patch, self._as_shown(swollen_at, tolerance), tolerance)
            for swollen_at in (self._swollen_at, np.full(count, tolerance))
        )
        gains = np.bincount(patch.labels[kept & ~kept_if_swollen], minlength=count)
        swells = gains >= LEAST_SWELLING_GAIN
        self._swollen_at[swells] = tolerance
        self.shown = self._as_shown(self._swollen_at, tolerance)
        return patch.keeping(np.where(swells[patch.labels], kept_if_swollen, kept))

    def _as_shown(self, swollen_at: Floats, tolerance: float) -> list[list[Core]]:
        shown: list[list[Core]] = [[] for _ in self._cores]
        for own, needed, swelling in zip(self._cores, shown, SWELLING * swollen_at, strict=True):
            for core in own:
                if all(c.distance_to(core.corners()).max() > FLUSH * tolerance for c in needed):
                    needed.append(core)
            if needed:
                outward = swelling * np.array([[-1, -1, 0], [1, 1, 0]])
                needed[0] = Core(needed[0].axes, needed[0].box + outward)
        return shown


def _sticking_out(patch: Patch, cores: list[list[Core]], tolerance: float) -> Mask:
    """The triangles of whatever sticks out of the cores by more than the tolerance.

    Each such thing stays or goes whole, or a spire would lose its foot and float.
    """
    reach, gap = np.full((2, len(patch.triangles)), np.inf)
    heard_by = members(patch.labels[patch.witness_of], len(cores))
    for own, faces, heard in zip(cores, members(patch.labels, len(cores)), heard_by, strict=True):
        for core in own:
            corners = core.distance_to(patch.vertices[patch.triangles[faces]])
            gap[faces] = np.minimum(gap[faces], corners.min(axis=1))
            gaps = corners.max(axis=1)
            place = faces.searchsorted(patch.witness_of[heard])
            np.maximum.at(gaps, place, core.distance_to(patch.witnesses[heard]))
            reach[faces] = np.minimum(reach[faces], gaps)
    kept: Mask = reach > FLUSH * tolerance
    shell, shells = shells_of(patch.triangles[kept])
    stays = greatest(shell, reach[kept], shells, 0) > tolerance
    aloft = stays & (least(shell, gap[kept], shells, np.inf) > FLUSH * tolerance)
    kept[kept] = (stays | _holds_up(patch.keeping(kept), shell, aloft))[shell]
    return kept


def _holds_up(patch: Patch, shell: Ints, aloft: Mask) -> Mask:
    """Which shells touch one that is clear of the cores, as a roof does its chimney."""
    object_of = greatest(shell, patch.labels, len(aloft), 0)
    held = np.flatnonzero(aloft & (rank_within(object_of, ~aloft) < MOST_ALOFT))
    held = held[np.argsort(object_of[held], kind="stable")]
    counts = np.bincount(object_of[held], minlength=object_of.max(initial=0) + 1)
    holder, index = join(object_of, counts)
    boxes = patch.boxes(shell, len(aloft))
    one, other = boxes[holder], boxes[held[index]]
    touches = (np.maximum(one[:, 0], other[:, 0]) <= np.minimum(one[:, 1], other[:, 1])).all(axis=1)
    holds: Mask = np.bincount(holder[touches], minlength=len(aloft)) > 0
    return holds
