"""A hand-made model as a horizon: every triangle as it is, in tiles that are all roots."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.assembly import Assembly, runs
from trompe.horizon_file.data import BLENDED, ONE_SIDED, HorizonData, to_z_up
from trompe.level import Level
from trompe.level.materials import to_srgb
from trompe.runtime.horizon.buffers import Columns
from trompe.runtime.horizon.mesh_builder import MeshBuilder, Variant
from trompe.runtime.horizon.model_surfaces import VERTEX, Surface, engine_texture, surfaces_of
from trompe.runtime.horizon.pages import PageTextures

PIECES, SMALLEST_PIECE = 256, 512
"""A mesh with more than its share of the triangles is cut up, so that tiles have small boxes."""
TILES = 16
"""Shared among its surfaces by their triangles. Each surface has at least one."""
SMALLEST_TILE = 2000
"""In triangles. Fewer cost less to draw than a draw call does."""
EXACT = 0.2
"""As an error in pixels, it gives the least overlap with the level."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelData(HorizonData):
    """Unlike pages, its textures may repeat and cut holes."""

    tile_surfaces: list[Surface]
    vertex_uvs: NDArray[np.float32]
    """(V, 4) on its surface's two textures. It has no rows if no surface has any."""


class ModelBuilder(MeshBuilder):
    data: ModelData

    def variant_of(self, tile: int) -> Variant:
        _, cutoff, image, _, glow = self.data.tile_surfaces[tile]
        textured, variant = bool(image or glow), super().variant_of(tile)
        return variant._replace(
            cutoff=cutoff, textured=textured, pages=textured, emission_pages=bool(glow)
        )

    def pages_of(
        self, tile: int, atlas: PageTextures | None = None
    ) -> tuple[PageTextures, PageTextures]:
        return self._surfaces[self.data.tile_surfaces[tile]], PageTextures()

    def columns(self, mesh: Assembly, names: NDArray[np.uint32]) -> Columns:
        columns, uvs = super().columns(mesh, names), self.data.vertex_uvs
        return columns | {"trompe_uvs": [uvs.take(mesh.rows, 0)]} if len(uvs) else columns

    @cached_property
    def _surfaces(self) -> dict[Surface, PageTextures]:
        texture = cache(partial(engine_texture, linear=self.variant.linear))
        return {
            each: PageTextures(
                texture(each.image, each.image_alpha, each.cutoff > 0),
                texture(each.emission_image, False, False),
            )
            for each in set(self.data.tile_surfaces)
        }


def data_of(level: Level, lit: bool) -> ModelData:
    size = max(SMALLEST_PIECE, level.triangle_count // PIECES)
    pieces = [
        (index, surface, *piece)
        for index, mesh in enumerate(level.meshes)
        for surface, rows, triangles in surfaces_of(mesh, level.linear, lit)
        for piece in _cut_up(rows, triangles, size)
    ]
    owners, surfaces, rows, triangles = zip(*pieces, strict=True)
    counts = np.array([(len(each[2]), len(each[3])) for each in pieces])
    firsts = counts.cumsum(axis=0) - counts
    vertices: NDArray[Any] = np.concatenate(rows, dtype=VERTEX)
    low, high = (
        each.reduceat(vertices["point"], firsts[:, 0]) for each in (np.minimum, np.maximum)
    )
    middles = (low + high) / 2

    pieces_of = np.bincount(owners, minlength=len(level.meshes))
    meshes = runs((pieces_of.cumsum() - pieces_of)[level.mesh_of], pieces_of[level.mesh_of])
    placements = np.arange(len(level.mesh_of)).repeat(pieces_of[level.mesh_of])
    matrices = to_z_up(level.up) @ level.matrices[placements, :3]
    centres = np.einsum("nij,nj->ni", matrices[..., :3], middles[meshes]) + matrices[..., 3]
    origin = np.median(centres, axis=0)
    matrices[..., 3] = centres = centres - origin
    halves = np.einsum("nij,nj->ni", np.abs(matrices[..., :3]), (high - middles)[meshes])

    numbers = {surface: number for number, surface in enumerate(surfaces)}
    kinds, weights = np.array([numbers[each] for each in surfaces])[meshes], counts[meshes, 1]
    tiles = []
    for members in (np.flatnonzero(kinds == number) for number in numbers.values()):
        halvings = max(int(TILES * weights[members].sum() // weights.sum()).bit_length() - 1, 0)
        for tile in _halved(members, centres, weights, halvings):
            tiles.append(tile[meshes[tile].argsort(kind="stable")])
    tile_surfaces = [surfaces[meshes[tile[0]]] for tile in tiles]
    blended = np.array([each.blended for each in tile_surfaces])
    order, sizes = np.concatenate(tiles), np.array(list(map(len, tiles)))
    one_sided = np.maximum.reduceat(vertices["one_sided"], firsts[:, 0])[meshes]
    flags = BLENDED * blended | ONE_SIDED * np.array([one_sided[tile].any() for tile in tiles])
    boxes = [((centres - halves)[tile].min(0), (centres + halves)[tile].max(0)) for tile in tiles]

    glow = float(vertices["emission"].max())
    optional: dict[str, Any] = {}
    if lit or any(each.blended or each.cutoff for each in numbers):
        optional["vertex_color"] = _bytes(vertices["color"])
    if lit and level.colors is not None:
        optional["instance_color"] = _bytes(level.colors[placements[order]])
    if glow:
        optional["vertex_emission"] = _bytes(vertices["emission"] / max(glow, 1))
    if vertices["normal"].any():
        optional["vertex_normal"] = vertices["normal"].copy()
    textured = any(each.image or each.emission_image for each in numbers)
    return ModelData(
        distance=1,  # It is as good from any.
        error=EXACT,
        up=level.up,
        origin=tuple(origin.tolist()),
        level_name=level.source,
        lit=lit,
        linear=level.linear,
        emission_scale=max(glow, 1),
        names=level.names,
        vertices=(vertices["point"] - middles.repeat(counts[:, 0], 0)).astype(np.float32),
        triangles=np.concatenate(triangles).astype(np.uint32),
        mesh_ranges=np.stack([firsts, counts], 2).reshape(-1, 4).astype(np.uint32),
        vertex_one_sided=vertices["one_sided"] * np.uint8(255),
        instance_mesh=meshes[order].astype(np.uint32),
        instance_matrix=matrices[order].astype(np.float32),
        instance_name=placements[order].astype(np.uint32),
        tile_box=np.array(boxes, np.float32),
        tile_from=np.zeros(len(tiles), np.float32),
        tile_children=np.zeros((len(tiles), 2), np.uint32),
        tile_instances=np.c_[sizes.cumsum() - sizes, sizes].astype(np.uint32),
        tile_page=np.full(len(tiles), -1, np.int32),
        tile_flags=np.array(flags, np.uint8),
        tile_surfaces=tile_surfaces,
        vertex_uvs=np.nan_to_num(vertices["uvs"][: len(vertices) * textured], posinf=0, neginf=0),
        **optional,
    )


def _cut_up(
    vertices: NDArray[Any], triangles: NDArray[Any], size: int
) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """Into compact pieces of at most `size` triangles."""
    if len(triangles) <= size:
        return [(vertices, triangles)]
    places, everything = vertices["point"][triangles[:, 0]], np.arange(len(triangles))
    halvings = ((len(triangles) - 1) // size).bit_length()
    pieces = []
    for some in _halved(everything, places, np.full(len(triangles), SMALLEST_TILE), halvings):
        used, corners = np.unique(triangles[some], return_inverse=True)
        pieces.append((vertices[used], corners.reshape(-1, 3)))
    return pieces


def _halved(
    members: NDArray[np.intp], places: NDArray[Any], weights: NDArray[Any], times: int
) -> list[NDArray[np.intp]]:
    """The leaves of a k-d tree."""
    if not times or len(members) < 2 or weights[members].sum() < 2 * SMALLEST_TILE:
        return [members] if len(members) else []
    own = places[members]
    members = members[own[:, np.ptp(own, axis=0).argmax()].argsort(kind="stable")]
    before = weights[members].cumsum()
    middle = min(int(before.searchsorted(before[-1] / 2)) + 1, len(members) - 1)
    halves = members[:middle], members[middle:]
    return [leaf for half in halves for leaf in _halved(half, places, weights, times - 1)]


def _bytes(linear: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(np.rint(255 * to_srgb(linear).clip(0, 1)), np.uint8)
