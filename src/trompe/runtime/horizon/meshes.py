"""A tile's static mesh: its vertices, its index lists and its textures."""

import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.horizon_file.data import NO_PAGE
from trompe.runtime.horizon.buffers import Buffer, upload
from trompe.runtime.horizon.mesh_builder import Geometry, MeshBuilder
from trompe.runtime.horizon.pages import PageTextures, inflate, textures_state

FINISH_BYTES, COPY_SHARE = 256 << 10, 0.5
"""What finishing a mesh counts for as an upload: so much for the engine's objects, however small it
is, and this share of its bytes for copying it."""
SECTORS_KEPT = 3
"""Index lists for the flat look. That serves two cameras, or one that goes to and fro."""


class _Unfinished(NamedTuple):
    builder: MeshBuilder
    tile: int
    geometry: Geometry
    room: float
    pages: list[object]
    """Held so that they stay inflated."""


class Mesh:
    """Its buffers never change: a sector only adds an index list.

    Any thread may assemble it, but only the main one may finish it. On Linux the engine's
    allocator and the C library's both grow one heap, and corrupt it if they do so at once.
    """

    def __init__(self) -> None:
        self.indices: p3d.GeomTriangles | None = None
        """Of all its triangles. None if it has none."""
        self.sectors: NDArray[np.uint8] | None = None
        self.buffers: list[Buffer] = []
        self.shared_buffers: list[Buffer] = []
        """Those that other meshes use too."""
        self.unsent: list[Buffer] = []
        self.ready = True
        """Whether drawing it would upload nothing."""
        self._by_sector: dict[int | None, Buffer | None] = {}
        self._unfinished: _Unfinished | None = None

    @staticmethod
    def assembled(builder: MeshBuilder, tile: int, room: float = 1) -> "Mesh":
        """`room` makes its buffer larger, to be reused by a version that has grown."""
        mesh, data = Mesh(), builder.data
        geometry = builder.geometry(data.instances_of(tile))
        if len(geometry.triangles):
            used = {data.shared_page, int(data.tile_page[tile])} - {NO_PAGE}
            pages = [inflate(data.pages[each], builder.variant.linear) for each in used]
            mesh._unfinished = _Unfinished(builder, tile, geometry, room, [*pages])
            mesh.ready = False
        return mesh

    @property
    def bytes(self) -> int:
        waiting = self._unfinished.geometry.rows.words.nbytes if self._unfinished else 0
        return waiting + sum(each[1] for each in (*self.buffers, *self._by_sector.values()) if each)

    def send(self, context: p3d.GraphicsStateGuardian | None, budget: float) -> float:
        """Finish and upload as much as `budget` bytes allow. Gives the bytes left."""
        if budget > 0 and self._unfinished:
            budget -= FINISH_BYTES + COPY_SHARE * self.bytes
            builder, tile, geometry, room, _ = self._unfinished
            vertices, array = builder.pool.filled(geometry.rows, room)
            weakref.finalize(self, builder.pool.give_back, array).atexit = False
            self.finish(builder, tile, geometry, vertices, 0, builder.pages_of(tile))
            self.buffers += [(array, array.data_size_bytes), *self.own_page.buffers]
            self.unsent, self._unfinished = self.buffers.copy(), None
        if context is None:  # The frame that first draws it sends it.
            self.unsent = []
        else:
            budget = upload(self.unsent, context, budget)
        self.ready = not (self._unfinished or self.unsent)
        return budget

    def finish(
        self,
        builder: MeshBuilder,
        tile: int,
        geometry: Geometry,
        vertices: p3d.GeomVertexData,
        first: int,
        pages: tuple[PageTextures, PageTextures],
    ) -> None:
        """Its rows are in `vertices` from the `first` on."""
        self.table, self.variant = builder.table, builder.variant_of(tile)
        self.vertices, self.sectors, self.names = vertices, geometry.sectors, geometry.names
        self.bounds = p3d.BoundingBox(*(p3d.LPoint3f(*each) for each in geometry.box.tolist()))
        self.shared_page, self.own_page = shared, own = pages  # They live while a mesh has them.
        self.textures = textures_state(
            self.table.texture, shared.color, own.color, shared.emission, own.emission
        )
        self._range = first, first + len(geometry.rows.words) - 1
        index = np.uint16 if self._range[1] < 0xFFFF else np.uint32
        triangles = np.add(geometry.triangles, first, dtype=index, casting="unsafe")
        self.indices = self._index_list(triangles)
        self.buffers, self.shared_buffers = [(self.indices, triangles.nbytes)], [*shared.buffers]

    def indices_for(self, sector: int | None) -> Any:
        """Those of the sector if it has been added, or else all. None if there are none."""
        return (found := self._by_sector.get(sector, (self.indices, 0))) and found[0]

    def lacks(self, sector: int | None) -> bool:
        return sector is not None and sector not in self._by_sector

    def add_sector(self, sector: int) -> None:
        """An index list of the triangles that can meet the sky from there."""
        assert self.indices and self.sectors is not None
        whole: Any = self.indices.get_vertices()
        triangles = np.frombuffer(whole, f"u{self.indices.index_stride}").reshape(-1, 3)
        triangles = triangles.take(np.flatnonzero(self.sectors & 1 << sector), 0)
        made = (self._index_list(triangles), triangles.nbytes) if len(triangles) else None
        self._by_sector = dict([*self._by_sector.items(), (sector, made)][-SECTORS_KEPT:])

    def _index_list(self, triangles: NDArray[Any]) -> p3d.GeomTriangles:
        indices, short = p3d.GeomTriangles(p3d.Geom.UH_static), triangles.dtype == np.uint16
        indices.set_index_type(p3d.Geom.NT_uint16 if short else p3d.Geom.NT_uint32)
        indices.modify_vertices().modify_handle().copy_data_from(triangles)
        # Told the range, the engine does not read every index to find it.
        empty = p3d.GeomVertexArrayData(indices.get_vertices().array_format, p3d.Geom.UH_static)
        indices.set_minmax(*self._range, empty, empty)
        return indices
