"""Trees of tiles, whose meshes are built when a camera wants them."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from trompe.runtime.horizon.mesh_builder import MeshBuilder
from trompe.runtime.horizon.meshes import Mesh

Box = tuple[tuple[float, ...], tuple[float, ...]]


class MeshSlot:
    """Holds a tile's mesh from when it is built until memory is short."""

    __slots__ = ("__weakref__", "build", "last_used", "mesh", "preloaded")

    def __init__(self, build: Callable[[], Mesh]) -> None:
        self.build = build
        self.mesh: Mesh | None = None
        self.last_used, self.preloaded = 0, False

    def is_spare(self, now: int) -> bool:
        return self.last_used < now and not self.preloaded


class Tile:
    """It never changes, so trees can share it, and any thread may walk them."""

    __slots__ = ("box", "children", "slot", "start")

    def __init__(self, slot: MeshSlot, box: Box, start: float, children: Iterable["Tile"]) -> None:
        self.slot, self.children = slot, drawable(children)
        self.box = box
        """Its lowest and highest corner, round all below it, with the file's origin added."""
        self.start = start
        """The distance from its box at which it is good enough."""

    def with_children(self, children: Iterable["Tile"], start: float | None = None) -> "Tile":
        """The same mesh, as the coarser picture of other tiles."""
        children = tuple(children)
        lows, highs = zip(self.box, *(child.box for child in children), strict=True)
        box = tuple(map(min, zip(*lows, strict=True))), tuple(map(max, zip(*highs, strict=True)))
        return Tile(self.slot, box, self.start if start is None else start, children)


def drawable(tiles: Iterable[Tile]) -> tuple[Tile, ...]:
    """With their children in place of those that are never good enough."""
    return tuple(
        each
        for tile in tiles
        for each in (tile.children if tile.children and tile.start == math.inf else (tile,))
    )


class TileSet:
    """The tiles of one `HorizonData`."""

    def __init__(self, builder: MeshBuilder, on_change: Callable[[], None]) -> None:
        self.data = data = builder.data
        self.builder, self.table, self._on_change = builder, builder.table, on_change
        boxes, starts = (data.tile_box + np.array(data.origin)).tolist(), data.tile_from.tolist()
        made: dict[int, Tile] = {}
        for index in reversed(range(len(starts))):
            low, high = map(tuple, boxes[index])
            children = [made[child] for child in data.children_of(index)]
            slot = MeshSlot(partial(Mesh.assembled, builder, index))
            made[index] = Tile(slot, (low, high), starts[index], children)
        self.tiles = list(reversed(made.values()))
        self.roots = self.tiles[: len(data.roots)]

    def hide(self, names: NDArray[np.bool_]) -> None:
        """Draw all but these of `data.names`."""
        self.table.hide(names)
        self._on_change()
