"""Several pages packed into one, since a tile has only its own and the shared one."""

import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.data import Page
from trompe.horizon_file.shelves import BLOCK, packed

SHARED_PAGE = 0.0
"""Where its u starts."""
Texels = NDArray[np.uint8]


class Place(NamedTuple):
    """Of a page in an atlas, in uv."""

    corner: tuple[float, float]
    size: tuple[float, float]


class Atlas:
    """Equal pages share a place. If they do not fit within `side` texels, all are halved."""

    def __init__(self, pages: Iterable[Page], side: int, deflation: int) -> None:
        distinct = list({_content(page): page for page in pages}.values())
        self.page = distinct[0] if distinct else None
        places = [Place((0, 0), (1, 1))] * len(distinct)
        if len(distinct) > 1:
            self.page, places = _packed(distinct, side, deflation)
        self._places = dict(zip(map(_content, distinct), places, strict=True))

    def place_of(self, page: Page) -> Place | None:
        return self._places.get(_content(page))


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
    return page_from([image[top:bottom, left:right] for image in _last_images(page)], 1), uv


def on_page(uv: NDArray[np.float32], offset: float) -> NDArray[np.bool_]:
    """The vertices on the page whose u starts there: `SHARED_PAGE` or `TILE_PAGE`."""
    return np.abs(uv[:, 0] - (offset + 0.5)) < 1


def images_of(page: Page) -> list[Texels]:
    """Its colour, and its emission if it has any."""
    return [page.texels(image) for image in (page.color, page.emission) if image]


_last_images = lru_cache(maxsize=1)(images_of)
"""The parts of a saved tile are cut from its page one after another."""


def page_from(images: list[Texels], deflation: int) -> Page:
    """`deflation` is zlib's level. A page that is only drawn is not worth deflating."""
    height, width, _ = images[0].shape
    return Page(width, height, *(zlib.compress(each.tobytes(), deflation) for each in images))


def _content(page: Page) -> tuple[object, ...]:
    return page.width, page.color, page.emission


def _packed(pages: list[Page], side: int, deflation: int) -> tuple[Page, list[Place]]:
    sizes = np.array([(page.width, page.height) for page in pages])
    for halvings in range(int(sizes.max()).bit_length() + 1):
        scaled = -(-sizes // 2**halvings)
        # Each page has a block all round it, except at the last, when each is one texel.
        margin = BLOCK if 2**halvings <= sizes.max() else 0
        cells = (-(-scaled // BLOCK) + 2) * BLOCK if margin else scaled
        rectangles, (height, width) = packed(cells)
        if max(width, height) <= side:
            break
    atlas = np.zeros((1 + any(page.emission for page in pages), height, width, 4), np.uint8)
    corners = rectangles[:, :2].tolist()
    for page, (x, y, across, down) in zip(pages, rectangles.tolist(), strict=True):
        for whole, image in zip(atlas, images_of(page), strict=False):
            for _ in range(halvings):
                image = _halved(image)
            rows, columns = np.arange(down) - margin, np.arange(across) - margin
            whole[y : y + down, x : x + across] = image.take(rows, 0, mode="clip").take(
                columns, 1, mode="clip"
            )
    places = [
        Place(((x + margin) / width, (y + margin) / height), (across / width, down / height))
        for (x, y), (across, down) in zip(corners, (sizes / 2**halvings).tolist(), strict=True)
    ]
    return page_from(list(atlas), deflation), places


def _halved(image: Texels) -> Texels:
    """Squares stand in for linear light."""
    odd = [(0, side % 2) for side in image.shape[:2]]
    light = np.square(np.pad(image, [*odd, (0, 0)], "edge"), dtype=np.float32)
    mean = (light[::2, ::2] + light[::2, 1::2] + light[1::2, ::2] + light[1::2, 1::2]) / 4
    return np.asarray(np.rint(np.sqrt(mean)), np.uint8)
