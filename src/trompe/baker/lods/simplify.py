"""One step of simplification: ask for an error, and get the measured error back."""

from dataclasses import replace

import numpy as np

from trompe.baker.geometry.arrays import Floats, Ints, Mask, distinct, power_of_two
from trompe.baker.geometry.bvh import Bvh
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.lods.back_faces import with_backs_checked
from trompe.baker.lods.edge_collapse import Samples, Target, collapse_edges
from trompe.baker.lods.hidden_faces import visible_faces
from trompe.baker.lods.pruning import edge_middles, prunable
from trompe.baker.lods.reference import NEGLIGIBLE, Reference

WELD = 1 / 32
"""Of the tolerance. Positions are rounded to about this, which closes seams and compresses well."""
SMALL, CLUSTER_CELL = 4, 1 / 3
"""In tolerances. Components smaller than the first are clustered on a grid of the second."""
SPECK = 1 / 2
"""In tolerances. What is smaller and joins nothing, even once clustered, is dropped."""
RETRIES = 3
OVERSHOOT = 1.1
"""An object's LOD this far over its tolerance is made again. Less only delays its switch."""
HEAVY, OUTLIERS, WORST = 4_000, 0.01, 1.5
"""In a merged mesh of so many triangles, this share may be off by up to so many tolerances. To mend
them would take as long again."""


def lossless(
    mesh: TriangleMesh, locks: Floats, tolerance: float, reach: float, solid: bool = True
) -> TriangleMesh:
    """The same picture, with faces in one plane merged and hidden ones left out.

    Unless it is `solid`, as leaves and glass are not, the backs of all its faces may be seen.
    """
    if not len(mesh):
        return mesh
    mesh = collapse_edges(mesh, 1 - mesh.at(locks).astype(float), tolerance, None)
    mesh = with_backs_checked(mesh, locks, tolerance, reach) if solid else mesh
    return mesh.only(visible_faces(mesh, Bvh(mesh.corners), tolerance, reach))


def simplify(
    mesh: TriangleMesh,
    locks: Floats,
    reference: Reference,
    tolerance: float,
) -> TriangleMesh:
    """A coarser mesh, whose `errors` are its two-sided Hausdorff distance, measured at samples.

    Vertices at the positions in `locks` stay put. The error may end a little over `tolerance`.
    """
    if not len(mesh) or not len(reference.mesh):
        return mesh
    points, errors, holders = reference.samples(tolerance)
    room = (tolerance - errors[reference.mesh.triangles].mean(axis=1)).clip(0)
    room *= reference.slack.at(reference.mesh.corners.mean(axis=1))
    slacks = reference.slack.at(points)
    current, inherited, distances = reference, float(mesh.errors.max()), np.zeros(len(points))
    if reference.mesh is not mesh:
        # What is farther than this was hidden, or too small to show, in an earlier step.
        current, near = Reference(mesh, reference.reach), NEGLIGIBLE * tolerance
        within = slacks * inherited + 2 * near - errors.clip(max=0)
        distances, holders = current.bvh.nearest(points, within, near - errors.clip(max=0) / 2)
    allowances = np.maximum(slacks * (tolerance - errors), distances)
    component, sizes = mesh.components()
    samples = Samples(points, allowances, holders).where(holders >= 0)
    shows = (holders >= 0) & (sizes[component[holders]] > tolerance)
    errors, shown = errors[shows], samples.where(shows[holders >= 0])
    rows = np.arange(len(mesh)).repeat(3)
    held = Samples(
        np.r_[samples.points, edge_middles(mesh)],
        np.r_[samples.allowances, tolerance - mesh.errors[rows]],
        np.r_[samples.triangles, rows],
    )

    for left in reversed(range(RETRIES + bool(reference.outline))):
        locked = mesh.at(locks)[mesh.triangles].any(axis=1)
        stays = ~prunable(mesh, current.bvh, component, locked, held, tolerance)[component]
        kept = mesh.only(stays)
        lod = _clustered(kept, sizes[component[stays]] < SMALL * tolerance, locks, tolerance)
        if not len(lod):
            return lod
        tied = _tied(lod, shown, np.where(stays & (lod is kept), stays.cumsum() - 1, -1), tolerance)
        bounds = reference.slack.at(lod.vertices)
        if reference.outline and left:  # An object that is still far off gets a cautious try.
            bounds *= reference.outline.bounds(lod.vertices, tolerance)
        target = Target(tied, reference.bvh, room, reference.mean_share)
        lod = collapse_edges(lod, bounds * (1.0 - lod.at(locks)), tolerance, target)
        lod, strays = _measured(lod, reference, shown.points, errors, tolerance)
        most = tolerance * (OVERSHOOT if reference.outline else 1)
        strays = strays[strays[:, 3] > max(most, inherited)]
        enough = left == 1 if reference.outline else len(strays) < outliers_of(lod)
        if enough and (strays[:, 3] < WORST * tolerance).all():
            return lod
        faults = current.bvh.nearest(strays[:, :3])[1]
        if reference.outline:
            faults = np.r_[faults, reference.outline.cracks(lod, current.bvh, tolerance)]
        if not len(faults):
            return lod
        locks = np.r_[locks, mesh.corners[faults].reshape(-1, 3)]
    return lod


def outliers_of(mesh: TriangleMesh) -> int:
    return int(OUTLIERS * len(mesh)) if len(mesh) > HEAVY else 0


def _clustered(mesh: TriangleMesh, rows: Mask, locks: Floats, tolerance: float) -> TriangleMesh:
    """Vertex clustering, which joins small things that touch and drops those under a pixel."""
    small = np.zeros(len(mesh.vertices), np.bool_)
    small[mesh.triangles[rows]] = True
    if not small.any() or not (small := small & ~mesh.at(locks)).any():
        return mesh
    points, vertices = mesh.vertices[small], mesh.vertices.copy()
    cell = distinct(*np.rint(points / (CLUSTER_CELL * tolerance)).astype(np.int64).T)[1]
    means = np.stack([np.bincount(cell, column) / np.bincount(cell) for column in points.T], axis=1)
    grid = power_of_two(tolerance / 32)
    vertices[small] = np.rint(means[cell] / grid) * grid
    mesh = replace(mesh, vertices=vertices).welded()
    component, sizes = mesh.components()
    return mesh.only((sizes[component] > SPECK * tolerance) | mesh.at(locks)[mesh.triangles].any(1))


def _tied(lod: TriangleMesh, samples: Samples, row_of: Ints, tolerance: float) -> Samples:
    """The samples, moved to the LOD's triangles. `row_of` gives each old triangle's, or -1."""
    holders, allowances = row_of[samples.triangles], samples.allowances.copy()
    if (lost := holders < 0).any():
        near = NEGLIGIBLE * tolerance
        distances, holders[lost] = Bvh(lod.corners).nearest(samples.points[lost], enough=near)
        allowances[lost] = np.maximum(allowances[lost], distances)
    return Samples(samples.points, allowances * (1 - 1e-6), holders)


def _measured(
    lod: TriangleMesh,
    reference: Reference,
    points: Floats,
    errors: Floats,
    tolerance: float,
) -> tuple[TriangleMesh, Floats]:
    """The finished LOD, and (N, 4) the points where it is farthest off, each with its error."""
    bvh = Bvh(lod.corners)
    distances, holders = bvh.nearest(points, enough=NEGLIGIBLE * tolerance - errors.clip(max=0))
    errors = errors + distances / reference.slack.at(points)
    shown = visible_faces(lod, bvh, tolerance, reference.reach)
    # A face that no ray happened to leave stays if a visible sample has no other.
    orphans = np.flatnonzero(~shown[holders])
    ranks = shown.astype(float), np.ones(len(orphans))
    farther = bvh.nearest(points[orphans], 2 * tolerance, ranks=ranks)[0] - distances[orphans]
    known = float(errors.max(initial=0))
    shown[holders[orphans[errors[orphans] + farther > known]]] = True

    strays, most = reference.strays(lod, bvh, tolerance, known)
    np.maximum.at(most, holders, errors)
    lod = replace(lod, errors=most.astype(np.float32))
    return lod.only(shown), np.r_[np.column_stack([points, errors]), strays]
