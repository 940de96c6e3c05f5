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
    renumber,
    starts_of,
)
from trompe.baker.collapse import WITNESSES_PER_TRIANGLE
from trompe.baker.patch import Patch
from trompe.baker.topology import shells_of
from trompe.baker.vectors import distance_to_triangle

HOSTS_PER_OBJECT = 256
"""Only an object's largest triangles take guests, which keeps the search linear."""


def absorb(patch: Patch, tolerance: float) -> Patch:
    """Drop each shell that lies wholly within tolerance of one larger shell of its object.

    One, because a leg that is half near the roof and half near its tank is what holds the tank up.
    The patch's labels are objects.
    """
    shell, shells = shells_of(patch.triangles)
    guest, host = _neighbours(patch, shell, shells, tolerance)
    if not len(guest):
        return patch
    # A meeting is a guest with the near triangles of one larger shell.
    meeting, meetings = renumber(guest, shell[host])
    order = np.argsort(meeting, kind="stable")
    host, sizes = host[order], np.bincount(meeting)
    meeting_guest = guest[order][starts_of(sizes)]
    meeting_host = shell[host[starts_of(sizes)]]

    points, point_shell = _samples(patch, shell, np.bincount(guest, minlength=shells) > 0)
    point, point_meeting = join(point_shell, np.bincount(meeting_guest, minlength=shells))
    asked, pair = join(point_meeting, sizes)
    columns = np.ascontiguousarray(patch.vertices.T)
    corners = (columns.take(corner[host[pair]], 1) for corner in patch.triangles.T)
    gaps = distance_to_triangle(points.T.take(point[asked], 1), *corners)
    nearest = index_of_least(asked, gaps, len(point))
    gaps, hearer = gaps[nearest], host[pair[nearest]]

    worst = greatest(point_meeting, gaps, meetings, 0)
    may_leave = np.bincount(meeting_guest, worst <= tolerance, shells) > 0
    # A guest whose host may leave too waits for a later round.
    fitting = np.flatnonzero((worst <= tolerance) & ~may_leave[meeting_host])
    best = index_of_least(meeting_guest[fitting], worst[fitting], shells)
    leaving = best < len(fitting)
    heard = np.flatnonzero(np.isin(point_meeting, fitting[best[leaving]]))
    heard = heard[rank_within(hearer[heard], -gaps[heard]) < WITNESSES_PER_TRIANGLE]
    return replace(
        patch,
        witnesses=np.concatenate([patch.witnesses, points[point[heard]]]),
        witness_of=np.concatenate([patch.witness_of, hearer[heard]]),
    ).keeping(~leaving[shell])


def _neighbours(patch: Patch, shell: Ints, shells: int, tolerance: float) -> tuple[Ints, Ints]:
    """Pairs of a shell and a triangle near it, of a larger shell whose box could hold it."""
    object_of = greatest(shell, patch.labels, shells, 0)
    areas = patch.areas()
    seniority = rank_within(object_of, np.bincount(shell, areas))
    hosts = np.flatnonzero(rank_within(patch.labels, -areas) < HOSTS_PER_OBJECT)
    hosts = hosts[np.argsort(patch.labels[hosts], kind="stable")]
    guest, host = join(object_of, np.bincount(patch.labels[hosts]))
    senior = seniority[shell[hosts[host]]] > seniority[guest]
    guest, host = guest[senior], hosts[host[senior]]

    low, high = patch.boxes(shell, shells).transpose(1, 2, 0)
    face_low, face_high = patch.boxes(np.arange(len(shell)), len(shell)).transpose(1, 2, 0)
    for axis in range(3):
        start, end = low[axis, guest], high[axis, guest]
        gap = np.maximum(start - face_high[axis, host], face_low[axis, host] - end)
        overhang = np.maximum(low[axis, shell[host]] - start, end - high[axis, shell[host]])
        near = np.maximum(gap, overhang) <= tolerance
        guest, host = guest[near], host[near]
    return guest, host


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
