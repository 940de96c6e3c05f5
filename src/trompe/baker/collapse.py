"""Edge collapse under a limit on distance, thousands of edges at a time.

A quadric sums distances to planes, so it lets a spire's tip slide down its own sides. Here a
collapse must pass two tests of real distance instead: no triangle or sharp rim sweeps farther than
the tolerance, and every witness (a vertex removed earlier) stays within it of the surface.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trompe.baker.arrays import (
    Floats,
    Ints,
    Mask,
    greatest,
    index_of_least,
    join,
    least,
    rank_within,
)
from trompe.baker.patch import Patch
from trompe.baker.topology import degenerate, first_twin
from trompe.baker.vectors import TINY, cross, distance_to_triangle, dot, length

WITNESSES_PER_TRIANGLE = 5
TARGETS_TRIED = 3
MOST_ROUNDS = 80
LARGEST_FAN = 48
"""Work grows as the square of a fan. A larger one waits for its neighbours to shrink it."""
RIM_SHARPNESS = 0.85
"""Length of the mean direction of the faces at an edge: 0 if flat, 0.71 if square, 1 if open."""
SHORT_EDGE_PREFERENCE = 0.02
LEAST_TURN_COSINE = 0.5
SLIVER = 1e-3
SEAM_TOLERANCE = 1 / 64


class Fans(NamedTuple):
    """The triangles round some vertices, fan after fan. Each is (hub, left, right)."""

    hubs: Ints
    sizes: Ints
    fan: Ints
    triangle: Ints
    corner: Ints
    left: Ints
    right: Ints


class Spokes(NamedTuple):
    """The edges out of each hub: the places that it could move to."""

    fan: Ints
    end: Ints
    is_rim: Mask


class Collapser:
    """Simplifies one patch by steps of rising tolerance."""

    def __init__(self, patch: Patch) -> None:
        self.patch = patch
        self._points = np.ascontiguousarray(patch.vertices.T)
        self._least_cost = np.zeros(len(patch.vertices), np.float32)
        self._random = np.random.default_rng(0)

    def simplify(self, tolerance: Floats) -> Patch:
        """`tolerance` is per vertex, in its units. A vertex with a negative one stays."""
        tolerance = np.where(self.patch.on_seam, SEAM_TOLERANCE * tolerance, tolerance)
        for _ in range(MOST_ROUNDS):
            fans = self._separate_fans(self._least_cost <= tolerance)
            if fans is None:
                break
            if len(fans.hubs):
                self._collapse(fans, tolerance[fans.hubs])
        return self.patch

    def _at(self, vertices: Ints) -> Floats:
        return self._points.take(vertices, 1)

    def _separate_fans(self, waiting: Mask) -> Fans | None:
        """Fans of waiting vertices that share no triangle, so that all may collapse at once."""
        triangles = self.patch.triangles
        touched = np.flatnonzero(_any_corner(waiting, triangles))
        if not len(touched):
            return None
        corners = triangles[touched]
        order = self._random.permutation(len(waiting))
        chosen, free = np.zeros_like(waiting), waiting.copy()
        for _ in range(2):
            turn = np.where(free, order, len(order))[corners]
            first = np.minimum(np.minimum(turn[:, 0], turn[:, 1]), turn[:, 2])
            winners = free.copy()
            winners[corners[turn > first[:, None]]] = False
            chosen |= winners
            free[corners[_any_corner(winners, corners)]] = False
        crowded = chosen & (np.bincount(corners.ravel(), minlength=len(chosen)) > LARGEST_FAN)
        self._least_cost[crowded] = np.inf

        row, corner = np.nonzero((chosen & ~crowded)[corners])
        by_hub = np.argsort(corners[row, corner], kind="stable")
        row, corner = row[by_hub], corner[by_hub]
        hubs, fan, sizes = np.unique(corners[row, corner], return_inverse=True, return_counts=True)
        left, right = corners[row, (corner + 1) % 3], corners[row, (corner + 2) % 3]
        return Fans(hubs, sizes, fan, touched[row], corner, left, right)

    def _collapse(self, fans: Fans, tolerance: Floats) -> None:
        count = len(fans.hubs)
        spokes = self._spokes(fans)
        rim_cost = self._rim_sweep(fans, spokes)
        cost = np.maximum(self._face_sweep(fans, spokes), rim_cost)
        reach = length(self._at(spokes.end) - self._at(fans.hubs[spokes.fan]))
        witnesses, witness_fan = self._witnesses(fans)

        taken = np.full(count, -1)
        hearers = np.full(len(witness_fan), -1)
        gaps = np.zeros(len(witness_fan), np.float32)
        for _ in range(TARGETS_TRIED):
            open_ = np.flatnonzero((cost <= tolerance[spokes.fan]) & (taken[spokes.fan] < 0))
            if not len(open_):
                break
            price = cost[open_] + SHORT_EDGE_PREFERENCE * reach[open_]
            best = index_of_least(spokes.fan[open_], price, count)
            tried = open_[best[best < len(open_)]]
            target = np.full(count, -1)
            target[spokes.fan[tried]] = spokes.end[tried]
            asked = np.flatnonzero(target[witness_fan] >= 0)
            gaps[asked], hearers[asked] = self._nearest_after(
                fans, target, witnesses.take(asked, 1), witness_fan[asked]
            )
            worst = greatest(witness_fan[asked], gaps[asked], count, 0)
            cost[tried] = np.maximum(cost[tried], worst[spokes.fan[tried]])
            passed = tried[cost[tried] <= tolerance[spokes.fan[tried]]]
            taken[spokes.fan[passed]] = passed

        refused = np.where(cost > tolerance[spokes.fan], cost, np.inf)
        self._least_cost[fans.hubs] = least(spokes.fan, refused, count, np.inf)
        moved = taken >= 0
        if not moved.any():
            return
        self._least_cost[spokes.end[moved[spokes.fan]]] = 0
        rims = np.flatnonzero(moved[spokes.fan] & spokes.is_rim)
        rim_error = self.patch.rim_error.copy()
        for ends in (spokes.end[rims], spokes.end[taken[spokes.fan[rims]]]):
            np.maximum.at(rim_error, ends, rim_cost[taken[spokes.fan[rims]]])
        self.patch = replace(self.patch, rim_error=rim_error)

        # A witness that lies on the surface says nothing that the surface's corners will not.
        telling = moved[witness_fan] & (gaps > tolerance[witness_fan] / 32)
        kept = np.flatnonzero(telling)
        kept = kept[rank_within(hearers[kept], -gaps[kept]) < WITNESSES_PER_TRIANGLE]
        target = np.where(moved, spokes.end[taken], -1)
        self._rewire(fans, target, witnesses.take(kept, 1).T, hearers[kept])

    def _spokes(self, fans: Fans) -> Spokes:
        fan = np.tile(fans.fan, 2)
        ends = np.concatenate([fans.left, fans.right])
        keys, spoke, faces = np.unique(fan << 32 | ends, return_inverse=True, return_counts=True)
        hub = self._at(fans.hubs[fan])
        along = self._at(ends) - hub
        across = self._at(np.concatenate([fans.right, fans.left])) - hub
        across -= along * (dot(across, along) / (dot(along, along) + TINY))
        across /= length(across) + TINY
        mean = np.array([np.bincount(spoke, axis) for axis in across]) / faces
        return Spokes(keys >> 32, keys & 0xFFFFFFFF, (length(mean) > RIM_SHARPNESS) | (faces == 1))

    def _face_sweep(self, fans: Fans, spokes: Spokes) -> Floats:
        """Per spoke: how far the fan's faces move if the hub slides along it."""
        hub = self._at(fans.hubs[fans.fan])
        left = self._at(fans.left) - hub
        base = self._at(fans.right) - hub - left
        normal = cross(left, base)
        step = self._at(spokes.end) - self._at(fans.hubs[spokes.fan])

        spoke, face = join(spokes.fan, fans.sizes)
        step, normal, base = step.take(spoke, 1), normal.take(face, 1), base.take(face, 1)
        side = left.take(face, 1) - step
        new_normal = cross(side, base)
        area, new_area = length(normal), length(new_normal)
        sweep = np.abs(dot(step, normal)) / (np.maximum(area, new_area) + TINY)
        # A face that turns far, or grows out of a sliver, covers new ground as wide as itself.
        flipped = np.flatnonzero(
            (dot(normal, new_normal) < LEAST_TURN_COSINE * area * new_area)
            | (area < SLIVER * new_area)
        )
        side, base = side.take(flipped, 1), base.take(flipped, 1)
        longest = np.maximum(np.maximum(length(side), length(base)), length(side + base))
        sweep[flipped] = np.maximum(sweep[flipped], new_area[flipped] / longest)
        return greatest(spoke, sweep, len(spokes.fan), 0)

    def _rim_sweep(self, fans: Fans, spokes: Spokes) -> Floats:
        """Per spoke: how far from the original the hub's rims would then be, at most."""
        rims = np.flatnonzero(spokes.is_rim)
        spoke, rim = join(spokes.fan, np.bincount(spokes.fan[rims], minlength=len(fans.hubs)))
        hubs, rim_ends = fans.hubs[spokes.fan[spoke]], spokes.end[rims[rim]]
        along = self._at(rim_ends) - self._at(hubs)
        step = self._at(spokes.end[spoke]) - self._at(hubs)
        longer = np.maximum(length(along), length(along - step))
        sweep = length(cross(along, step)) / (longer + TINY)
        before = np.minimum(self.patch.rim_error[hubs], self.patch.rim_error[rim_ends])
        return greatest(spoke, sweep + before, len(spokes.fan), 0)

    def _witnesses(self, fans: Fans) -> tuple[Floats, Ints]:
        """(3, W) each fan's hub and its triangles' witnesses, and the fan of each."""
        fan_of = np.full(len(self.patch.triangles), -1)
        fan_of[fans.triangle] = fans.fan
        fan = fan_of[self.patch.witness_of]
        points = np.hstack([self._at(fans.hubs), self.patch.witnesses[fan >= 0].T])
        return points, np.concatenate([np.arange(len(fans.hubs)), fan[fan >= 0]])

    def _nearest_after(
        self, fans: Fans, target: Ints, points: Floats, point_fan: Ints
    ) -> tuple[Floats, Ints]:
        """Each point's distance to its fan once collapsed, and the nearest triangle."""
        apex = target[fans.fan]
        faces = np.flatnonzero((apex >= 0) & (fans.left != apex) & (fans.right != apex))
        point, face = join(point_fan, np.bincount(fans.fan[faces], minlength=len(target)))
        face = faces[face]
        corners = (self._at(corner[face]) for corner in (apex, fans.left, fans.right))
        gaps = distance_to_triangle(points.take(point, 1), *corners)
        nearest = index_of_least(point, gaps, len(point_fan))
        return np.append(gaps, np.inf)[nearest], np.append(fans.triangle[face], -1)[nearest]

    def _rewire(self, fans: Fans, target: Ints, witnesses: Floats, witness_of: Ints) -> None:
        patch = self.patch
        faces = np.flatnonzero(target[fans.fan] >= 0)
        triangles = patch.triangles.copy()
        triangles[fans.triangle[faces], fans.corner[faces]] = target[fans.fan[faces]]
        changed = np.zeros(len(triangles), bool)
        changed[fans.triangle[faces]] = True
        settled = ~changed[patch.witness_of]

        # A thin solid folds flat into doubled triangles, of which one is enough.
        is_target = np.zeros(len(patch.vertices), bool)
        is_target[target[target >= 0]] = True
        nearby = np.flatnonzero(_any_corner(is_target, triangles))
        twin = np.arange(len(triangles))
        twin[nearby] = nearby[first_twin(triangles[nearby])]
        self.patch = replace(
            patch,
            triangles=triangles,
            witnesses=np.concatenate([patch.witnesses[settled], witnesses]),
            witness_of=twin[np.concatenate([patch.witness_of[settled], witness_of])],
        ).keeping((twin == np.arange(len(twin))) & ~degenerate(triangles))


def _any_corner(flags: Mask, triangles: Ints) -> Mask:
    corners = flags[triangles]
    flagged: Mask = corners[:, 0] | corners[:, 1] | corners[:, 2]
    return flagged
