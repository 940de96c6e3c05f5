"""The cells that the eye may be in: square columns, cut into layers."""

from dataclasses import dataclass

import numpy as np

from trompe.baker.arrays import Floats, Ints
from trompe.silhouettes.data import FAR_AWAY

MOST_COLUMNS = 22
"""Each way. A larger level gets wider cells, so that the lists stay linear in its size."""
LAYERS_TO_THE_ROOFS = 5
MOST_LAYERS = 10
LAYER_GROWTH = 1.6


@dataclass(frozen=True)
class Grid:
    edges: tuple[Floats, Floats, Floats]
    """The outermost columns and the top layer have no end."""
    cell_width: float
    always_within: float
    """What is this near a column is listed in it without a search."""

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
        edges = x.astype(np.float32), y.astype(np.float32), np.float32([*z, FAR_AWAY])
        return Grid(edges, width, distance / 4)

    @property
    def columns(self) -> int:
        return (len(self.edges[0]) - 1) * (len(self.edges[1]) - 1)

    @property
    def layers(self) -> int:
        return len(self.edges[2]) - 1

    def column_at(self, x: Floats, y: Floats) -> Ints:
        column, row = (
            ((values - edges[1]) / self.cell_width + 1).clip(0, len(edges) - 2).astype(np.intp)
            for values, edges in zip((x, y), self.edges[:2], strict=True)
        )
        return column * (len(self.edges[1]) - 1) + row

    def layers_between(self, low: Floats, high: Floats) -> Ints:
        """A bit for each layer that the range of heights touches."""
        bits = np.zeros(len(low), np.uint16)
        for layer, (bottom, top) in enumerate(zip(self.edges[2], self.edges[2][1:], strict=False)):
            bits |= ((low < top) & (high >= bottom)) * np.uint16(1 << layer)
        return bits
