"""Turns a tile's instances into the rows of a vertex buffer."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.assembly import Assembly, assemble, names_of, normals_of
from trompe.horizon_file.atlas import Place
from trompe.horizon_file.data import (
    BLENDED,
    EVERY_SECTOR,
    NO_PAGE,
    ONE_SIDED,
    TILE_PAGE,
    UNTEXTURED,
    HorizonData,
)
from trompe.runtime.horizon.buffers import BufferPool, Columns, Rows, interleaved
from trompe.runtime.horizon.names import NameTable
from trompe.runtime.horizon.pages import PageTextures, textures_of

NO_NORMAL = 128
"""The byte that stands for zero."""
ON_OWN_PAGE = 2
"""As the last byte of `trompe_surface`."""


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


class Geometry(NamedTuple):
    """A tile's, with none of the engine's objects."""

    rows: Rows
    triangles: NDArray[np.uint32]
    sectors: NDArray[np.uint8] | None
    """Each triangle's. None if the flat look can leave nothing out."""
    box: NDArray[np.float32]
    names: NDArray[np.uint32]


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

    def pages_of(
        self, tile: int, atlas: PageTextures | None = None
    ) -> tuple[PageTextures, PageTextures]:
        """The one that it shares with other tiles, and its own or the `atlas` that holds that."""
        return self._page(self.data.shared_page), atlas or self._page(self.data.tile_page[tile])

    def _page(self, index: int) -> PageTextures:
        if index == NO_PAGE:
            return PageTextures()
        return textures_of(self.data.pages[index], self.variant.linear)

    def geometry(self, instances: slice, place: Place | None = None) -> Geometry:
        """`place` is that of their tile's page, if it lies in an atlas."""
        data, sectors = self.data, None
        mesh = assemble(data, instances)
        if self.shift.any():
            np.add(mesh.vertices, self.shift, out=mesh.vertices)
        names = names_of(data, mesh)
        columns = self.columns(mesh, names)
        if place and self.variant.pages:
            uvs, rest = columns["trompe_surface"]
            own = np.flatnonzero(rest[:, 3] == ON_OWN_PAGE)
            uvs[own] = np.rint(uvs[own] * place.size + np.multiply(place.corner, 0xFFFF))
        if (bits := data.instance_sectors[instances]).min(initial=EVERY_SECTOR) < EVERY_SECTOR:
            sectors = bits.repeat(data.mesh_ranges[data.instance_mesh[instances], 3])
        box = [(axis.min(initial=np.inf), axis.max(initial=-np.inf)) for axis in mesh.vertices.T]
        names = np.unique(names[np.diff(names, prepend=-1) != 0])
        return Geometry(interleaved(columns), mesh.triangles, sectors, np.transpose(box), names)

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


def _white(count: int) -> NDArray[np.uint8]:
    return np.full((count, 4), 255, np.uint8)


@cache
def _srgb_products() -> NDArray[np.uint8]:
    """(256, 256) of two sRGB bytes, multiplied in linear light."""
    shades = np.arange(256) / 255
    linear = np.where(shades > 0.04045, ((shades + 0.055) / 1.055) ** 2.4, shades / 12.92)
    between = (linear[1:] + linear[:-1]) / 2
    return np.asarray(between.searchsorted(np.outer(linear, linear)), np.uint8)
