"""The baked data. docs/format.md describes the same arrays as they lie in a file.

Every position is Z-up, right-handed and relative to `origin`, whatever the level's own frame.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

BLENDED, ONE_SIDED = 1, 2
"""The bits of `tile_flags`."""
SECTORS, EVERY_SECTOR = 8, 255
"""The bits of `instance_sectors`, and all of them set."""
NO_PAGE = -1
UNTEXTURED, TILE_PAGE = -1.0, 2.0
"""A vertex's u if it has no texture, and what is added to its u if it is on its tile's own page."""
LAST_MIP = 2
"""Charts lie far enough apart for this many halvings of a page."""
Texels = NDArray[np.uint8]


def to_z_up(up: Literal["y", "z"]) -> NDArray[np.float64]:
    """(3, 3) from a level's own axes to these, acting on column vectors."""
    return np.eye(3) if up == "z" else np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Page:
    """A texture atlas. Its images stay deflated until a tile needs them."""

    width: int
    height: int
    color: bytes
    emission: bytes = b""

    @staticmethod
    def of(
        color: Texels, emission: Texels | None = None, *, deflation: int = zlib.Z_BEST_COMPRESSION
    ) -> "Page":
        """From (height, width, 4) sRGB texels, whose first row is at v = 0.

        `deflation` is zlib's level. A page that is only drawn is not worth deflating.
        """
        images = [color] if emission is None else [color, emission]
        streams = (zlib.compress(each.tobytes(), deflation) for each in images)
        return Page(color.shape[1], color.shape[0], *streams)

    @property
    def texel_bytes(self) -> int:
        return 4 * self.width * self.height * (1 + bool(self.emission))

    def texels(self, image: bytes) -> Texels:
        """Of `color` or `emission`, as `of` takes them. Damage raises ValueError or zlib.error."""
        content = inflated(image, 4 * self.width * self.height)
        return np.frombuffer(content, np.uint8).reshape(self.height, self.width, 4)

    def images(self) -> list[Texels]:
        """Its colour, and its emission if it has any."""
        return [self.texels(image) for image in (self.color, self.emission) if image]


class KitShape(NamedTuple):
    meshes: tuple[int, ...]
    """Its LODs, finest first."""
    distances: tuple[float, ...]
    """From which each will do, at a scale of 1. The first is zero."""


class KitPiece(NamedTuple):
    shape: int
    matrix: tuple[float, ...]
    """Three rows of four, from the shape to its model."""


@dataclass(frozen=True)
class Kit:
    """Models that a game places as it runs."""

    shapes: tuple[KitShape, ...]
    models: dict[str, tuple[KitPiece, ...]]


def _none(element: str, *row: int) -> Callable[[], Any]:
    return lambda: np.empty((0, *row), element)


@dataclass(frozen=True, eq=False, kw_only=True)
class HorizonData:
    distance: float
    """The far plane that this was baked for."""
    error: float
    """The bound, in pixels at 1080 rows and a 60° vertical field of view."""
    reached_error: float = 0.0
    """The largest error that was measured on any tile, from where it is first drawn."""
    up: Literal["y", "z"] = "z"
    """The level file's up axis. A Y-up level's (x, y, z) is (x, -z, y) here."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Kept apart, in double precision, so that the arrays stay exact far from zero."""
    level_name: str = ""
    level_fingerprint: str = ""
    """Of the whole level's geometry, to tell when a horizon is out of date."""
    lit: bool = False
    """Whether it has colour."""
    linear: bool = True
    """Whether Panda3D shades this level with linear colours, or with its sRGB numbers."""
    emission_scale: float = 1.0
    """Multiplies all emission, once that is linear."""
    roughness: float = 1.0
    metallic: float = 0.0
    """Both as in glTF, of most of the level's surface."""
    names: list[tuple[str, ...]] = field(default_factory=list)
    """Node names, each with its ancestors', outermost first."""

    vertices: NDArray[np.float32] = field(default_factory=_none("<f4", 3))
    triangles: NDArray[np.uint32] = field(default_factory=_none("<u4", 3))
    """Counted from the first vertex of their mesh."""
    mesh_ranges: NDArray[np.uint32] = field(default_factory=_none("<u4", 4))
    """First vertex, vertex count, first triangle, triangle count."""

    # Each of these has a row for every vertex, or none at all.
    vertex_name: NDArray[np.float32] = field(default_factory=_none("<f4"))
    """A whole number to add to `instance_name`, so that names survive in a merged mesh."""
    vertex_uv: NDArray[np.float32] = field(default_factory=_none("<f4", 2))
    vertex_color: NDArray[np.uint8] = field(default_factory=_none("u1", 4))
    """sRGB and alpha."""
    vertex_emission: NDArray[np.uint8] = field(default_factory=_none("u1", 4))
    """sRGB and a spare."""
    vertex_normal: NDArray[np.float32] = field(default_factory=_none("<f4", 3))
    """Of any length. Zero stands for the face's own normal."""
    vertex_one_sided: NDArray[np.uint8] = field(default_factory=_none("u1"))
    """255 if its triangles must not be drawn from behind, and else 0."""

    instance_mesh: NDArray[np.uint32] = field(default_factory=_none("<u4"))
    instance_matrix: NDArray[np.float32] = field(default_factory=_none("<f4", 3, 4))
    """Acting on column vectors."""
    instance_name: NDArray[np.uint32] = field(default_factory=_none("<u4"))
    instance_color: NDArray[np.uint8] = field(default_factory=_none("u1", 4))
    """sRGB and 255. It has a row for every instance, or none."""
    instance_sectors: NDArray[np.uint8] = field(default_factory=_none("u1"))
    """A bit for each sector from which it can meet the sky. A row for every instance, or none."""

    tile_box: NDArray[np.float32] = field(default_factory=_none("<f4", 2, 3))
    """Lowest and highest corner, round the tile and all below it."""
    tile_from: NDArray[np.float32] = field(default_factory=_none("<f4"))
    """The distance from its box at which it is good enough."""
    tile_children: NDArray[np.uint32] = field(default_factory=_none("<u4", 2))
    """First and count. Children come after their parent, and the roots before all others."""
    tile_instances: NDArray[np.uint32] = field(default_factory=_none("<u4", 2))
    """First and count."""
    tile_page: NDArray[np.int32] = field(default_factory=_none("<i4"))
    tile_flags: NDArray[np.uint8] = field(default_factory=_none("u1"))

    pages: tuple[Page, ...] = ()
    shared_page: int = NO_PAGE
    """The page of the meshes that many tiles place."""
    kit: Kit | None = None

    @property
    def roots(self) -> range:
        return range(len(self.tile_children) - int(self.tile_children[:, 1].sum()))

    def children_of(self, tile: int) -> range:
        first, count = self.tile_children[tile].tolist()
        return range(first, first + count)

    def instances_of(self, tile: int) -> slice:
        first, count = self.tile_instances[tile].tolist()
        return slice(first, first + count)

    @property
    def overlap(self) -> float:
        """The share of the far plane by which the horizon must reach inside it.

        Simplified ground may lie a little above the real one. A ray that passed under it before the
        horizon begins, and meets the real ground only beyond the far plane, would show the sky.
        """
        return min(max(0.05 * self.error, 0.01), 0.4)


def inflated(block: bytes | memoryview, size: int) -> bytes:
    inflater = zlib.decompressobj()
    content = inflater.decompress(block, size + 1)
    if not inflater.eof or len(content) != size:
        raise ValueError("an array does not end where it should")
    return content
