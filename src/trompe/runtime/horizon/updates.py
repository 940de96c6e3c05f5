"""Puts a game's parts, and a file that was saved again, on screen. `trompe.live` makes them."""

import os
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.horizon_file.data import HorizonData
from trompe.runtime.horizon.content import Content
from trompe.runtime.horizon.source import require_color
from trompe.runtime.horizon.tiles import Tile

if TYPE_CHECKING:
    from trompe.live.editor import Editor
    from trompe.live.quadtree import Node
    from trompe.live.watching import WatchedFile

EDIT_BYTES = 768 << 10
"""A frame uploads about so much of an edit's tiles, and at least one whole buffer."""


class Updates:
    """Like `Cameras`, it holds no path to the horizon."""

    def __init__(self, content: Content, kit: HorizonData | None = None) -> None:
        self.scene = p3d.TransformState.make_identity()
        """Into the horizon's frame, for parts that are not in one graph with it."""
        self.editor: Editor | None = None
        self._content, self._kit, self._released = content, kit, False

    @property
    def started(self) -> bool:
        return self.editor is not None

    @property
    def pending(self) -> int:
        return self.editor.pending if self.editor else 0

    def start(self, watched: "WatchedFile | None" = None) -> "Editor":
        if self.editor is None:
            content = self._content
            if self._released:
                raise TrompeError("the horizon has been destroyed")
            if not content.baked:
                raise TrompeError(
                    f"{content.source.level_name} is drawn as it is, so it cannot be edited or "
                    "watched. Start from a baked file, from trompe.bake(), or from "
                    "Horizon(distance=...)"
                )
            from trompe.live.editor import Editor

            if watched:
                watched.check = lambda file: require_color(file, True) if content.look.lit else None
            screen = _Screen(content)
            self.editor = Editor(content.source, self._kit, content.look.lit, watched, screen)
        return self.editor

    def set_part(
        self, key: Hashable, part: object, transform: object, horizon: p3d.NodePath
    ) -> None:
        self.start().set_part(key, part, transform, horizon, self.scene)

    def remove_part(self, key: Hashable) -> None:
        self.start().remove_part(key)

    def save(self, path: str | os.PathLike[str]) -> None:
        self.start().save(path)

    def require_color(self) -> None:
        if self._kit:
            require_color(self._kit, True)
        if self.editor and not self.editor.bakers.settings.lit:
            raise TrompeError("parts are baked with colour only if the Horizon is lit by then")

    def before_frame(self) -> None:
        if editor := self.editor:
            editor.advance()
            editor.bakers.eye = self._content.eye or editor.bakers.eye

    def release(self) -> None:
        if self.editor:
            self.editor.close()
        self.editor, self._kit, self._released = None, None, True


class _Screen:
    """Gives each of the editor's nodes a tile, which keeps its mesh until an edit touches it."""

    PARTS = object()

    def __init__(self, content: Content) -> None:
        self._content, self._file = content, content.file
        self._tiles: WeakKeyDictionary[Node, Tile] = WeakKeyDictionary()

    def prepare(self, roots: "list[Node]", scenery: HorizonData) -> Callable[[], bool]:
        content = self._content
        if scenery is not self._file.data:
            self._file = content.open(scenery)
        file, tiles = self._file, [self._tile(root, scenery) for root in roots]
        built = content.prepare([*tiles, *(() if file is content.file else file.roots)])

        def show() -> bool:
            if not content.send(built, EDIT_BYTES):
                return False
            if file is not content.file:
                content.file, content.source = file, scenery
                content.put(content.FILE, file.roots)
            content.put(self.PARTS, tiles)
            return True

        return show

    def hide(self, names: NDArray[np.bool_]) -> None:
        self._content.file.hide(names)

    def _tile(self, node: "Node", like: HorizonData) -> Tile:
        from trompe.live.merging import tile_of

        if node not in self._tiles:
            children = [self._tile(child, like) for child in node.children]
            make = partial(tile_of, node.pieces, node.box, like)
            box = node.box[:3], node.box[3:]
            self._tiles[node] = self._content.deferred(box, node.start, children, make)
        return self._tiles[node]
