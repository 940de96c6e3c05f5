"""Leaving out what lies on something larger: trim, clutter, and the underside of a slab."""

from dataclasses import replace

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, Mask
from trompe.baker.geometry.bvh import Bvh
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.lods.edge_collapse import Samples
from trompe.baker.lods.outline import Outline
from trompe.baker.lods.reference import NEGLIGIBLE

PRUNE_RATIO = 4
"""A component may be pruned only for lying on one of this many times its area. Among equals, such
as loose bricks, pruning would leave lace."""
HIGHEST_TRIM = 3.0
"""In tolerances: how far a component that is seldom on the outline may stand out, and still go."""
LEVEL, THICKEST_SLAB = 0.9, 0.75
"""The cosine of a slab's steepest slope, and its greatest thickness in tolerances."""
_PROBES = np.r_[0.03 + 0.91 * np.eye(3), 0.485 - 0.455 * np.eye(3), np.full((1, 3), 1 / 3)]


def prunable(
    mesh: TriangleMesh, bvh: Bvh, component: Ints, locked: Mask, samples: Samples, tolerance: float
) -> Mask:
    """The components whose samples are all near enough to a much larger one that stays."""
    areas = np.bincount(component, mesh.areas())
    goes = PRUNE_RATIO * areas <= areas.max()
    goes[component[locked]] = False
    owner = component[samples.triangles]
    for ranks in (areas, None):
        if not len(asked := np.flatnonzero(goes[owner])):
            break
        own = (np.where(goes, 0, areas) if ranks is None else ranks)[component]
        wanted = PRUNE_RATIO * areas[owner[asked]]
        near = samples.allowances[asked].clip(NEGLIGIBLE * tolerance)
        found = bvh.nearest(samples.points[asked], near, 0.99 * near, (own, wanted))[1]
        goes[owner[asked[found < 0]]] = False
    return goes


def edge_middles(mesh: TriangleMesh) -> Floats:
    """(3 T, 3). A pole's corners may all be near other things, and its middle not."""
    return np.asarray((mesh.corners + mesh.corners[:, [1, 2, 0]]).reshape(-1, 3) / 2)


def without_trim(lod: TriangleMesh, outline: Outline, tolerance: float) -> TriangleMesh:
    """Edge collapse leaves a sill or a bench as a sliver, which meets the bound and shows nothing.

    A lit bake paints it on what it stood on instead.
    """
    if not len(lod):
        return lod
    points = np.r_[lod.corners.reshape(-1, 3), edge_middles(lod)]
    rows = np.tile(np.arange(len(lod)).repeat(3), 2)
    slack = outline.bounds(points, tolerance).clip(max=HIGHEST_TRIM)
    samples = Samples(points, slack * tolerance - lod.errors[rows], rows)
    component = lod.components()[0]
    goes = prunable(lod, Bvh(lod.corners), component, lod.thin, samples, tolerance)[component]
    if not goes.any():
        return lod
    kept, gone = lod.only(~goes), goes[rows]
    distances, nearest = Bvh(kept.corners).nearest(points[gone])
    errors = kept.errors.copy()
    np.maximum.at(errors, nearest, (distances + lod.errors[rows[gone]]) / slack[gone])
    return replace(kept, errors=errors)


def without_undersides(lod: TriangleMesh, tolerance: float) -> TriangleMesh:
    """A thin slab keeps its top alone, which is drawn from both sides."""
    if not len(lod):
        return lod
    rises = lod.unit_normals()[:, 2]
    component, shadows = lod.components()[0], lod.areas() * rises
    under, over = (np.bincount(component, each.clip(0)) for each in (-shadows, shadows))
    closed = (under > over / 2)[component]  # A fold in the ground would open if its middle went.
    tops = (rises > LEVEL) & ~lod.one_sided
    rows = np.flatnonzero((rises < -LEVEL) & closed & ~lod.thin)
    if not (tops.any() and len(rows)):
        return lod
    # The two may have crossed, so the rays start below.
    reach = THICKEST_SLAB * tolerance
    starts = np.einsum("pc,tck->tpk", _PROBES, lod.corners[rows]).reshape(-1, 3) - (0, 0, reach)
    hits = Bvh(lod.corners[tops]).cast(starts, np.tile([0, 0, 1.0], (len(starts), 1)), 2 * reach)
    stays = np.ones(len(lod), np.bool_)
    stays[rows] = (hits < 0).reshape(len(rows), -1).any(axis=1)
    return lod.only(stays)
