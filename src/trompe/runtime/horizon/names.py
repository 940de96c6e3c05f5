"""Tints and hidden nodes: a small texture that the vertex shader reads by each vertex's name."""

from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.runtime.horizon.pages import texture_of, textures_state

Tints = dict[str, tuple[int, ...]]
"""For each pattern, a colour and a strength from 0 to 255. A later one wins. Never changed."""
WIDTH = 256
HIDDEN = (255, 0, 0, 0)
"""A texel that no tint has, since one of no strength is all zero."""


class NameTable:
    def __init__(self, names: list[tuple[str, ...]]) -> None:
        self._names, self._rows = names, len(names) // WIDTH + 1
        self._matches: dict[str, NDArray[np.bool_]] = {}
        self._tints: Tints = {}
        self._hidden = self.tinted = np.zeros(len(names), np.bool_)
        self.hides = self.tints = False
        self._texels = np.zeros((self._rows * WIDTH, 4), np.uint8)
        rows = np.floor((np.arange(self._rows) + 0.5) / self._rows * 32768)
        self.places = (2 * (WIDTH * rows[:, None] + np.arange(WIDTH))).astype(np.float32).ravel()
        """Each name's texel: twice its column, plus 512 times its v in 32,768ths."""

    @cached_property
    def texture(self) -> p3d.Texture:
        """Made on first use, which is on the main thread."""
        texture = texture_of(self._texels.reshape(self._rows, WIDTH, 4))
        texture.minfilter = texture.magfilter = p3d.SamplerState.FT_nearest
        texture.anisotropic_degree = 1
        return texture

    @cached_property
    def state(self) -> p3d.RenderState:
        return textures_state(self.texture)

    def matching(self, pattern: str) -> NDArray[np.bool_]:
        """The nodes whose name, or an ancestor's, is `pattern` or matches it as a glob."""
        if pattern not in self._matches:
            known: set[str] = set().union(*self._names)
            found = {name for name in known if name == pattern or fnmatchcase(name, pattern)}
            matches = [not found.isdisjoint(trail) for trail in self._names]
            self._matches[pattern] = np.array(matches, np.bool_)
        return self._matches[pattern]

    def tint(self, tints: Tints) -> None:
        if tints is not self._tints:
            self._tints = tints
            self._fill()

    def hide(self, hidden: NDArray[np.bool_]) -> None:
        self._hidden = np.array(hidden, np.bool_)
        self._fill()

    def _fill(self) -> None:
        self._texels = texels = np.zeros_like(self._texels)
        used = texels[: len(self._names)]
        for pattern, shade in self._tints.items():
            used[self.matching(pattern)] = shade if shade[3] else 0
        used[self._hidden] = HIDDEN
        self.tinted = used[:, 3] > 0
        self.hides, self.tints = bool(self._hidden.any()), bool(self.tinted.any())
        if "texture" in vars(self):
            self.texture.set_ram_image(texels)
