"""The level seen along one compass direction: a row of vertical slices, and what is solid in each.

A ray that passes above the ground at one place in a slice, and below its profile at another, must
hit something in between: the ground, or what stands on it. That holds wherever the ground is
unbroken between the two, whichever side the eye is on.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trompe.baker.arrays import Floats, Ints, Mask, expand, greatest, starts_of
from trompe.baker.ground import Ground
from trompe.baker.slices import cut


@dataclass(frozen=True)
class Skyline:
    """All that the search for sight lines needs to know of a level."""

    ground: Ground
    points: Floats
    """(3, V) the coarse meshes of all stacks, stack after stack."""
    first_point: Ints
    tops: Floats
    """Per stack, exact."""
    walls: Ints
    """(3, T) the triangles that can hide things."""
    wall_stack: Ints
    tolerance: float
    """How far the coarse meshes may be from the true ones."""


class Targets(NamedTuple):
    """Stacks where slices cross them. Along a slice, places are counted in steps."""

    stack: Ints
    line: Ints
    start: Floats
    end: Floats


@dataclass(frozen=True)
class Profiles:
    height: Floats
    """(lines, steps) solid from the ground to here. NaN over the void."""
    stretch: Ints
    """(lines, steps) equal along unbroken ground."""
    targets: Targets
    corner: Floats
    """(2,) where the first line starts, in the level."""
    step: Floats
    """(2,) one step along a line."""
    side: Floats
    """(2,) from one line to the next."""

    def locate(self, line: Ints, aside: float, place: Floats) -> list[Floats]:
        """Where in the level, as x and y, this many lines `aside`."""
        across = line.astype(np.float32) + aside
        return [self.corner[a] + place * self.step[a] + across * self.side[a] for a in range(2)]

    def reversed(self) -> "Profiles":
        steps = self.height.shape[1]
        stack, line, start, end = self.targets
        return Profiles(
            self.height[:, ::-1].copy(),
            self.stretch[:, ::-1].copy(),
            Targets(stack, line, steps - end, steps - start),
            self.corner + steps * self.step,
            -self.step,
            self.side,
        )


def profiles_along(skyline: Skyline, angle: float, shift: float) -> Profiles:
    """`shift` moves the slices sideways, by a share of their spacing."""
    ground = skyline.ground
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    spans = axes * ground.height.shape
    steps, lines = np.abs(spans).sum(axis=1).astype(int) + 2
    step, side = (axes * ground.spacing).astype(np.float32)
    offset = np.minimum(spans, 0).sum(axis=1) - (0, shift)
    corner = (ground.corner + offset @ axes * ground.spacing).astype(np.float32)

    line_starts = corner + np.arange(lines, dtype=np.float32)[:, None] * side
    middles = (np.arange(steps, dtype=np.float32)[:, None] + 0.5) * step
    samples = ground.index_at(*(line_starts.T[:, :, None] + middles.T[:, None]))
    floor = ground.height.take(samples)
    stretch = _stretches(floor, ground.sheet.take(samples), ground.spacing, skyline.tolerance)

    x, y, z = skyline.points
    x, y = (x - corner[0]) / ground.spacing**2, (y - corner[1]) / ground.spacing**2
    along, across = x * step[0] + y * step[1], x * side[0] + y * side[1]
    margin = skyline.tolerance / ground.spacing

    def extent(values: Floats) -> tuple[Floats, Floats]:
        low, high = (f.reduceat(values, skyline.first_point) for f in (np.minimum, np.maximum))
        return low - margin, high + margin

    start, end = extent(along)
    first_line, last_line = (
        np.rint(edge).clip(0, lines - 1).astype(int) for edge in extent(across)
    )
    counts = last_line - first_line + 1
    stack, line = expand(first_line, counts)
    targets = Targets(stack, line, start[stack], end[stack])

    cuts = cut(across, along, z, skyline.walls)
    target = (starts_of(counts) - first_line)[skyline.wall_stack[cuts.triangle]] + cuts.line
    (s0, s1), (z0, z1) = cuts.along, cuts.height
    sample = cuts.line * steps + np.where(z0 > z1, s0, s1).astype(np.intp)
    low, high = np.minimum(z0, z1) - skyline.tolerance, np.maximum(z0, z1)
    solid_to = _standing_heights(target, len(stack), low, high, low <= floor.take(sample))
    # A wall counts only if the next slice cuts it too. That widens every gap by a slice, so that
    # an alley narrower than their spacing is not missed.
    beside = np.where(np.diff(stack, append=-1) == 0, np.roll(solid_to, -1), -np.inf)
    confirmed = np.minimum(solid_to, beside)[target]
    stands = low <= confirmed
    walls = greatest(sample[stands], np.minimum(high, confirmed)[stands], floor.size, -np.inf)
    height = np.maximum(floor, walls.reshape(floor.shape)) - skyline.tolerance / 2
    return Profiles(height, stretch, targets, corner, step, side)


def _stretches(floor: Floats, sheet: Ints, spacing: float, tolerance: float) -> Ints:
    jump = np.abs(np.diff(floor, axis=1, prepend=np.float32("nan")))
    same_sheet = sheet == np.roll(sheet, 1, axis=1)
    unbroken = (jump <= tolerance) | (same_sheet & (jump <= spacing))
    stretch: Ints = (~unbroken).cumsum(axis=1, dtype=np.int16)
    return stretch


def _standing_heights(
    target: Ints, count: int, low: Floats, high: Floats, on_ground: Mask
) -> Floats:
    """How high each target's segments reach from the ground, with no gap in height."""
    reached = np.full(count, -np.inf, np.float32)
    joining, waiting = np.flatnonzero(on_ground), np.flatnonzero(~on_ground)
    while len(joining):
        np.maximum.at(reached, target[joining], high[joining])
        joins = low[waiting] <= reached[target[waiting]]
        joining, waiting = waiting[joins], waiting[~joins]
    return reached
