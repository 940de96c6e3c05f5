"""Dropping the shells that hug a larger one: window frames, signs, gutters."""

from dataclasses import replace

import numpy as np

from trompe.baker.arrays import (
    Floats,
    Ints,
    Mask,
    greatest,
    index_of_least,
    join,
    rank_within,
)
from trompe.baker.patch import Patch
from trompe.baker.topology import shells_of
from trompe.baker.vectors import distance_to_triangle

HOSTS_PER_OBJECT = 256
"""Only an object's largest triangles take guests, which keeps the search linear."""
PASSES = 2
WITNESSES_PER_HOST = 5


def absorb(patch: Patch, tolerance: Floats) -> Patch:
    """Drop each shell that is wholly within tolerance of larger ones of the same object.

    The patch's labels are objects, and `tolerance` is per object.
    """
    for _ in range(PASSES):
        before = len(patch.triangles)
        patch = _absorb_once(patch, tolerance)
        if len(patch.triangles) == before:
            break
    return patch


def _absorb_once(patch: Patch, object_tolerance: Floats) -> Patch:
    shell, shells = shells_of(patch.triangles)
    object_of = greatest(shell, patch.labels, shells, 0)
    tolerance = object_tolerance[object_of]
    areas = patch.areas()
    seniority = rank_within(object_of, np.bincount(shell, areas))

    hosts = np.flatnonzero(rank_within(patch.labels, -areas) < HOSTS_PER_OBJECT)
    hosts = hosts[np.argsort(patch.labels[hosts], kind="stable")]
    guest, host = join(object_of, np.bincount(patch.labels[hosts], minlength=len(object_tolerance)))
    host = hosts[host]
    senior = seniority[shell[host]] > seniority[guest]
    guest, host = guest[senior], host[senior]
    shell_box = patch.boxes(shell, shells)
    host_box = patch.boxes(np.arange(len(shell)), len(shell))
    for axis in range(3):
        gap = np.maximum(
            shell_box[guest, 0, axis] - host_box[host, 1, axis],
            host_box[host, 0, axis] - shell_box[guest, 1, axis],
        )
        near = gap <= tolerance[guest]
        guest, host = guest[near], host[near]
    if not len(guest):
        return patch

    host_counts = np.bincount(guest, minlength=shells)
    points, point_shell = _samples(patch, shell, host_counts > 0)
    point, pair = join(point_shell, host_counts)
    columns = np.ascontiguousarray(patch.vertices.T)
    corners = (columns.take(corner[host[pair]], 1) for corner in patch.triangles.T)
    gaps = distance_to_triangle(points.T.take(point, 1), *corners)
    nearest = index_of_least(point, gaps, len(points))
    gaps, hearer = gaps[nearest], host[pair[nearest]]

    hugging = (host_counts > 0) & (greatest(point_shell, gaps, shells, 0) <= tolerance)
    # A guest whose host is leaving waits for the next pass.
    leaving = hugging & (np.bincount(point_shell, hugging[shell[hearer]], shells) == 0)
    heard = np.flatnonzero(leaving[point_shell])
    heard = heard[rank_within(hearer[heard], -gaps[heard]) < WITNESSES_PER_HOST]
    return replace(
        patch,
        witnesses=np.concatenate([patch.witnesses, points[heard]]),
        witness_of=np.concatenate([patch.witness_of, hearer[heard]]),
    ).keeping(~leaving[shell])


def _samples(patch: Patch, shell: Ints, wanted: Mask) -> tuple[Floats, Ints]:
    """The corners, face centres and witnesses of the wanted shells, and the shell of each."""
    triangles, owner = patch.triangles[wanted[shell]], shell[wanted[shell]]
    corners = np.unique(owner[:, None] << 32 | triangles)
    heard = wanted[shell[patch.witness_of]]
    points = [
        patch.vertices[corners & 0xFFFFFFFF],
        patch.vertices[triangles].mean(axis=1),
        patch.witnesses[heard],
    ]
    return np.concatenate(points), np.concatenate(
        [corners >> 32, owner, shell[patch.witness_of[heard]]]
    )
