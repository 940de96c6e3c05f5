"""When to choose pieces again as an eye moves, and how to spread that work over frames."""

import math
import time
from collections.abc import Generator, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.runtime.horizon.batch import Batch, Tints, build
from trompe.silhouettes.choice import NO_CELL, SLACK, cell_at
from trompe.silhouettes.data import Silhouettes

SECONDS_PER_FRAME = 0.001
"""No new slice of work is begun after this long."""
LEAST_REACH, MOST_REACH = 0.25, 1.0
"""In baked distances."""


class Need(NamedTuple):
    """What a choice is made for, in the frame of the baked arrays."""

    eye: NDArray[np.float64]
    far: float
    zoom: float
    cell: int


class Made(NamedTuple):
    batch: Batch
    need: Need
    reach: float
    """The eye may stray this far before something could be missing at the hand-over."""

    def covers(self, need: Need) -> bool:
        """Whether it will do for a few frames, until a better one is ready."""
        strayed = math.dist(need.eye, self.need.eye) + max(self.need.far - need.far, 0)
        return strayed <= self.reach and need.zoom <= 1.3 * self.need.zoom


class Follower:
    """One camera's choice."""

    def __init__(self, baked: Silhouettes, tints: Tints | None, inner_layers: bool) -> None:
        self._baked, self._tints, self._inner_layers = baked, tints, inner_layers
        self._slack = SLACK * baked.distance
        self.made: Made | None = None
        self.settled = False
        """True while there is nothing to do until the camera changes."""
        self._work: Generator[None, None, Made] | None = None
        self._eye: NDArray[np.float64] | None = None
        self._velocity = np.zeros(3)
        self._frames_taken = self._frames_last_time = 1

    def follow(
        self, eye: NDArray[np.float64], far: float, zoom: float, others: Iterable[Made]
    ) -> Batch:
        """The batch to draw this frame. `others` are other cameras' choices, free to share."""
        need = Need(eye, far, zoom, self._cell(eye, far))
        velocity = np.zeros(3) if self._eye is None else eye - self._eye
        teleported = math.hypot(*velocity) > max(self._slack, 3 * math.hypot(*self._velocity))
        self._eye, self._velocity = eye, velocity * (not teleported)

        if self.made is None or not self._suits(self.made, need):
            shared = list(others)
            if fresh := next((made for made in shared if self._suits(made, need)), None):
                self.made, self._work = fresh, None
            elif self.made is None:
                # A wall's camera must show just what the player's does, even if that is behind.
                self.made = next((made for made in shared if self._stands_in(made, need)), None)
            elif teleported:
                self.made = None
            else:
                self._advance(need)
        elif self._work:
            self._advance(need)
        if self.made is None or not self.made.covers(need):
            self._work = self._choose(need)
            self.made = self._run(math.inf)
        assert self.made
        self.settled = not self._work and not velocity.any() and self._suits(self.made, need)
        return self.made.batch

    def _cell(self, eye: NDArray[np.float64], far: float) -> int:
        # A cell lists neither inner layers nor what lies within the baked distance.
        if self._inner_layers or far < self._baked.distance - self._slack:
            return NO_CELL
        return cell_at(self._baked, eye)

    def _suits(self, made: Made, need: Need) -> bool:
        return (
            made.need.cell == need.cell
            and math.dist(made.need.eye, need.eye) <= self._slack
            and 0.98 <= need.far / made.need.far <= 1.25
            and 0.8 <= need.zoom / made.need.zoom <= 1.02
        )

    def _stands_in(self, made: Made, need: Need) -> bool:
        return made.covers(need) and math.dist(made.need.eye, need.eye) <= 2 * self._slack

    def _advance(self, need: Need) -> None:
        assert self.made
        if self._work is None:
            # Choose for where the eye will be when the work is done.
            eye = need.eye + self._velocity * self._frames_last_time
            cell = self._cell(eye, need.far)
            # Stepping to and fro between two cells must not switch details to and fro.
            if math.dist(eye, self.made.need.eye) <= self._slack / 2:
                eye = self.made.need.eye
            self._work, self._frames_taken = self._choose(need._replace(eye=eye, cell=cell)), 0
        self._frames_taken += 1
        made = self._run(SECONDS_PER_FRAME)
        if made:
            self._frames_last_time = self._frames_taken
            if made.covers(need):
                self.made = made

    def _choose(self, need: Need) -> Generator[None, None, Made]:
        travel = 3 * math.hypot(*self._velocity) * self._frames_last_time
        distance = self._baked.distance
        reach = min(max(travel, LEAST_REACH * distance), MOST_REACH * distance)
        far = need.far - (reach - self._slack)
        batch = yield from build(self._baked, need.cell, need.eye, far, need.zoom, self._tints)
        return Made(batch, need, reach)

    def _run(self, seconds: float) -> Made | None:
        assert self._work
        deadline = time.perf_counter() + seconds
        try:
            next(self._work)
            while time.perf_counter() < deadline:
                next(self._work)
        except StopIteration as finished:
            self._work = None
            made: Made = finished.value
            return made
        return None
