"""From where each stack can be seen against the sky.

In a slice, the rays that touch a stack's top and miss everything else fill a wedge. What stands
behind it bounds their slope from below. Walking away from it toward the eye, what stands in front
bounds the slope from above, until the wedge closes. Only the cells that it crosses need the stack.
Most wedges close within a few houses, which is why the whole search is linear in the level's area.
"""

from dataclasses import dataclass, fields

import numpy as np

from trompe.baker.arrays import Floats, Ints, Mask
from trompe.baker.grid import Grid
from trompe.baker.profiles import Profiles, Skyline, profiles_along

STEEPEST = 1e4
INDEX_BITS = 13
HEIGHT_STEPS = 2**17
GOLDEN = (5**0.5 - 1) / 2
FARTHEST_EYE = 30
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
            _mark_wedges(table, facing, skyline.tops, grid)
    entries = np.flatnonzero(table)
    return entries, table[entries]


class _Summits:
    """The highest point of every aligned block of 1, 2, 4... steps, in each profile."""

    def __init__(self, profiles: Profiles) -> None:
        height = profiles.height
        self._lowest = np.nanmin(height, initial=np.inf)
        self._unit = max(np.nanmax(height - self._lowest, initial=0), 1e-6) / HEIGHT_STEPS
        self._stretch = profiles.stretch
        levels = np.nan_to_num((height - self._lowest) / self._unit, nan=-1).astype(np.int32)
        keys = levels << INDEX_BITS | np.arange(height.shape[1], dtype=np.int32)
        self.blocks = [keys]
        while keys.shape[1] > 1:
            pairs = keys[:, ::2].copy()
            odd = keys[:, 1::2]
            np.maximum(pairs[:, : odd.shape[1]], odd, out=pairs[:, : odd.shape[1]])
            self.blocks.append(keys := pairs)

    def find(self, level: int, block: Ints, wedges: "_Wedges") -> tuple[Floats, Floats, Mask]:
        """Each block's summit: its place, its rise over the wedge's top, and whether it counts."""
        keys = self.blocks[level]
        key = keys.take(wedges.line * keys.shape[1] + block.clip(0, keys.shape[1] - 1))
        index = key & (1 << INDEX_BITS) - 1
        stretch = self._stretch.take(wedges.line * self._stretch.shape[1] + index)
        height = (key >> INDEX_BITS).astype(np.float32) * self._unit + self._lowest
        counts = (key >= 0) & (stretch == wedges.stretch)
        return index.astype(np.float32) + 0.5, height - wedges.top, counts


@dataclass
class _Wedges:
    """Slopes are in height per step, rising from the eye toward the stack."""

    stack: Ints
    line: Ints
    stretch: Ints
    start: Floats
    end: Floats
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
        """Where a ray of this slope last touches the stack."""
        return np.where(slope > 0, self.start, self.end)

    def height_at(self, place: Floats, slope: Floats) -> Floats:
        height: Floats = self.top - slope * (self.pivot(slope) - place)
        return height


def _mark_wedges(table: Ints, profiles: Profiles, tops: Floats, grid: Grid) -> None:
    summits = _Summits(profiles)
    stack, line, start, end = profiles.targets
    steps = profiles.height.shape[1]
    middle = ((start + end) / 2).clip(0, steps - 1).astype(np.intp)
    steepest = np.full(len(stack), STEEPEST * np.hypot(*profiles.step), np.float32)
    # A summit is known only to the step, so the stack is taken as that much longer.
    start, end = start - 0.5, end + 0.5
    stretch, reached = profiles.stretch[line, middle], np.floor(start).astype(np.intp)
    wedges = _Wedges(stack, line, stretch, start, end, tops[stack], -steepest, steepest, reached)

    for level in range(1, len(summits.blocks)):
        block = wedges.end.astype(np.intp) >> level
        for ahead in (1, 2):
            place, rise, counts = summits.find(level, block + ahead, wedges)
            slope = rise / np.maximum(place - wedges.pivot(rise), 1e-3)
            counts &= (place > wedges.end) & (slope > wedges.least_slope)
            wedges.least_slope = np.where(counts, slope, wedges.least_slope)

    spacing = float(np.hypot(*profiles.step))
    top_level = min(int(np.log2(max(grid.cell_width / spacing / 2.5, 1))), len(summits.blocks) - 1)
    turn = 0
    while len(wedges.stack) and wedges.reached.max() > -FARTHEST_EYE * steps:
        level = min(1 + turn // 3, top_level)
        block = (wedges.reached - 1) >> level
        # Off the map there is nothing to pass, and the strides can grow.
        farther = np.minimum(block << level, wedges.reached * 3 // 2)
        _mark(table, wedges, farther, profiles, grid, len(tops))
        place, rise, counts = summits.find(level, block, wedges)
        slope = -rise / np.maximum(wedges.pivot(-rise) - place, 1e-3)
        counts &= (place < wedges.start) & (block >= 0) & (slope < wedges.most_slope)
        wedges.most_slope = np.where(counts, slope, wedges.most_slope)
        wedges.reached = farther
        above_ground = wedges.height_at(farther, wedges.least_slope) >= grid.edges[2][0]
        wedges.keep((wedges.least_slope < wedges.most_slope) & above_ground)
        turn += 1


def _mark(
    table: Ints, wedges: _Wedges, farther: Ints, profiles: Profiles, grid: Grid, stacks: int
) -> None:
    """Note each wedge in the cells that it crosses on its way to `farther`."""
    spacing = np.hypot(*profiles.step)
    if (wedges.start - farther).max() * spacing < grid.always_within:
        return
    ends = wedges.reached.astype(np.float32), farther.astype(np.float32)
    low = np.minimum(*(wedges.height_at(place, wedges.most_slope) for place in ends))
    high = np.maximum(*(wedges.height_at(place, wedges.least_slope) for place in ends))
    place = (ends[0] + ends[1]) / 2
    x, y = (
        profiles.corner[axis] + place * profiles.step[axis] + wedges.line * profiles.side[axis]
        for axis in range(2)
    )
    entries = grid.column_at(x, y) * stacks + wedges.stack
    np.bitwise_or.at(table, entries, grid.layers_between(low, high))
