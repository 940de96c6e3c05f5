"""Cutting a mesh into charts by box projection, and finding the triangle under each texel."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.baker.geometry.arrays import Floats, Ints, distinct, merged_boxes
from trompe.baker.geometry.bvh import Bvh
from trompe.baker.geometry.compiled import jit
from trompe.baker.geometry.mesh import TriangleMesh
from trompe.horizon_file.shelves import BLOCK

LEVEL = 0.6
"""The cosine of the steepest slope that is projected from above."""
FORESHORTENING = 2.0
"""Such ground is seen at a glancing angle, so its texels may be this many times as wide."""
SPARSE, PIECE = 0.35, 48
"""A chart that fills less of its rectangle is cut into pieces of about so many texels a side."""
GUTTER = 1.5
"""In texels: how far round a chart its colours are carried on, for the sake of filtering."""
WIDE = 32
"""In texels. A wider chart has half a block of room all round, which the last mipmap's filter
reads. Its neighbour's colour would show there as a line."""
MOST_LAYERS = 8
"""That are peeled off a chart, such as that of a ramp that winds over the road that it leaves."""
_PROBES = np.r_[0.1 + 0.7 * np.eye(3), np.full((1, 3), 1 / 3)]
_PLANES = np.array([[1, 2], [0, 2], [0, 1]])


class Charts(NamedTuple):
    chart_of: Ints
    """(T,)"""
    places: Floats
    """(T, 3, 2) each corner in texels, from its chart's lowest corner."""
    sizes: Floats
    """(C, 2) in texels."""


def charts_of(mesh: TriangleMesh, bvh: Bvh, texel: float) -> Charts:
    """A chart is connected, faces along one of the six axes, and does not lie over itself."""
    normals = mesh.unit_normals()
    axis = np.where(np.abs(normals[:, 2]) > LEVEL, 2, np.abs(normals[:, :2]).argmax(axis=1))
    facing = 2 * axis + (np.take_along_axis(normals, axis[:, None], 1)[:, 0] < 0)
    places = np.take_along_axis(mesh.corners, _PLANES[axis][:, None], 2)
    places /= np.where(axis == 2, FORESHORTENING * texel, texel)[:, None, None]
    chart_of, pairs = _connected(mesh, facing), _stacked(mesh, bvh, axis, texel)
    for _ in range(MOST_LAYERS):
        if not (pairs := pairs[:, chart_of[pairs[0]] == chart_of[pairs[1]]]).size:
            break
        chart_of = _connected(mesh, 2 * chart_of + np.isin(np.arange(len(mesh)), pairs[1]))
    charts = _charts(chart_of, places)
    filled = np.bincount(charts.chart_of, areas_of(places)) / (charts.sizes + 1).prod(axis=1)
    sparse = (filled < SPARSE)[charts.chart_of]
    cells = (charts.places.mean(axis=1) // PIECE).astype(np.int64) * sparse[:, None]
    return _charts(distinct(charts.chart_of, *cells.T)[1], places)


def _connected(mesh: TriangleMesh, kinds: Ints) -> Ints:
    """(T,) components that are of one kind each."""
    first, corners = distinct(mesh.triangles.ravel(), kinds.repeat(3))
    apart = mesh.vertices.take(mesh.triangles.ravel()[first], 0)
    triangles = corners.reshape(-1, 3).astype(np.int32)
    return replace(mesh, vertices=apart, triangles=triangles).components()[0]


def _stacked(mesh: TriangleMesh, bvh: Bvh, axis: Ints, texel: float) -> Ints:
    """(2, N) pairs of triangles that lie one over the other along their axis, the lower first."""
    points = np.einsum("pc,tck->tpk", _PROBES, mesh.corners).reshape(-1, 3)
    rows, pairs = np.arange(len(mesh)).repeat(len(_PROBES)), []
    for sign in (1, -1):
        along = sign * np.eye(3)[axis[rows]]
        hits = bvh.cast(points + 0.1 * texel * along, along, np.inf, first=True)
        pairs.append(np.array([rows, hits])[::sign, hits >= 0])
    return np.hstack(pairs)


def _charts(chart_of: Ints, places: Floats) -> Charts:
    points = np.pad(places.reshape(-1, 1, 2), ((0, 0), (0, 0), (0, 1)))
    boxes = merged_boxes(chart_of.repeat(3), points, int(chart_of.max()) + 1)[..., :2]
    return Charts(chart_of, places - boxes[chart_of, None, 0], boxes[:, 1] - boxes[:, 0])


def padded(sizes: Floats) -> Ints:
    """(C, 2) room for charts of these sizes, with at least most of a texel to spare all round."""
    margins = np.where(sizes.min(axis=1, keepdims=True) < WIDE, 1.5, BLOCK)
    return np.asarray(np.ceil((sizes + margins) / BLOCK) * BLOCK, np.int64)


def areas_of(places: Floats) -> Floats:
    (ux, uy), (vx, vy) = (places[:, 1] - places[:, 0]).T, (places[:, 2] - places[:, 0]).T
    return np.asarray(np.abs(ux * vy - uy * vx) / 2)


def texel_sides(corners: Floats, places: Floats) -> Floats:
    """(T, 2, 3) the steps across each triangle that move one texel along u, and along v."""
    (ux, uy), (vx, vy) = (places[:, 1] - places[:, 0]).T, (places[:, 2] - places[:, 0]).T
    turn = ux * vy - uy * vx
    inverse = np.array([[vy, -uy], [-vx, ux]]) / np.where(np.abs(turn) > 1e-9, turn, np.inf)
    return np.asarray(np.einsum("ijt,tjk->tik", inverse, corners[:, 1:] - corners[:, :1]))


def rasterized(
    corners: Floats, places: Floats, limits: Ints, shape: tuple[int, int]
) -> tuple[NDArray[np.int32], Floats]:
    """(H, W) the triangle on or near each texel, or -1, and (H, W, 3) its nearest point.

    `limits` is (T, 4): the x, y, width and height of the rectangle that each must stay in.
    """
    owners, points = np.full(shape, -1, np.int32), np.empty((*shape, 3))
    gaps, limits = np.full(shape, GUTTER**2), np.ascontiguousarray(limits, np.int64)
    corners, places = np.ascontiguousarray(corners), np.ascontiguousarray(places)
    _rasterize(corners, places, limits, gaps, owners, points)
    return owners, points


@jit
def _rasterize(
    corners: Floats, places: Floats, limits: Ints, gaps: Floats, owners: Ints, points: Floats
) -> None:
    for at in range(len(places)):
        xs = places[at, 0, 0], places[at, 1, 0], places[at, 2, 0]
        ys = places[at, 0, 1], places[at, 1, 1], places[at, 2, 1]
        turn = (xs[1] - xs[0]) * (ys[2] - ys[0]) - (ys[1] - ys[0]) * (xs[2] - xs[0])
        left, low, width, height = limits[at, 0], limits[at, 1], limits[at, 2], limits[at, 3]
        rows = math.floor(min(ys) - GUTTER), math.ceil(max(ys) + GUTTER)
        columns = math.floor(min(xs) - GUTTER), math.ceil(max(xs) + GUTTER)
        for y in range(max(rows[0], low), min(rows[1], low + height)):
            for x in range(max(columns[0], left), min(columns[1], left + width)):
                if gaps[y, x] == 0:
                    continue
                dx = xs[0] - x - 0.5, xs[1] - x - 0.5, xs[2] - x - 0.5
                dy = ys[0] - y - 0.5, ys[1] - y - 0.5, ys[2] - y - 0.5
                u, v = (
                    (dx[2] * dy[0] - dy[2] * dx[0]) / turn,
                    (dx[0] * dy[1] - dy[0] * dx[1]) / turn,
                )
                gap = 0.0
                if not (u >= 0 and v >= 0 and u + v <= 1):
                    gap = np.inf
                    for a in range(3):
                        b = (a + 1) % 3
                        ex, ey = dx[b] - dx[a], dy[b] - dy[a]
                        share = -(dx[a] * ex + dy[a] * ey) / (ex * ex + ey * ey + 1e-300)
                        share = min(max(share, 0.0), 1.0)
                        square = (dx[a] + share * ex) ** 2 + (dy[a] + share * ey) ** 2
                        if square < gap:
                            gap = square
                            u = (1 - share) * (a == 1) + share * (b == 1)
                            v = (1 - share) * (a == 2) + share * (b == 2)
                if gap < gaps[y, x]:
                    gaps[y, x], owners[y, x] = gap, at
                    for axis in range(3):
                        points[y, x, axis] = (
                            (1 - u - v) * corners[at, 0, axis]
                            + u * corners[at, 1, axis]
                            + v * corners[at, 2, axis]
                        )
