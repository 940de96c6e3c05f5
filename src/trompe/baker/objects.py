"""The instanced shapes: their LODs, the page that they share, and a table of all their copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, members, starts_of
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.lods.chains import object_lods
from trompe.baker.lods.simplify import OVERSHOOT
from trompe.baker.settings import Settings
from trompe.baker.shapes import MERGED_SIZE, Shape
from trompe.baker.shapes.surfaces import SOURCE_TEXEL, Piece
from trompe.baker.textures.baking import Detail, texels_needed, textured
from trompe.baker.textures.render_mesh import RenderMesh
from trompe.baker.textures.surface import NO_SURFACE, Surface
from trompe.baker.visibility.exposure import Exposure
from trompe.baker.visibility.slack import MOST_SLACK, lod_slack
from trompe.baker.work import Workers

SHARED_TEXELS = 6 << 20
"""In the charts of all shapes. With the gaps between them, that is a page of about 26 MB."""
LOD_TEXELS = 1 << 20
DEEPEST = 12
"""In tolerances: how far a face that is on no outline may sink under the true surface."""
USUAL_SHARE = 0.5
"""Of the texels that a shape's area would take, in a typical atlas. The rest is plain or level."""
TEXEL_STEPS = 2 ** (np.arange(80) / 4)
"""The widths that texels may have, in tolerances. They are few, so that edits seldom change it."""
LOD_STEP = 2**0.5
"""From one LOD's tolerance to the next's."""
LOD_GAIN, TEXELS_PER_TRIANGLE = 0.85, 40
"""An LOD is kept if it has at most this share of the last one's triangles, and takes no more than
so many texels for each that it saves in all its copies."""
ZOOM, MOST_ZOOMED = 3.0, 50_000
"""If all instances have no more triangles than the second, they are so many times finer in the
leaves. It costs little, and serves a lens that zooms in."""


class Lod(NamedTuple):
    tolerance: float
    mesh: TriangleMesh
    texel: float
    """Their width, unless the page was too full."""
    drawn: RenderMesh


def chains_of(
    shapes: Sequence[Shape],
    tolerances: Sequence[Sequence[float]],
    settings: Sequence[Settings],
    workers: Workers,
    slacks: Sequence[float] | None = None,
) -> list[list[Lod]]:
    """Each shape's LODs at its own tolerances, with texels as fine as one page can hold.

    With `slacks`, texels are so many times finer, and LODs that gain little are left out.
    """
    tasks = [
        (s.mesh, s.cut_out, *rest) for s, *rest in zip(shapes, tolerances, settings, strict=True)
    ]
    meshes = workers.run("Simplifying objects", object_lods, tasks, len(tasks))
    own_slacks: Sequence[float | None] = [None] * len(shapes) if slacks is None else slacks
    rows = [
        (_plan(shape, chain, each, own.tolerance, slack), shape.surface, own)
        for shape, chain, each, own, slack in zip(
            shapes, meshes, tolerances, settings, own_slacks, strict=True
        )
    ]
    texels = sum(
        _texels(mesh, texel)
        for plan, surface, _ in rows
        if surface.images
        for _, mesh, texel in plan
    )
    width = 1.0
    for step in TEXEL_STEPS.tolist():
        if texels * (width / step) ** 2 <= SHARED_TEXELS:
            counts = workers.run("Sizing textures", _needed, ((*r, step) for r in rows), len(rows))
            width, texels = step, sum(counts)
            if texels <= SHARED_TEXELS:
                break
    return workers.run("Texturing objects", _textured, ((*r, width) for r in rows), len(rows))


_Plan = list[tuple[float, TriangleMesh, float]]
"""The first three of each `Lod`."""


def _texels(mesh: TriangleMesh, texel: float) -> float:
    return USUAL_SHARE * min(float(mesh.areas().sum()) / texel**2, LOD_TEXELS)


def _plan(
    shape: Shape,
    meshes: list[TriangleMesh],
    tolerances: Sequence[float],
    finest: float,
    slack: float | None,
) -> _Plan:
    plan: _Plan = []
    for mesh, tolerance in zip(meshes, tolerances, strict=True):
        texel = max(tolerance / float(lod_slack(slack or 1, len(mesh))), finest)
        if not plan or not slack:
            plan.append((tolerance, mesh, texel))
            continue
        last_tolerance, last, last_texel = plan[-1]
        texels = _texels(mesh, texel) if shape.surface.images else 0
        saved = (len(last) - len(mesh)) * len(shape.names)
        if len(mesh) < LOD_GAIN * len(last) and texels <= TEXELS_PER_TRIANGLE * saved:
            plan.append((tolerance, mesh, texel))
        elif len(shape.surface) and texel > 1.99 * last_texel:
            fewer = len(mesh) < LOD_GAIN * len(last)
            plan.append((tolerance, mesh, texel) if fewer else (last_tolerance, last, texel))
    return plan


def _detail(tolerance: float, texel: float, settings: Settings) -> Detail:
    return Detail(tolerance, texel, SOURCE_TEXEL * settings.tolerance, LOD_TEXELS, DEEPEST)


def _needed(plan: _Plan, surface: Surface, settings: Settings, width: float) -> int:
    return sum(
        texels_needed(mesh, surface, _detail(tolerance, width * texel, settings), settings)
        for tolerance, mesh, texel in plan
    )


def _textured(plan: _Plan, surface: Surface, settings: Settings, width: float) -> list[Lod]:
    lods = []
    for tolerance, mesh, texel in plan:
        drawn = textured(mesh, surface, _detail(tolerance, width * texel, settings), settings)
        lods.append(Lod(tolerance, mesh, texel, drawn))
    return lods


class _Table(NamedTuple):
    firsts: Ints
    """Each shape's first LOD."""
    tolerances: Floats
    """(shapes, LODs), and infinite past the last."""
    texels: Floats
    """Likewise."""
    triangles: Ints
    """Each LOD's."""
    errors: Floats


@dataclass(frozen=True, eq=False)
class Objects:
    """An instance is a row of the arrays here, which list the copies of one shape after another."""

    shapes: Sequence[Shape]
    chains: Sequence[Sequence[Lod]]
    exposure: Exposure
    settings: Settings
    zoom: float = 1.0

    @cached_property
    def lods(self) -> list[Lod]:
        return [lod for chain in self.chains for lod in chain]

    @cached_property
    def shape_of(self) -> Ints:
        return np.arange(len(self.shapes)).repeat([len(each.names) for each in self.shapes] or 0)

    @cached_property
    def scales(self) -> Floats:
        return np.concatenate([np.zeros(0), *(each.scales for each in self.shapes)])

    @cached_property
    def boxes(self) -> Floats:
        return np.concatenate([np.zeros((0, 2, 3)), *(e.boxes(e.mesh.box) for e in self.shapes)])

    @cached_property
    def sizes(self) -> Floats:
        diameters = np.array([each.mesh.diameter for each in self.shapes])
        return np.asarray(diameters[self.shape_of] * self.scales)

    @cached_property
    def _table(self) -> "_Table":
        counts = np.array([len(chain) for chain in self.chains], np.intp)
        errors = np.array([lod.mesh.errors.max(initial=0) for lod in self.lods], float)
        tolerances, texels = np.full((2, len(counts), counts.max(initial=0)), np.inf)
        filled = np.arange(tolerances.shape[1]) < counts[:, None]
        tolerances[filled] = np.maximum([lod.tolerance for lod in self.lods], errors / OVERSHOOT)
        texels[filled] = [lod.texel for lod in self.lods]
        triangles = np.array([len(lod.drawn) for lod in self.lods], np.intp)
        tolerances = np.maximum.accumulate(tolerances, axis=1)
        return _Table(starts_of(counts), tolerances, texels, triangles, errors)

    def _slacks(self, instances: Ints, tolerance: float) -> Floats:
        """In a tile with this tolerance."""
        return self.exposure.slacks(instances, tolerance / self.settings.angle)

    def _scales_in_tile(self, instances: Ints, tolerance: float) -> Floats:
        """Less for those deep inside the tile, which are farther from the eye than its box is."""
        boxes, scales = self.boxes[instances, :, :2], self.scales[instances]
        # The eye may be inside a leaf, and parts are joined to other tiles.
        if tolerance <= self.settings.tolerance or self.settings.part or not len(boxes):
            return scales
        insets = np.minimum(boxes[:, 0] - boxes[:, 0].min(0), boxes[:, 1].max(0) - boxes[:, 1])
        return np.asarray(scales / (1 + insets.min(axis=1) * self.settings.angle / tolerance))

    def lods_for(self, instances: Ints, tolerance: float) -> Ints:
        """The coarsest of `lods` that will do for each."""
        shape = self.shape_of[instances]
        allowed = 1.001 * tolerance / self._scales_in_tile(instances, tolerance)[:, None]
        slack, table = self._slacks(instances, tolerance)[:, None], self._table
        lods = table.firsts[shape, None] + np.arange(1, table.texels.shape[1])
        slack = lod_slack(slack, table.triangles.take(lods, mode="clip"))
        slack /= self.zoom if tolerance <= self.settings.tolerance else 1
        will_do = table.tolerances[shape, 1:] <= slack * allowed
        will_do &= table.texels[shape, 1:] <= allowed
        return np.asarray(table.firsts[shape] + will_do.cumprod(axis=1).sum(axis=1))

    def triangles(self, instances: Ints, tolerance: float) -> int:
        return int(self._table.triangles[self.lods_for(instances, tolerance)].sum())

    def error(self, instances: Ints, tolerance: float) -> float:
        """The largest, over each one's slack."""
        table, lods = self._table, self.lods_for(instances, tolerance)
        slack = lod_slack(self._slacks(instances, tolerance), table.triangles[lods])
        errors = table.errors[lods] * self._scales_in_tile(instances, tolerance)
        return float((errors / slack).max(initial=0))

    def placed(self, instances: Ints, tolerance: float) -> list[Piece]:
        """To be merged into a tile."""
        used, places = np.unique(self.lods_for(instances, tolerance), return_inverse=True)
        pieces = []
        for at, rows in zip(used.tolist(), members(places, len(used)), strict=True):
            lod, index = self.lods[at], int(self.shape_of[instances[rows[0]]])
            shape, first = self.shapes[index], np.searchsorted(self.shape_of, index)
            surface = lod.drawn.surface(self.settings.linear) if len(shape.surface) else NO_SURFACE
            pieces.append(shape.placed(lod.mesh, surface, instances[rows] - first))
        return pieces


def objects_of(
    shapes: Sequence[Shape], exposure: Exposure, settings: Settings, workers: Workers
) -> Objects:
    """With LODs from the finest that any copy needs, until the shape is merged into tiles."""
    tolerances, slacks, first = [], [], 0
    light = sum(len(shape.mesh) * len(shape.names) for shape in shapes) <= MOST_ZOOMED
    zoom = ZOOM if light and not settings.part else 1.0
    for shape in shapes:
        slack = exposure.slacks(first + np.arange(len(shape.names)), settings.distance)
        coarsest = MOST_SLACK * shape.mesh.diameter / MERGED_SIZE / settings.tolerance
        ends = np.log([(slack / shape.scales).min() / zoom, coarsest]) / np.log(LOD_STEP) + 1e-3
        steps = np.arange(int(ends.min()), int(ends[1]) + 1)
        tolerances.append((settings.tolerance * LOD_STEP**steps).astype(np.float32).tolist())
        slacks.append(round(float(np.quantile(slack, 0.9)) * 2) / 2)
        first += len(shape.names)
    chains = chains_of(shapes, tolerances, [settings] * len(shapes), workers, slacks)
    return Objects(shapes, chains, exposure, settings, zoom)
