"""Several pages packed into one, since a draw call has only its own and the shared one."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trompe.horizon_file.data import Page, Texels
from trompe.horizon_file.shelves import BLOCK, packed


class Place(NamedTuple):
    """Of a page in an atlas, in uv."""

    corner: tuple[float, float]
    size: tuple[float, float]


class Atlas:
    """Equal pages share a place. If they do not fit within `side` texels, all are halved."""

    def __init__(self, pages: Iterable[Page], side: int, deflation: int = 0) -> None:
        self._deflation = deflation
        self.pages = pages = list({_content(page): page for page in pages}.values())
        self.halvings, places = 0, [Place((0, 0), (1, 1))] * len(pages)
        if len(pages) > 1:
            places = self._lay_out(np.array([(page.width, page.height) for page in pages]), side)
        self._places = dict(zip(map(_content, pages), places, strict=True))

    def place_of(self, page: Page) -> Place | None:
        return self._places.get(_content(page))

    @cached_property
    def page(self) -> Page | None:
        if len(self.pages) > 1:
            return Page.of(*self.images(), deflation=self._deflation)
        return self.pages[0] if self.pages else None

    def images(self) -> list[Texels]:
        """As a page's."""
        if len(self.pages) == 1:
            return self.pages[0].images()
        count, margin = 1 + any(page.emission for page in self.pages), self._margin
        atlas = [np.zeros((*self._shape, 4), np.uint8) for _ in range(count)]
        for page, (x, y, across, down) in zip(self.pages, self._cells, strict=True):
            for whole, image in zip(atlas, page.images(), strict=False):
                for _ in range(self.halvings):
                    image = _halved(image)
                # Its edges run on across the margin, as they would if it were clamped.
                after = np.subtract((down, across), image.shape[:2]) - margin
                padded = np.pad(image.view("u4")[..., 0], [(margin, e) for e in after], "edge")
                whole.view("u4")[y : y + down, x : x + across, 0] = padded
        return atlas

    def _lay_out(self, sizes: np.ndarray, side: int) -> list[Place]:
        for halvings in range(int(sizes.max()).bit_length() + 1):
            scaled = -(-sizes // 2**halvings)
            # Each page has a block all round it, except at the last, when each is one texel.
            margin = BLOCK if 2**halvings <= sizes.max() else 0
            cells, (height, width) = packed((-(-scaled // BLOCK) + 2) * BLOCK if margin else scaled)
            if max(width, height) <= side:
                break
        self.halvings, self._margin = halvings, margin
        self._cells, self._shape = cells.tolist(), (height, width)
        uvs = np.c_[cells[:, :2] + margin, sizes / 2**halvings] / (width, height, width, height)
        return [Place((u, v), (across, down)) for u, v, across, down in uvs.tolist()]


def _content(page: Page) -> tuple[object, ...]:
    return page.width, page.color, page.emission


def _halved(image: Texels) -> Texels:
    """Squares stand in for linear light."""
    odd = [(0, side % 2) for side in image.shape[:2]]
    light = np.square(np.pad(image, [*odd, (0, 0)], "edge"), dtype=np.float32)
    mean = (light[::2, ::2] + light[::2, 1::2] + light[1::2, ::2] + light[1::2, 1::2]) / 4
    return np.asarray(np.rint(np.sqrt(mean)), np.uint8)
