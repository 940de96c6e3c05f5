"""Turns a tile into a static `Geom` and its textures."""

import weakref
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.horizon_file.assembly import Assembly, assemble, names_of, normals_of
from trompe.horizon_file.data import BLENDED, NO_PAGE, ONE_SIDED, TILE_PAGE, UNTEXTURED, HorizonData
from trompe.runtime.horizon.buffers import Buffer, BufferPool, Columns, interleaved, upload
from trompe.runtime.horizon.names import NameTable
from trompe.runtime.horizon.pages import PageTextures, inflate, textures_of, textures_state

NO_NORMAL = 128
"""The byte that stands for zero."""
FINISH_BYTES, COPY_SHARE = 256 << 10, 0.5
"""What finishing a mesh counts for as an upload: so much for the engine's objects, however small it
is, and this share of its bytes for copying it or picking a sector's triangles."""


class Variant(NamedTuple):
    """All that a tile's shader depends on, besides the look."""

    blended: bool
    one_sided: bool
    colored: bool
    albedos: bool
    """Whether its colours have a column of their own, as they may multiply a page."""
    normals: bool
    vertex_emission: bool
    pages: bool
    emission_pages: bool
    linear: bool
    emission_scale: float
    textured: bool = False
    """Whether its pages are a model's own textures."""
    cutoff: float = 0.0
    """The alpha below which it has holes."""

    def is_painted(self, lit: bool) -> bool:
        """Whether its colours and pages are read."""
        return lit or self.blended or self.cutoff > 0


class MeshBuilder:
    """Builds the tiles of one `HorizonData`, relative to `origin`."""

    def __init__(
        self,
        data: HorizonData,
        origin: tuple[float, ...],
        linear: bool,
        guarded: bool,
        pool: BufferPool,
    ) -> None:
        self.data, self.table = data, NameTable(data.names)
        self.shift = np.subtract(data.origin, origin).astype(np.float32)
        self._guarded, self.pool = guarded, pool
        pages = bool(data.pages and len(data.vertex_uv))
        u = data.vertex_uv[:, 0] if pages else np.full(len(data.vertices), UNTEXTURED)
        self._on_page = np.add(u > -0.5, u > 1.5, dtype=np.uint8)
        self._colors = data.vertex_color if len(data.vertex_color) else _white(len(u))
        shaded_pages = (self._colors.view(np.int32)[self._on_page > 0] != -1).any()
        self.variant = Variant(
            blended=False,
            one_sided=False,
            colored=bool(pages or len(data.vertex_color) or len(data.vertex_normal)),
            albedos=bool(shaded_pages or len(data.instance_color)),
            normals=bool(len(data.vertex_normal)),
            vertex_emission=bool(len(data.vertex_emission)),
            pages=pages,
            emission_pages=pages and any(page.emission for page in data.pages),
            linear=linear,
            emission_scale=data.emission_scale,
        )

    def variant_of(self, tile: int) -> Variant:
        flags = self.data.tile_flags[tile]
        return self.variant._replace(
            blended=bool(flags & BLENDED), one_sided=bool(flags & ONE_SIDED)
        )

    def pages_of(self, tile: int) -> tuple[PageTextures, PageTextures]:
        """The one that it shares with other tiles, and its own."""
        return self._page(self.data.shared_page), self._page(int(self.data.tile_page[tile]))

    def _page(self, index: int) -> PageTextures:
        if index == NO_PAGE:
            return PageTextures()
        return textures_of(self.data.pages[index], self.variant.linear)

    def columns(self, mesh: Assembly, names: NDArray[np.uint32]) -> Columns:
        data, variant = self.data, self.variant
        places = self.table.places.take(names)
        if len(data.vertex_one_sided):
            places += data.vertex_one_sided.take(mesh.rows) > 0
        columns: Columns = {"vertex": [mesh.vertices, places[:, None]]}
        if variant.colored:
            columns["trompe_surface"] = [each.take(mesh.rows, 0) for each in self._surface]
        if variant.albedos:
            columns["trompe_albedo"] = [self._albedo(mesh)]
        if variant.vertex_emission:
            columns["trompe_emission"] = [data.vertex_emission.take(mesh.rows, 0)]
        if variant.normals:
            smooth = np.flatnonzero(self._smooth.take(mesh.rows))
            some = mesh._replace(rows=mesh.rows[smooth], instances=mesh.instances[smooth])
            normals = np.rint(127 * normals_of(data, some)) + NO_NORMAL
            columns["trompe_surface"][1][smooth, :3] = normals
        if self._guarded:
            firsts = np.flatnonzero(np.diff(mesh.instances, prepend=-1))
            counts = np.diff(firsts, append=len(mesh.instances))
            for name, extreme in (("trompe_low", np.minimum), ("trompe_high", np.maximum)):
                columns[name] = [extreme.reduceat(mesh.vertices, firsts).repeat(counts, 0)]
        return columns

    @cached_property
    def _smooth(self) -> NDArray[np.bool_]:
        return np.asarray(np.abs(self.data.vertex_normal) @ np.ones(3, np.float32) > 0)

    @cached_property
    def _surface(self) -> tuple[NDArray[np.uint16], NDArray[np.uint8]]:
        """The halves of `trompe_surface` for each of the data's vertices, with no normal yet."""
        paint, rows = self._colors.view(np.uint16).copy(), np.flatnonzero(self._on_page)
        uvs = self.data.vertex_uv[rows]
        uvs[self._on_page[rows] > 1, 0] -= TILE_PAGE
        paint[rows] = np.rint(uvs.clip(0, 1) * 0xFFFF)
        return paint, np.c_[np.full((len(paint), 3), NO_NORMAL, np.uint8), self._on_page]

    def _albedo(self, mesh: Assembly) -> NDArray[np.uint8]:
        colors = self._colors.take(mesh.rows, 0)
        if not len(self.data.instance_color):
            return colors
        tints = self.data.instance_color.take(mesh.instances, 0)
        return _srgb_products().take(tints.astype(np.uint16) << 8 | colors)


class _Assembled(NamedTuple):
    builder: MeshBuilder
    tile: int
    columns: tuple[str, ...]
    content: NDArray[np.uint32]
    triangles: NDArray[Any]
    box: list[tuple[float, ...]]
    pages: list[object]
    """Held so that they stay inflated."""


class Mesh:
    """One tile. Its buffers never change: a sector only adds an index list.

    Any thread may assemble it, but only the main one may `finish` it. On Linux the engine's
    allocator and the C library's both grow one heap, and corrupt it if they do so at once.
    """

    def __init__(self, builder: MeshBuilder | None = None, tile: int = 0, room: float = 1) -> None:
        """`room` makes its buffer larger, to be reused by a version that has grown."""
        self._room = room
        self.geoms: dict[int | None, p3d.Geom | None] = {None: None}
        """For each sector, and for None, which is the whole. None if it has no triangles."""
        self.buffers: list[Buffer] = []
        """All but the shared page."""
        self.sectors: NDArray[np.uint8] | None = None
        """Each triangle's. None if the flat look can leave nothing out."""
        self.unsent: list[Buffer] = []
        self._assembled: _Assembled | None = None
        if builder:
            self._assemble(builder, tile)

    @property
    def ready(self) -> bool:
        return not (self._assembled or self.unsent)

    @property
    def bytes(self) -> int:
        waiting = self._assembled.content.nbytes if self._assembled else 0
        return waiting + sum(size for _, size in self.buffers)

    def _assemble(self, builder: MeshBuilder, tile: int) -> None:
        data, instances = builder.data, builder.data.instances_of(tile)
        self.table, self.variant = builder.table, builder.variant_of(tile)
        mesh = assemble(data, instances)
        if not len(mesh.triangles):
            return
        if builder.shift.any():
            np.add(mesh.vertices, builder.shift, out=mesh.vertices)
        names = names_of(data, mesh)
        self.names = np.unique(names[np.r_[True, names[1:] != names[:-1]]])
        box = list(zip(*((axis.min(), axis.max()) for axis in mesh.vertices.T), strict=True))
        columns, self._last_vertex = builder.columns(mesh, names), len(names) - 1
        triangles = mesh.triangles.astype(np.uint16 if len(names) < 0xFFFF else np.uint32)
        if len(data.instance_sectors) and (bits := data.instance_sectors[instances]).min() < 255:
            self._triangles = triangles
            self.sectors = bits.repeat(data.mesh_ranges[data.instance_mesh[instances], 3])
        used = {data.shared_page, int(data.tile_page[tile])} - {NO_PAGE}
        pages: list[object] = [inflate(data.pages[each], builder.variant.linear) for each in used]
        content = interleaved(columns)
        self._assembled = _Assembled(builder, tile, (*columns,), content, triangles, box, pages)

    def finish(self, sector: int | None = None) -> None:
        """Make the engine's objects, and the index list for `sector`."""
        if assembled := self._assembled:
            builder, tile, columns, content, triangles, box, _ = assembled
            self._assembled = None
            self.bounds = p3d.BoundingBox(p3d.LPoint3f(*box[0]), p3d.LPoint3f(*box[1]))
            self._vertices, array = builder.pool.filled(columns, content, self._room)
            weakref.finalize(self, builder.pool.give_back, array).atexit = False
            self.shared_page, self.own_page = shared, own = builder.pages_of(tile)
            self.textures = textures_state(
                self.table.texture, shared.color, own.color, shared.emission, own.emission
            )
            self.buffers = [(array, array.data_size_bytes), *own.buffers]
            self._add(None, triangles)
            self.unsent = self.buffers.copy()
        if sector is not None and self.lacks(sector):
            self._add_sector(sector)

    def send(
        self, sector: int | None, context: p3d.GraphicsStateGuardian | None, budget: float
    ) -> float:
        """Finish and upload as much as `budget` bytes allow. Gives the bytes left."""
        if budget > 0 and (self._assembled or self.lacks(sector)):
            budget -= FINISH_BYTES + COPY_SHARE * self.bytes
            self.finish(sector)
        if context is None:  # The frame that first draws it sends it.
            self.unsent = []
            return budget
        return upload(self.unsent, context, budget)

    def lacks(self, sector: int | None) -> bool:
        return self.sectors is not None and sector not in self.geoms

    def _add_sector(self, sector: int) -> None:
        assert self.sectors is not None
        kept = np.flatnonzero(self.sectors & 1 << sector)
        if len(kept) in (0, len(self.sectors)):
            self.geoms[sector] = self.geoms[None] if len(kept) else None
        else:
            self._add(sector, self._triangles.take(kept, 0))

    def _add(self, sector: int | None, triangles: NDArray[Any]) -> None:
        primitive, short = p3d.GeomTriangles(p3d.Geom.UH_static), triangles.dtype == np.uint16
        primitive.set_index_type(p3d.Geom.NT_uint16 if short else p3d.Geom.NT_uint32)
        primitive.modify_vertices().modify_handle().copy_data_from(triangles)
        # Told the range and the bounds, the engine does not read every index to find them.
        empty = p3d.GeomVertexArrayData(primitive.get_vertices().array_format, p3d.Geom.UH_static)
        primitive.set_minmax(0, self._last_vertex, empty, empty)
        geom = p3d.Geom(self._vertices)
        geom.add_primitive(primitive)
        geom.set_bounds(self.bounds)
        self.geoms[sector] = geom
        self.buffers.append((primitive, triangles.nbytes))


def _white(count: int) -> NDArray[np.uint8]:
    return np.full((count, 4), 255, np.uint8)


@cache
def _srgb_products() -> NDArray[np.uint8]:
    """(256, 256) of two sRGB bytes, multiplied in linear light."""
    shades = np.arange(256) / 255
    linear = np.where(shades > 0.04045, ((shades + 0.055) / 1.055) ** 2.4, shades / 12.92)
    between = (linear[1:] + linear[:-1]) / 2
    return np.asarray(between.searchsorted(np.outer(linear, linear)), np.uint8)
