"""Which things stand on, or belong to, which: a chimney to its house."""

import numpy as np

from trompe.baker.arrays import Floats, Ints, expand, footprint, greatest
from trompe.baker.topology import linked_sets

OVERHANG = 0.15
"""How far a guest may stick out, as a share of its host's width."""
WIDEST_HOST = 1 / 3
"""In far planes. What stands on anything wider is better off alone."""
CELLS_PER_HOST = 16


def stacks_of(boxes: Floats, distance: float) -> tuple[Ints, int]:
    """Number the sets of boxes that lie within one footprint. Also gives how many there are."""
    widest_host = WIDEST_HOST * distance
    everyone = np.arange(len(boxes))
    low, high = boxes[:, 0, :2], boxes[:, 1, :2]
    widths = footprint(boxes)
    by_area = np.argsort((high - low).prod(axis=1), kind="stable")
    hosts = by_area[widths[by_area] <= widest_host]

    # Paint the hosts on a sparse grid, the largest on top, and look under each box's middle.
    cell = widest_host / CELLS_PER_HOST
    first, last, middle = (
        ((corner - low.min(axis=0, initial=0)) / cell).astype(np.int64)
        for corner in (low[hosts], high[hosts], (low + high) / 2)
    )
    spans = last - first + 1
    row, x = expand(first[:, 0], spans[:, 0])
    entry, y = expand(first[row, 1], spans[row, 1])
    keys = np.concatenate([middle[:, 0] << 32 | middle[:, 1], x[entry] << 32 | y])
    distinct, cells = np.unique(keys, return_inverse=True)
    top = greatest(cells[len(boxes) :], row[entry], len(distinct), -1)[cells[: len(boxes)]]
    host = np.where(top >= 0, np.append(hosts, 0)[top], everyone)

    margin = OVERHANG * widths[host, None]
    inside = ((low >= low[host] - margin) & (high <= high[host] + margin)).all(axis=1)
    inside &= widths <= widest_host
    return linked_sets(everyone[inside], host[inside], len(boxes))
