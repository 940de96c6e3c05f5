"""The cells that the eye may be in: square columns, cut into layers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trompe.baker.arrays import Floats, Ints
from trompe.silhouettes.data import FAR_AWAY

MOST_COLUMNS = 22
"""Each way. A larger level gets wider cells, so that the lists stay linear in its size."""
LAYERS_TO_THE_ROOFS = 5
MOST_LAYERS = 10
LAYER_GROWTH = 1.6
HEIGHT_STEPS = 4096


@dataclass(frozen=True)
class Grid:
    edges: tuple[Floats, Floats, Floats]
    """The outermost columns and the top layer have no end."""
    cell_width: float

    @staticmethod
    def over(boxes: Floats, floor: float, distance: float) -> "Grid":
        low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        size = (high - low)[:2]
        width = max(distance / 2, float(size.max()) / MOST_COLUMNS)
        x, y = (
            np.r_[-FAR_AWAY, start + width * np.arange(np.ceil(span / width - 1e-3) + 1), FAR_AWAY]
            for start, span in zip(low[:2], size, strict=True)
        )
        # The skyline changes fastest among the roofs, and hardly at all above the last tower.
        roofs = float(np.quantile(boxes[:, 1, 2], 0.9))
        thickness = max((roofs - floor) / LAYERS_TO_THE_ROOFS, distance / 30)
        z = [floor - distance / 20, floor + thickness]
        while len(z) < MOST_LAYERS and z[-1] < high[2] + distance / 2:
            thickness *= LAYER_GROWTH if z[-1] >= roofs else 1
            z.append(z[-1] + thickness)
        edges = x.astype(np.float32), y.astype(np.float32), np.array([*z, FAR_AWAY], np.float32)
        return Grid(edges, width)

    @property
    def columns(self) -> int:
        return (len(self.edges[0]) - 1) * (len(self.edges[1]) - 1)

    @property
    def layers(self) -> int:
        return len(self.edges[2]) - 1

    def column_at(self, x: Floats, y: Floats) -> Ints:
        column, row = (
            _step_of(values, edges[1] - self.cell_width, self.cell_width, len(edges) - 1)
            for values, edges in zip((x, y), self.edges[:2], strict=True)
        )
        return column * (len(self.edges[1]) - 1) + row

    def layers_between(self, low: Floats, high: Floats) -> Ints:
        """A bit for each layer that the range of heights touches."""
        start, step, above, below = self._layer_tables
        bits: Ints = above.take(_step_of(low, start, step, HEIGHT_STEPS))
        return bits & below.take(_step_of(high, start, step, HEIGHT_STEPS))

    @cached_property
    def _layer_tables(self) -> tuple[float, float, Ints, Ints]:
        """For each fine step of height, the layers that reach above its foot and below its top."""
        z = self.edges[2]
        step = float(z[-2] - z[0]) / (HEIGHT_STEPS - 4)
        start = float(z[0]) - 2 * step
        feet = start + step * np.arange(HEIGHT_STEPS)[:, None]
        bits = 1 << np.arange(self.layers)
        above, below = (z[1:] > feet) @ bits, (z[:-1] < feet + step) @ bits
        return start, step, above.astype(np.uint16), below.astype(np.uint16)


def _step_of(values: Floats, start: float, step: float, count: int) -> Ints:
    return np.minimum(np.maximum((values - start) / step, 0), count - 1).astype(np.intp)
