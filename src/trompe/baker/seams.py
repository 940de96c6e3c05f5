"""Where two sheets of ground meet without being joined, as a hill does that is set into a plain."""

import numpy as np
from scipy.spatial import KDTree

from trompe.baker.arrays import Ints, Mask, expand
from trompe.baker.patch import Patch
from trompe.baker.topology import edges_of
from trompe.baker.vectors import distance_to_triangle

LEAST_UPWARDNESS = 0.3
"""Of a face's normal. The open foot of a wall is no seam."""
MOST_SAMPLES = 500_000
NEIGHBOURS = 12
REACH = 8
"""In typical faces. It only keeps the search quick on wide terrain."""


def on_seams(world: Patch, body: Ints, is_sheet: Mask, within: float) -> Mask:
    """The corners of level faces where one sheet's open edge meets another sheet, on both sides.

    `body` is per triangle, and `is_sheet` per body. Were these to move, the sky would show between.
    """
    found = np.zeros(len(world.vertices), bool)
    if is_sheet.sum() < 2:
        return found
    triangles, body = world.triangles[is_sheet[body]], body[is_sheet[body]]
    edges, _ = edges_of(triangles)
    is_open = np.bincount(edges.ravel())[edges] == 1
    corners = world.vertices[triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    level = np.abs(normals[:, 2]) > LEAST_UPWARDNESS * np.linalg.norm(normals, axis=1)
    face, corner = np.nonzero(is_open & level[:, None])
    if not len(face):
        return found

    start, along = corners[face, corner], corners[face, (corner + 1) % 3] - corners[face, corner]
    lengths = np.linalg.norm(along, axis=1)
    within = max(within, float(lengths.sum()) / MOST_SAMPLES)
    steps = np.ceil(lengths / within).clip(1)
    edge, step = expand(np.zeros(len(steps), int), (steps + 1).astype(int))
    samples = start[edge] + along[edge] * (step / steps[edge])[:, None]

    # Edges meet edge to edge, or run over the middle of a face that is tucked under them.
    tree, found_faces = KDTree(samples), []
    middles = corners[level].mean(axis=1)
    reach = float(np.median(np.ptp(corners[level], axis=1).max(axis=1))) * REACH + within
    for faces, points in ((face[edge], samples), (np.flatnonzero(level), middles)):
        nearby = tree.query(points, distance_upper_bound=reach)[1] < len(samples)
        faces, near = faces[nearby], tree.query(points[nearby], min(NEIGHBOURS, len(samples)))[1]
        one, sample = faces.repeat(near.shape[1]), near.ravel()
        foreign = body[one] != body[face[edge[sample]]]
        one, sample = one[foreign], sample[foreign]
        touch = distance_to_triangle(samples[sample].T, *corners[one].transpose(1, 2, 0)) <= within
        found_faces += [one[touch], face[edge[sample[touch]]]]
    found[triangles[np.concatenate(found_faces)]] = True
    return found
