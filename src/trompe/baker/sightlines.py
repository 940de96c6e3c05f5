"""From where each stack can be seen against the sky.

In a slice, the rays that touch a stack's top and miss everything else fill a wedge. What stands
behind it bounds their slope from below. Walking away from it toward the eye, what stands in front
bounds the slope from above, until the wedge closes. Only the cells that it crosses need the stack.
Most wedges close within a few houses, which is why the whole search is linear in the level's area.
"""

from dataclasses import dataclass, fields
from itertools import count, product

import numpy as np

from trompe.baker.arrays import Floats, Ints, Mask
from trompe.baker.grid import Grid
from trompe.baker.profiles import Profiles, Skyline, profiles_along

STEEPEST = 1e4
INDEX_BITS = 13
HEIGHTS = 2**17
GOLDEN = (5**0.5 - 1) / 2
STRIDE = 0.7
"""The longest, as a share of a cell's width."""
FIRST_STRIDES = 4
"""These cover `UNSEARCHED_STEPS` at most, and close most wedges before the costly part begins."""
UNSEARCHED_STEPS = 14
NEAR_LEVELS = 4
SPREAD = 0.5
"""How far to each side a direction answers for, as a share of the angle to the next."""
MOST_STRAY = 4
FARTHEST_EYE = 16
"""In widths of the level. Wedges that last that far have marked all that they ever will."""


def survey(skyline: Skyline, grid: Grid, turns: range, directions: int) -> tuple[Ints, Ints]:
    """Search these of `directions` slice directions, both ways.

    The answer is a sparse (columns, stacks) table, with a bit for each layer of cells: the flat
    indices of its entries, and their values.
    """
    table = np.zeros(grid.columns * len(skyline.tops), np.uint16)
    for turn in turns:
        profiles = profiles_along(skyline, np.pi * turn / directions, turn * GOLDEN % 1)
        for facing in (profiles, profiles.reversed()):
            _mark_wedges(table, facing, skyline.tops, grid, SPREAD * np.pi / directions)
    entries = np.flatnonzero(table)
    return entries, table[entries]


class _Summits:
    """The highest point of every aligned block of 1, 2, 4... steps, in each profile."""

    def __init__(self, profiles: Profiles, spread: float) -> None:
        self._spread = spread
        self._narrowed: dict[tuple[int, int], Ints] = {}
        height = profiles.height
        self._lowest = np.nanmin(height, initial=np.inf)
        self._unit = np.float32(max(np.nanmax(height - self._lowest, initial=0), 1e-6) / HEIGHTS)
        self._stretch = profiles.stretch
        levels = np.fmax((height - self._lowest) / self._unit, -1).astype(np.int32)
        keys = levels << INDEX_BITS | np.arange(height.shape[1], dtype=np.int32)
        self.blocks = [keys]
        while keys.shape[1] > 1:
            pairs = keys[:, ::2].copy()
            odd = keys[:, 1::2]
            np.maximum(pairs[:, : odd.shape[1]], odd, out=pairs[:, : odd.shape[1]])
            self.blocks.append(keys := pairs)

    def find(
        self, level: int, block: Ints, wedges: "_Wedges", steps_away: int
    ) -> tuple[Floats, Floats, Mask]:
        """Each block's summit: its place, its rise over the wedge's top, and whether it counts.

        A slice stands for the directions on either side of it, which stray onto other lines
        farther off. The lowest summit of those lines is taken, so a long street is not missed.
        """
        strayed = round(min(self._spread * steps_away, MOST_STRAY))
        if (level, strayed) not in self._narrowed:
            self._narrowed[level, strayed] = _least_of_rows(self.blocks[level], strayed)
        keys = self._narrowed[level, strayed]
        block = np.minimum(np.maximum(block, 0), keys.shape[1] - 1)
        key = keys.take(wedges.line * keys.shape[1] + block)
        index = key & (1 << INDEX_BITS) - 1
        stretch = self._stretch.take(wedges.line * self._stretch.shape[1] + index)
        rise = (key >> INDEX_BITS).astype(np.float32) * self._unit + (self._lowest - wedges.top)
        return index.astype(np.float32) + 0.5, rise, stretch == wedges.stretch


def _least_of_rows(keys: Ints, each_side: int) -> Ints:
    narrowed = keys.copy() if each_side else keys
    for shift in range(1, each_side + 1):
        np.minimum(narrowed[shift:], keys[:-shift], out=narrowed[shift:])
        np.minimum(narrowed[:-shift], keys[shift:], out=narrowed[:-shift])
    return narrowed


@dataclass
class _Wedges:
    """Places are in steps, and slopes in height per step, rising from the eye toward the stack."""

    stack: Ints
    line: Ints
    stretch: Ints
    middle: Floats
    radius: Floats
    top: Floats
    least_slope: Floats
    most_slope: Floats
    reached: Ints
    """The walk toward the eye has come to the start of this step."""

    def keep(self, kept: Mask) -> None:
        indices = np.flatnonzero(kept)
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name).take(indices))

    def pivot(self, slope: Floats) -> Floats:
        """Where a ray of this slope last touches the stack: its near edge, if the ray rises."""
        return self.middle - np.copysign(self.radius, slope)

    def heights_at(self, slope: Floats, *places: Floats) -> list[Floats]:
        at_zero = self.top - slope * self.pivot(slope)
        return [at_zero + slope * place for place in places]


def _mark_wedges(table: Ints, profiles: Profiles, tops: Floats, grid: Grid, spread: float) -> None:
    summits = _Summits(profiles, spread)
    wedges = _open_wedges(profiles, tops)
    spacing, steps = np.hypot(*profiles.step), profiles.height.shape[1]
    widest = min(int(np.log2(max(STRIDE * grid.cell_width / spacing, 1))), len(summits.blocks) - 1)
    _bound_from_behind(wedges, summits, range(1, NEAR_LEVELS))
    walked = 0
    for turn in count():
        if turn == FIRST_STRIDES:
            _bound_from_behind(wedges, summits, range(NEAR_LEVELS, len(summits.blocks)))
        if not len(wedges.stack):
            return
        level = min(1 + turn // 2, widest)
        block = (wedges.reached - 1) >> level
        # Off the map there is nothing to pass, and the strides can grow.
        farther = np.minimum(block << level, wedges.reached * 2)
        ends = wedges.reached.astype(np.float32), farther.astype(np.float32)
        highs = wedges.heights_at(wedges.least_slope, *ends)
        if turn >= FIRST_STRIDES:
            low = np.minimum(*wedges.heights_at(wedges.most_slope, *ends))
            layers = grid.layers_between(low, np.maximum(*highs))
            # The stride's ends, pushed to opposite sides: neighbouring directions pass there.
            stray = min(1 + spread * walked, MOST_STRAY) * (-1) ** turn
            for place, aside in zip(ends, (stray, -stray), strict=True):
                column = grid.column_at(*profiles.locate(wedges.line, aside, place))
                np.bitwise_or.at(table, column * len(tops) + wedges.stack, layers)

        place, rise, counts = summits.find(level, block, wedges, walked)
        walked += 1 << level
        counts &= (place < wedges.middle - wedges.radius) & (block >= 0)
        slope = -rise / np.maximum(wedges.pivot(-rise) - place, 1e-3)
        np.minimum(wedges.most_slope, slope, out=wedges.most_slope, where=counts)
        wedges.reached = farther
        is_open = (wedges.least_slope < wedges.most_slope) & (highs[1] >= grid.edges[2][0])
        wedges.keep(is_open & (farther > -FARTHEST_EYE * steps))


def _open_wedges(profiles: Profiles, tops: Floats) -> _Wedges:
    stack, line, start, end = profiles.targets
    # A summit is known only to the step, so the stack is taken as that much longer.
    middle, radius = (start + end) / 2, (end - start) / 2 + 0.5
    stretch = profiles.stretch[line, middle.clip(0, profiles.height.shape[1] - 1).astype(int)]
    steepest = np.full(len(stack), STEEPEST * np.hypot(*profiles.step), np.float32)
    reached = np.floor(middle - radius).astype(np.intp)
    return _Wedges(stack, line, stretch, middle, radius, tops[stack], -steepest, steepest, reached)


def _bound_from_behind(wedges: _Wedges, summits: _Summits, levels: range) -> None:
    """Two blocks of each size, doubling away from the stack, leave no step out."""
    end = wedges.middle + wedges.radius
    last_step = end.astype(np.intp)
    for level, ahead in product(levels, (1, 2)):
        if level < len(summits.blocks):
            place, rise, counts = summits.find(
                level, (last_step >> level) + ahead, wedges, ahead << level
            )
            slope = rise / np.maximum(place - wedges.pivot(rise), 1e-3)
            counts &= place > end
            np.maximum(wedges.least_slope, slope, out=wedges.least_slope, where=counts)
    wedges.keep(wedges.least_slope < wedges.most_slope)
