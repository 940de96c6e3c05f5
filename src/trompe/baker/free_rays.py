"""Rays that just miss a mesh, from all round it. What none of them crosses counts as solid."""

import numpy as np

from trompe.baker.arrays import Floats, Ints
from trompe.baker.slices import cut

MOST_PIXELS = 320
"""Each way, in one view."""
VIEWS = np.radians(
    [(azimuth, 0) for azimuth in range(0, 180, 15)]
    + [(azimuth, 30) for azimuth in range(0, 360, 45)]
    + [(azimuth, 60) for azimuth in range(0, 360, 90)]
    + [(0, 90)]
)
"""Azimuth and elevation. They include the axes, along which doors and arches line up."""


def free_rays(vertices: Floats, triangles: Ints, clearance: float) -> tuple[Floats, Floats]:
    """(3, N) points and directions of rays round the outline, and round every hole in it."""
    corners = np.ascontiguousarray(triangles.T)
    points, directions = [], []
    for azimuth, elevation in VIEWS:
        level = np.array([np.cos(azimuth), np.sin(azimuth), 0])
        forward = level * np.cos(elevation) + (0, 0, np.sin(elevation))
        side = np.array([-level[1], level[0], 0])
        axes = np.array([side, np.cross(forward, side)])
        flat = axes @ vertices.T
        pixel = np.maximum(clearance, np.ptp(flat, axis=1) / MOST_PIXELS)[:, None]
        corner = flat.min(axis=1, keepdims=True) - 2.5 * pixel
        covered = _coverage(((flat - corner) / pixel).astype(np.float32), corners)
        # Large pixels are clearance enough, and more would close real holes.
        near = _grown(covered, pixel[:, 0] <= clearance)
        shore = np.array(np.nonzero(_grown(near, np.ones(2, bool)) & ~near))
        points.append(axes.T @ (corner + shore * pixel))
        directions.append(forward[:, None].repeat(shore.shape[1], 1))
    return np.hstack(points, dtype=np.float32), np.hstack(directions, dtype=np.float32)


def _coverage(flat: Floats, corners: Ints) -> np.ndarray:
    rows, columns = flat.max(axis=1).astype(int) + 4
    cuts = cut(flat[0], flat[1], flat[1], corners)
    start, end = (
        np.bincount(
            cuts.line * columns + np.ceil(edge(*cuts.along)).astype(int), None, rows * columns
        )
        for edge in (np.minimum, np.maximum)
    )
    covered: np.ndarray = (start - end).cumsum().reshape(rows, columns) > 0
    return covered


def _grown(picture: np.ndarray, along_axis: np.ndarray) -> np.ndarray:
    grown = picture.copy()
    for view, source, wanted in zip(
        (grown, grown.T), (picture, picture.T), along_axis, strict=True
    ):
        if wanted:
            view[1:] |= source[:-1]
            view[:-1] |= source[1:]
    return grown
