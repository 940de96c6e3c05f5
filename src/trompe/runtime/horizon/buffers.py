"""Vertex buffers: their layout, their reuse, and their upload."""

from functools import cache
from threading import RLock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

# The engine binds each column anew for each draw call, so they are few and tightly packed.
_COLUMNS: dict[str, tuple[int, Any, Any]] = {
    # Its w is its texel of the name table, plus 1 if it is one-sided.
    "vertex": (4, p3d.Geom.NT_float32, p3d.Geom.C_other),
    # Its u and v, or off the pages its colour's four bytes. Then the bytes of its normal, and one
    # that is 1 on the shared page and 2 on the tile's own.
    "trompe_surface": (4, p3d.Geom.NT_uint16, p3d.Geom.C_other),
    # Its colour, where that cannot share the room of its u and v.
    "trompe_albedo": (4, p3d.Geom.NT_uint8, p3d.Geom.C_color),
    "trompe_emission": (4, p3d.Geom.NT_uint8, p3d.Geom.C_color),
    # Of a model that was not baked: on its colour texture, and on its emission texture.
    "trompe_uvs": (4, p3d.Geom.NT_float32, p3d.Geom.C_other),
    # Its instance's box, for the shell's guard.
    "trompe_low": (3, p3d.Geom.NT_float32, p3d.Geom.C_other),
    "trompe_high": (3, p3d.Geom.NT_float32, p3d.Geom.C_other),
}
FREE_BYTES = 16 << 20
"""Of buffers that wait to be filled again: about half of what a teleport needs."""
LOOSEST_FIT = 1.6
"""The most that a reused buffer may be larger than its content. All of it is uploaded."""

Columns = dict[str, list[NDArray[Any]]]
"""Each is made of one or more arrays, with a row for each vertex."""
Buffer = tuple[p3d.Texture | p3d.GeomPrimitive | p3d.GeomVertexArrayData, int]
"""Something to upload, and its bytes."""


class Rows(NamedTuple):
    """The content of a vertex buffer."""

    columns: tuple[str, ...]
    words: NDArray[np.uint32]

    @property
    def stride(self) -> int:
        return int(self.words.shape[1]) * self.words.itemsize


class BufferPool:
    """Fresh memory costs more to touch than to fill, both here and in the driver."""

    def __init__(self) -> None:
        self._free: list[p3d.GeomVertexArrayData] = []
        self._lock = RLock()  # The garbage collector may call `give_back` at any time.

    @property
    def bytes(self) -> int:
        return sum(each.data_size_bytes for each in self._free.copy())

    def filled(self, rows: Rows, room: float) -> tuple[p3d.GeomVertexData, p3d.GeomVertexArrayData]:
        """A fresh buffer is `room` times as large as its content."""
        columns, words = rows
        free = self._take(_format(*columns).get_array(0), len(words))
        vertices, array = vertex_buffer(columns, int(room * len(words)), free)
        array.modify_handle().copy_subdata_from(0, words.nbytes, words)
        return vertices, array

    def give_back(self, array: p3d.GeomVertexArrayData) -> None:
        """Nothing draws it any more."""
        with self._lock:
            self._free.append(array)
            while self.bytes > FREE_BYTES:
                del self._free[0]

    def clear(self) -> None:
        self._free = []

    def _take(self, layout: p3d.GeomVertexArrayFormat, rows: int) -> p3d.GeomVertexArrayData | None:
        with self._lock:
            fits = [
                each
                for each in self._free.copy()
                if each.array_format == layout and rows <= each.get_num_rows() <= LOOSEST_FIT * rows
            ]
            best = min(fits, key=p3d.GeomVertexArrayData.get_num_rows, default=None)
            self._free = [each for each in self._free if each is not best]
        return best


def vertex_buffer(
    columns: tuple[str, ...], count: int, array: p3d.GeomVertexArrayData | None = None
) -> tuple[p3d.GeomVertexData, p3d.GeomVertexArrayData]:
    """Yet to be filled. It is made anew, unless an `array` is at hand."""
    vertices = p3d.GeomVertexData("horizon", _format(*columns), p3d.Geom.UH_static)
    if array is None:
        array = p3d.GeomVertexArrayData(vertices.format.get_array(0), p3d.Geom.UH_static)
        array.unclean_set_num_rows(count)
    vertices.set_array(0, array)
    return vertices, array


def interleaved(columns: Columns) -> Rows:
    words = [word for parts in columns.values() for rows in parts for word in rows.view("u4").T]
    return Rows((*columns,), np.stack(words, 1))


def upload(buffers: list[Buffer], context: p3d.GraphicsStateGuardian, budget: float) -> float:
    """Take buffers off the list, for the engine to send before it draws. Gives the bytes left."""
    queue = context.get_prepared_objects()
    while buffers and budget > 0:
        buffer, size = buffers.pop()
        budget -= size
        if isinstance(buffer, p3d.Texture):
            queue.enqueue_texture(buffer)
        elif isinstance(buffer, p3d.GeomPrimitive):
            queue.enqueue_index_buffer(buffer)
        else:
            queue.enqueue_vertex_buffer(buffer)
    return budget


@cache
def _format(*columns: str) -> p3d.GeomVertexFormat:
    layout = p3d.GeomVertexArrayFormat()
    for name in columns:
        layout.add_column(name, *_COLUMNS[name], column_alignment=4)
    return p3d.GeomVertexFormat.register_format(layout)
