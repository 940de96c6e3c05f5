"""A mesh as a game draws it: split vertices, with colours and places on an atlas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trompe.baker.geometry.arrays import Floats, Ints, Mask, distinct, starts_of
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.textures.images import Image, Texels, decoded, dilated
from trompe.baker.textures.surface import (
    ATTRIBUTES,
    COLOR,
    COLOR_UV,
    EMISSION,
    NO_IMAGE,
    NORMAL,
    UNLIT,
    Surface,
)
from trompe.horizon_file.shelves import packed

NO_CHART = -1
_NO_TEXELS = np.empty((0, 0, 4), np.uint8)
_COLUMNS = "vertices", "names", "one_sided", "colors", "emission", "normals", "uvs"


@dataclass(frozen=True, eq=False)
class Atlas:
    charts: Ints
    """(C, 4) the x, y, width and height of each."""
    color: Texels
    emission: Texels
    """Empty if it is black."""

    @property
    def texels(self) -> int:
        return self.color.size // 4


NO_ATLAS = Atlas(np.empty((0, 4), np.int64), _NO_TEXELS, _NO_TEXELS)


@dataclass(frozen=True, eq=False)
class RenderMesh:
    """All but `triangles` and `atlas` have a row for each vertex."""

    triangles: NDArray[np.int32]
    vertices: Floats
    names: NDArray[np.int32]
    one_sided: Mask
    colors: Texels
    emission: Texels
    normals: NDArray[np.int8]
    uvs: NDArray[np.float32]
    """In texels, from the corner of its chart's rectangle."""
    chart_of: NDArray[np.int32]
    atlas: Atlas = NO_ATLAS

    def __len__(self) -> int:
        return len(self.triangles)

    @staticmethod
    def of(mesh: TriangleMesh, *keys: Ints) -> tuple["RenderMesh", Ints]:
        """White, with vertices split where any of the (3 T,) keys differ; and each one's corner."""
        kinds = (2 * mesh.names.astype(np.int64) + mesh.one_sided).repeat(3)
        first, number = distinct(mesh.triangles.ravel(), kinds, *keys)
        return RenderMesh(
            number.reshape(-1, 3).astype(np.int32),
            mesh.vertices.take(mesh.triangles.ravel()[first], 0),
            mesh.names[first // 3],
            mesh.one_sided[first // 3],
            np.full((len(first), 4), 255, np.uint8),
            np.zeros((len(first), 4), np.uint8),
            np.zeros((len(first), 3), np.int8),
            np.zeros((len(first), 2), np.float32),
            np.full(len(first), NO_CHART, np.int32),
        ), first

    def only(self, rows: Ints) -> "RenderMesh":
        corners = self.triangles[rows].ravel()
        first, number = distinct(corners)
        columns = {name: getattr(self, name)[corners[first]] for name in (*_COLUMNS, "chart_of")}
        return replace(self, triangles=number.reshape(-1, 3).astype(np.int32), **columns)

    def page_places(self) -> Floats:
        """(V, 2) from 0 to 1 on the atlas, and zero where there is no chart."""
        corners = np.r_[self.atlas.charts[:, :2], [[0, 0]]][self.chart_of]
        return np.asarray((corners + self.uvs) / np.maximum(self.atlas.color.shape[1::-1], 1))

    def surface(self, linear: bool) -> Surface:
        """To bake a coarser mesh from."""
        attributes = np.zeros((len(self.vertices), ATTRIBUTES), np.float32)
        attributes[:, COLOR:EMISSION] = decoded(self.colors, True)
        attributes[:, EMISSION:NORMAL] = decoded(self.emission, linear)[:, :3]
        attributes[:, NORMAL:COLOR_UV] = self.normals
        attributes[:, COLOR_UV:UNLIT] = np.tile(self.page_places(), 2)
        images = tuple(Image(each) for each in (self.atlas.color, self.atlas.emission) if each.size)
        textured, first = self.chart_of != NO_CHART, self.triangles[:, 0]
        attributes[textured, EMISSION:NORMAL] = len(images) == 2
        own = [at if at < len(images) else NO_IMAGE for at in range(2)]
        image_of = np.where(textured[first, None], own, NO_IMAGE).astype(np.int32)
        return Surface(
            self.vertices, self.triangles, attributes, image_of, images, self.names[first]
        )


def on_one_atlas(meshes: Sequence[RenderMesh]) -> list[RenderMesh]:
    """With all their charts packed again, together."""
    atlases = [mesh.atlas for mesh in meshes]
    if not any(atlas.texels for atlas in atlases):
        return list(meshes)
    charts, shape = packed(np.concatenate([atlas.charts[:, 2:] for atlas in atlases]))
    firsts = starts_of(np.array([len(atlas.charts) for atlas in atlases])).tolist()
    images, drawn = [], np.zeros(shape, np.bool_)
    for x, y, width, height in charts.tolist():
        drawn[y : y + height, x : x + width] = True
    for name in ("color", "emission"):
        olds = [getattr(atlas, name) for atlas in atlases]
        image = np.zeros((*shape, 4), np.uint8) if any(old.size for old in olds) else _NO_TEXELS
        image[..., 3] = 255
        for atlas, old, first in zip(atlases, olds, firsts, strict=True):
            moves = np.c_[atlas.charts, charts[first:][: len(atlas.charts), :2]]
            for x, y, width, height, to_x, to_y in moves.tolist() if old.size else ():
                image[to_y:, to_x:][:height, :width] = old[y:, x:][:height, :width]
        images.append(dilated(image, drawn) if image.size else image)
    shared = Atlas(charts, *images)
    return [
        replace(mesh, chart_of=mesh.chart_of + np.int32(first) * (mesh.chart_of >= 0), atlas=shared)
        for mesh, first in zip(meshes, firsts, strict=True)
    ]


def joined_render_meshes(meshes: Sequence[RenderMesh]) -> RenderMesh:
    if len(meshes) == 1:
        return meshes[0]
    meshes = on_one_atlas(meshes)
    offsets = starts_of(np.array([len(mesh.vertices) for mesh in meshes])).astype(np.int32)
    return RenderMesh(
        np.concatenate([mesh.triangles + at for mesh, at in zip(meshes, offsets, strict=True)]),
        **{
            name: np.concatenate([getattr(mesh, name) for mesh in meshes])
            for name in (*_COLUMNS, "chart_of")
        },
        atlas=meshes[0].atlas,
    )
