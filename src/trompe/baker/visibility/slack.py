"""What is seldom seen against the sky may be simplified further, for the same mean error."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from trompe.baker.geometry.arrays import Floats, Ints

MOST_SLACK, MOST_HEAVY_SLACK = 4.0, 8.0
"""What is never seen against the sky may be off by so many times the error, and its LODs that still
have many triangles by the second."""
LIGHT, HEAVY = 24, 384
"""Triangles in an LOD: a box with a roof, and enough to stand for any shape far off."""
FEWEST_FOR_SLACK = 50_000
"""Merged triangles in all leaves. A lighter level has little to gain, and keeps to the error."""
CROWD = 2_000
"""Instances of solid shapes, from which their exposure is squared: the half hidden get more slack,
and landmarks still none. A solid's error is a bound that its outline seldom nears. That of foliage
is already its mean."""


def slack_of(exposure: Floats) -> Floats:
    """How many times the error each thing may be off."""
    return np.asarray(exposure.clip(MOST_SLACK**-2, 1) ** -0.5)


def lod_slack(slack: Floats | float, triangles: Ints | int) -> Floats:
    """More for a heavy LOD, where each step saves most. What has no slack gets none."""
    weight = (np.log(np.maximum(triangles, LIGHT) / LIGHT) / np.log(HEAVY / LIGHT)).clip(max=1)
    return np.asarray(np.minimum(slack ** (1 + weight), MOST_HEAVY_SLACK).round(6))


@dataclass(frozen=True, eq=False)
class SlackMap:
    """For merged geometry, on a grid seen from above. Beyond the grid there is no slack."""

    slacks: Floats
    """(X, Y)"""
    corner: Floats
    cell: float

    def cells(self, points: Floats) -> Ints:
        return np.floor((points[:, :2] - self.corner) / self.cell).astype(np.int64)

    def at(self, points: Floats) -> Floats:
        cells, slacks = self.cells(points), np.ones(len(points))
        inside = ((cells >= 0) & (cells < self.slacks.shape)).all(axis=1)
        slacks[inside] = self.slacks[*cells[inside].T]
        return slacks

    def widened(self) -> "SlackMap":
        """With the most of each cell's neighbours, for measuring faces that reach across cells."""
        return replace(self, slacks=ndimage.maximum_filter(self.slacks, 3))

    def around(self, points: Floats) -> "SlackMap":
        """The part that a task needs, so that an edit elsewhere leaves the task as it was."""
        if not len(points) or not self.slacks.size:
            return NO_SLACK
        cells = self.cells(points)
        (x0, y0), (x1, y1) = low, _ = cells.min(axis=0).clip(0), cells.max(axis=0).clip(0) + 1
        return SlackMap(self.slacks[x0:x1, y0:y1], self.corner + low * self.cell, self.cell)


NO_SLACK = SlackMap(np.empty((0, 0)), np.zeros(2), 1.0)
