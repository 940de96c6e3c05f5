"""The part of a page that some vertices use."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.data import Page
from trompe.horizon_file.shelves import BLOCK

SHARED_PAGE = 0.0
"""Where its u starts."""
_last_images = lru_cache(maxsize=1)(Page.images)
"""The parts of a saved tile are cut from its page one after another."""


def cropped(
    page: Page, uv: NDArray[np.float32], offset: float
) -> tuple[Page | None, NDArray[np.float32]]:
    """What these vertices use of the page whose u starts at `offset`, and their places on that."""
    if not (rows := on_page(uv, offset)).any():
        return None, uv
    size = np.array([page.width, page.height])
    texels = (uv[rows] - (offset, 0)).clip(0, 1) * size
    left, top = start = ((texels.min(axis=0) // BLOCK - 1) * BLOCK).clip(0).astype(int)
    right, bottom = stop = np.minimum((texels.max(axis=0) // BLOCK + 2) * BLOCK, size).astype(int)
    if (stop - start == size).all():
        return page, uv
    uv = uv.copy()
    uv[rows] = (texels - start) / (stop - start) + (offset, 0)
    images = [image[top:bottom, left:right] for image in _last_images(page)]
    return Page.of(*images, deflation=1), uv


def on_page(uv: NDArray[np.float32], offset: float) -> NDArray[np.bool_]:
    """The vertices on the page whose u starts there: `SHARED_PAGE` or `TILE_PAGE`."""
    return np.abs(uv[:, 0] - (offset + 0.5)) < 1
