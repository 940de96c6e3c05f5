"""Baking a surface onto a simplified mesh. Each chart gets only as many texels as it needs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, distinct, dots, greatest, lengths, sums, unit
from trompe.baker.geometry.bvh import Bvh
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.geometry.sampling import barycentric, directions, points_on, turns_of
from trompe.baker.lods.hidden_faces import CLEARANCE
from trompe.baker.settings import Settings
from trompe.baker.textures.charts import (
    Charts,
    areas_of,
    charts_of,
    padded,
    rasterized,
    texel_sides,
)
from trompe.baker.textures.images import Texels, dilated, encoded
from trompe.baker.textures.lights import lost_lights, point_lights
from trompe.baker.textures.normals import corner_normals
from trompe.baker.textures.projection import CAGE, Projection
from trompe.baker.textures.render_mesh import (
    NO_ATLAS,
    NO_CHART,
    Atlas,
    RenderMesh,
    joined_render_meshes,
)
from trompe.baker.textures.surface import COLOR, EMISSION, NORMAL, Surface
from trompe.horizon_file.shelves import BLOCK, packed
from trompe.horizon_file.validation import LARGEST_PAGE

PROBE_AREA = 12
"""Texels for each pair of rays that finds out how much detail a chart has."""
PROBE_STEP = 2
"""Texels between the two."""
PLAIN_PROBES = 32
"""The most pairs for a triangle, where the surface has one colour and only normals to find."""
PLAIN = 2.5, 16
"""Of 255. A chart whose colours stray by less, on average and at most, takes a vertex colour."""
SOFT = ((4, 1.5, 8), (2, 3.0, 24))
"""A chart's texels are so many times as wide if its probes differ by less than this, likewise."""
LEVEL_GROUND, GROUND_SIDE, GROUND_TEXEL = 0.99, 48, 2.0
"""A chart whose mean normal rises so much, and that is so many texels wide, has texels so many
times as wide. From beyond the far plane it is seen nearly edge-on, and read from a mipmap
anyway."""
SMALLEST_CHART, LARGEST_CHART = 2.0, LARGEST_PAGE // 2
"""Texels along its longer side. A smaller one takes a vertex colour."""
RAYS = 4, 10
"""For a texel: the fewest, and the most where it is far wider than those that it is baked from."""
STEPS = 4, 5
"""Of 255. Texels of colour and of emission are multiples of these, which halves the file. On an
even page that would shift its whole colour, and show beside the next."""
FACING_RAYS = 6
"""From each side of a face, to find the one that is seen."""
MOST_GROWTHS = 40
"""Of the texels, by a fifth or more each time, until the charts fit."""


class Detail(NamedTuple):
    tolerance: float
    """The mesh's, in the level's units."""
    texel: float
    source_texel: float
    """The size of the finest detail that the surface has."""
    most_texels: int
    deepest: float = CAGE
    """In tolerances: how far the mesh may lie behind the surface."""
    square: Floats | None = None
    """(2, 2) the part of the surface that is this mesh's own, if it is not all of it."""


def textured(mesh: TriangleMesh, source: Surface, detail: Detail, settings: Settings) -> RenderMesh:
    if not len(source):
        return RenderMesh.of(mesh)[0]
    bvh = Bvh(mesh.corners) if len(mesh) else None
    lights = None
    if len(lost := lost_lights(mesh, bvh, source, detail.tolerance, detail.square, settings)):
        lights = point_lights(source.only(lost), detail.tolerance, settings)
        source = source.darkened(lost)  # Or what they sit on would give their light again.
    baked = _baked(mesh, bvh, source, detail, settings) if bvh else RenderMesh.of(mesh)[0]
    return baked if lights is None else joined_render_meshes([baked, lights])


def texels_needed(mesh: TriangleMesh, source: Surface, detail: Detail, settings: Settings) -> int:
    """About as many as `textured` would use, at a tenth of its cost."""
    if not len(source) or not len(mesh):
        return 0
    _, _, charts, _, _, widths, _ = _laid_out(mesh, Bvh(mesh.corners), source, detail, settings)
    return int(padded(charts.sizes / widths[:, None])[np.isfinite(widths)].prod(axis=1).sum())


def _baked(
    mesh: TriangleMesh, bvh: Bvh, source: Surface, detail: Detail, settings: Settings
) -> RenderMesh:
    mesh = _facing_out(mesh, bvh, detail.tolerance, settings.reach)
    projection, texel, charts, probes, means, widths, growth = _laid_out(
        mesh, bvh, source, detail, settings
    )
    rays = int(np.clip(1.5 * growth * texel / detail.source_texel, *RAYS))

    has_texels = np.isfinite(widths)
    chart_of = np.where(has_texels, has_texels.cumsum() - 1, NO_CHART)[charts.chart_of]
    sizes = charts.sizes / widths[:, None]
    uvs = charts.places / widths[charts.chart_of, None, None]
    uvs = (uvs + ((padded(sizes) - sizes) / 2)[charts.chart_of, None]) * (chart_of >= 0)[
        :, None, None
    ]
    atlas = NO_ATLAS
    if has_texels.any():
        rectangles, shape = packed(padded(sizes[has_texels]))
        rows = np.flatnonzero(chart_of >= 0)
        limits = rectangles[chart_of[rows]]
        owners, points = rasterized(
            mesh.corners[rows], uvs[rows] + limits[:, None, :2], limits, shape
        )
        drawn, sides = owners >= 0, texel_sides(mesh.corners, uvs)
        samples = projection.at(rows[owners[drawn]], points[drawn], sides, rays)
        even = (255 * np.sqrt(samples[:, COLOR:NORMAL].clip(0))).std(axis=0).max() < 2 * STEPS[0]
        color, emission = _bytes(samples, settings.linear, (1, 1) if even else STEPS)
        glow = _page(emission, drawn) if emission[:, :3].any() else NO_ATLAS.emission
        atlas = Atlas(rectangles, _page(color, drawn), glow)

    colors, emission = _bytes(means, settings.linear)
    colors[has_texels], emission[has_texels] = 255, 0
    colors, emission = colors[charts.chart_of], emission[charts.chart_of]
    normals = corner_normals(mesh, probes.rows, probes.weights, probes.samples, texel)
    looks = distinct(chart_of, colors.view("u4")[:, 0], emission.view("u4")[:, 0])[1]
    result, first = RenderMesh.of(mesh, looks.repeat(3), *normals.T)
    return replace(
        result,
        colors=colors[first // 3],
        emission=emission[first // 3],
        normals=normals[first],
        uvs=(np.rint(uvs.reshape(-1, 2)[first] * 8) / 8).astype(np.float32),
        chart_of=chart_of[first // 3].astype(np.int32),
        atlas=atlas,
    )


def _laid_out(
    mesh: TriangleMesh, bvh: Bvh, source: Surface, detail: Detail, settings: Settings
) -> tuple[Projection, float, Charts, "_Probes", Floats, Floats, float]:
    """All that is known before a texel is baked."""
    cage = CAGE * detail.tolerance, detail.deepest * detail.tolerance
    projection = Projection(mesh, bvh, source, cage, settings.linear)
    # A sea may be far too wide even to probe at the texel that was asked for.
    texel = max(detail.texel, float(np.sqrt(mesh.areas().sum() / (32 * detail.most_texels))))
    charts = charts_of(mesh, bvh, texel)
    plain = not source.images and not np.ptp(source.attributes[:, :NORMAL], axis=0).any()
    probes = _probed(mesh, charts, projection, texel, PLAIN_PROBES if plain else None)
    means, widths = _needs(probes, charts, settings.linear)
    areas = mesh.areas() + 1e-300
    rises = np.bincount(charts.chart_of, areas * mesh.unit_normals()[:, 2])
    level = rises > LEVEL_GROUND * np.bincount(charts.chart_of, areas)
    widths = widths.clip(
        np.where(level & (charts.sizes.min(axis=1) > GROUND_SIDE), GROUND_TEXEL, 1)
    )
    widths, growth = _fitted(widths, charts.sizes, detail.most_texels)
    return projection, texel, charts, probes, means, widths, growth


def _facing_out(mesh: TriangleMesh, bvh: Bvh, tolerance: float, reach: float) -> TriangleMesh:
    """With faces turned over that are seen only from behind, as they are in untidy levels."""
    normals, corners, rows = mesh.unit_normals(), mesh.corners, np.flatnonzero(~mesh.one_sided)
    opened = np.zeros(len(mesh), np.bool_)
    for side in (1, -1):
        for turn in range(FACING_RAYS):
            along = directions(np.full(len(rows), turn)) * (0.8, 0.8, 0.4) + side * normals[rows]
            # What can be seen only from below, such as a terrain's back, does not count.
            along[:, 2] = along[:, 2].clip(0.02)
            along, numbers = unit(along), np.full(len(rows), turn)
            starts = points_on(corners[rows], numbers) + CLEARANCE * tolerance * along
            free = (bvh.cast(starts, along, reach) < 0) & (side * dots(along, normals[rows]) > 0)
            opened[rows[free]] = side < 0
            rows = rows[~free]
    return replace(
        mesh, triangles=np.where(opened[:, None], mesh.triangles[:, ::-1], mesh.triangles)
    )


class _Probes(NamedTuple):
    rows: Ints
    """Each one's triangle."""
    weights: Floats
    """(N, 3) of the triangle's corners."""
    areas: Floats
    """That each stands for."""
    samples: Floats
    beside: Floats
    """The samples `PROBE_STEP` texels away, or less in a small triangle."""


def _probed(
    mesh: TriangleMesh, charts: Charts, projection: Projection, texel: float, most: int | None
) -> _Probes:
    counts = (areas_of(charts.places) // PROBE_AREA + 2).clip(2, most).astype(np.int64)
    rows, turns = turns_of(counts)
    corners, weights = mesh.corners[rows], barycentric(turns + 1)
    points = np.einsum("nc,nck->nk", weights, corners)
    aside = points_on(corners, 3 * turns + 7) - points
    aside *= np.minimum(PROBE_STEP * texel / (lengths(aside) + 1e-300), 1)[:, None]
    areas = (mesh.areas() / counts + 1e-300)[rows]
    samples = projection.at(rows, points)
    return _Probes(rows, weights, areas, samples, projection.at(rows, points + aside))


def _needs(probes: _Probes, charts: Charts, linear: bool) -> tuple[Floats, Floats]:
    """Each chart's mean sample, and how many times wider its texels may be. Infinite for none."""
    chart, count = charts.chart_of[probes.rows], len(charts.sizes)
    shares = probes.areas / np.bincount(chart, probes.areas)[chart]
    means = sums(chart, shares[:, None] * (probes.samples + probes.beside)[:, :NORMAL] / 2, count)

    def seen(samples: Floats) -> Floats:
        """About as sRGB has them."""
        values = samples[:, :NORMAL].clip(0)
        values[:, : NORMAL if linear else EMISSION] **= 0.5
        return np.asarray(255 * values)

    def spread(one: Floats, other: Floats) -> tuple[Floats, Floats]:
        gaps = np.abs(one - other).max(axis=1)
        return np.sqrt(np.bincount(chart, shares * gaps**2)), greatest(chart, gaps, count)

    here, beside, middle = seen(probes.samples), seen(probes.beside), seen(means)[chart]
    widths, (typical, most) = np.ones(count), spread(here, beside)
    for width, allowed, at_most in reversed(SOFT):
        widths[(typical < allowed) & (most < at_most)] = width
    typical, most = np.maximum(spread(here, middle), spread(beside, middle))
    widths[(typical < PLAIN[0]) & (most < PLAIN[1])] = np.inf
    return means, widths


def _fitted(widths: Floats, sizes: Floats, most_texels: int) -> tuple[Floats, float]:
    """The widths, grown until all charts fit, and by how much."""
    longest, growth = sizes.max(axis=1), 1.0
    for _ in range(MOST_GROWTHS):
        grown = np.maximum(widths.clip(growth), longest / (LARGEST_CHART - 2 * BLOCK))
        grown[longest < SMALLEST_CHART * growth] = np.inf
        texels = padded(sizes / grown[:, None])[np.isfinite(grown)].prod(axis=1).sum()
        if texels <= most_texels:
            break
        growth *= max(1.2, float(texels / most_texels) ** 0.25)
    return grown, growth


def _bytes(samples: Floats, linear: bool, steps: tuple[int, int] = (1, 1)) -> tuple[Texels, Texels]:
    """(N, 4) colour, and (N, 4) emission."""
    emission = np.c_[samples[:, EMISSION:NORMAL], np.ones(len(samples))]
    return encoded(samples[:, COLOR:EMISSION], True, steps[0]), encoded(emission, linear, steps[1])


def _page(texels: Texels, drawn: np.ndarray) -> Texels:
    page = np.zeros((*drawn.shape, 4), np.uint8)
    page[drawn] = texels
    return dilated(page, drawn)
