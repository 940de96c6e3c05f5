"""Packing rectangles onto a page: a baker's charts, or the pages of an atlas."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.data import LAST_MIP
from trompe.horizon_file.validation import LARGEST_PAGE

BLOCK = 2**LAST_MIP
"""Texels. Charts take whole blocks, so that they do not mix in the mipmaps that are used."""
OPEN_SHELVES = 24
"""Older ones are given up, since each is tried for every rectangle."""
LOWER = 0.8
"""A chart with this share of its shelf's height leaves the room above it as another shelf."""
Ints = NDArray[np.integer[Any]]


@dataclass(eq=False)
class _Shelf:
    x: int
    """Where its free room begins."""
    y: int
    height: int


def packed(sizes: Ints) -> tuple[Ints, tuple[int, int]]:
    """(C, 4) each one's x, y, width and height, and the page's height and width."""
    side = math.sqrt(1.1 * sizes.prod(axis=1).sum())
    widest = int(sizes[:, 0].max())
    widths = [max(min(math.ceil(side / BLOCK) * BLOCK, LARGEST_PAGE), widest)]
    if 3 * widest > side:  # Beside a large chart, most of its shelf would stay empty.
        widths += [widest, 2 * widest]
    layouts = [_on_shelves(sizes, width) for width in widths]
    return min(layouts, key=lambda each: (max(each[1]) > LARGEST_PAGE, math.prod(each[1])))


def _on_shelves(sizes: Ints, width: int) -> tuple[Ints, tuple[int, int]]:
    rectangles = np.c_[np.zeros_like(sizes), sizes]
    shelves: list[_Shelf] = []  # The latest, which have room left.
    height, narrowest = 0, int(sizes[:, 0].min())
    for at in np.lexsort(-sizes.T).tolist():
        across, up = sizes[at].tolist()
        shelf = next((e for e in shelves if e.x + across <= width and up <= e.height), None)
        if shelf is None:
            shelves = [*shelves[-OPEN_SHELVES:], shelf := _Shelf(0, height, up)]
            height += up
        if up <= LOWER * shelf.height:
            shelves.append(_Shelf(shelf.x, shelf.y + up, shelf.height - up))
            shelf.height = up
        rectangles[at, :2] = shelf.x, shelf.y
        shelf.x += across
        if width - shelf.x < narrowest:
            shelves.remove(shelf)
    return rectangles, (height, int((rectangles[:, 0] + sizes[:, 0]).max()))
