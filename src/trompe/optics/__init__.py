"""Pixels, distances and projections, in plain NumPy."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

PIXEL = 2 * math.tan(math.radians(60) / 2) / 1080
"""The angle of the pixel that errors are stated in: 1080 rows over a 60° vertical field of view."""


def world_error(pixels: float, distance: float) -> float:
    """How far a point at `distance` may move, in level units, and shift by at most `pixels`."""
    return pixels * PIXEL * distance


def slide_to_shell(points: ArrayLike, eye: ArrayLike, radius: float) -> NDArray[np.float64]:
    """Points (N, 3), each slid along its ray from `eye` to lie `radius` away."""
    centre = np.asarray(eye, np.float64)
    rays = np.asarray(points, np.float64) - centre
    slid: NDArray[np.float64] = centre + radius * rays / np.linalg.norm(rays, axis=-1)[..., None]
    return slid
