import numpy as np
import pytest
from glb_writer import box
from hypothesis import given, settings
from hypothesis import strategies as st
from made_levels import arch, house, joined, lathe, sheet, spire, terrain

from trompe.baker.chains import make_chains
from trompe.baker.collapse import Collapser
from trompe.baker.cores import find_cores
from trompe.baker.patch import Patch
from trompe.baker.slices import cut
from trompe.baker.topology import weld
from trompe.baker.vectors import distance_to_triangle

seeds = st.integers(0, 2**32 - 1)


def patch_of(mesh):
    vertices, triangles, _ = weld(*mesh, 1e-4)
    return Patch.of(vertices, triangles, np.zeros(len(triangles), int))


def simplified(mesh, tolerance):
    collapser = Collapser(patch_of(mesh))
    for share in (0.1, 0.5, 1):
        patch = collapser.simplify(np.full(len(collapser.patch.vertices), share * tolerance))
    return patch.vertices, patch.triangles


def farthest(one, other):
    """How far the corners, edge middles and face centres of one mesh get from the other."""
    corners = one[0][one[1]]
    points = np.vstack([*corners, *(corners + corners[:, [1, 2, 0]]) / 2, corners.mean(axis=1)])
    faces = other[0][other[1]].transpose(1, 2, 0)[:, :, None]
    pairs = np.broadcast_arrays(np.unique(points, axis=0).T[:, :, None].astype(float), *faces)
    return distance_to_triangle(*pairs).min(axis=1).max()


@given(seeds)
def test_distance_to_a_triangle_is_that_of_its_nearest_point(seed):
    rng = np.random.default_rng(seed)
    point, *corners = rng.integers(-3, 4, (4, 3, 1)).astype(float)  # Often flat or doubled.
    u, v = (grid.ravel() for grid in np.mgrid[:61, :61] / 60)
    samples = np.hstack(corners) @ np.array([u, v, 1 - u - v])[:, u + v <= 1 + 1e-9]
    nearest = np.linalg.norm(samples - point, axis=0).min()
    assert nearest - 0.15 <= distance_to_triangle(point, *corners)[0] <= nearest + 1e-9


@given(seeds)
def test_cuts_lie_on_their_triangle_and_their_plane(seed):
    points = np.random.default_rng(seed).uniform(0, 9, (3, 3)).astype(np.float32)
    cuts = cut(*points, np.arange(3)[:, None])
    assert len(cuts.line) == np.ceil(points[0].max()) - np.ceil(points[0].min())
    for along, height in zip(cuts.along, cuts.height, strict=True):
        ends = np.array([cuts.line, along, height])
        corners = np.broadcast_arrays(ends, *points.T[:, :, None])
        assert (distance_to_triangle(*corners) < 1e-3).all()


@settings(max_examples=12)
@given(seeds, st.floats(0.05, 3))
def test_terrain_moves_about_as_far_as_the_tolerance_at_most(seed, tolerance):
    before = terrain(100, 13, 4, seed)
    after = simplified(before, tolerance)
    assert max(farthest(before, after), farthest(after, before)) <= 1.25 * tolerance


def test_a_flat_soup_becomes_two_triangles():
    vertices, triangles = terrain(100, 20, 0)
    soup = vertices[triangles].reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)
    assert len(simplified(soup, 0.01)[1]) == 2


@pytest.mark.parametrize("tolerance", [0.3, 2, 10])
def test_a_spire_keeps_its_tip(tolerance):
    """Its sides' planes all pass near its base, so a quadric would let the tip slide down."""
    vertices, triangles = simplified(spire(), tolerance)
    assert vertices[triangles, 2].max() >= 100 - tolerance
    assert len(triangles) < len(spire()[1]) / 3


def test_a_hole_in_a_thin_plate_stays_open():
    """The rim's points would still lie on the plate if it grew over the hole."""
    washer = lathe([(10, 0), (20, 0), (20, 0.1), (10, 0.1), (10, 0)], sides=64)
    assert farthest(simplified(washer, 1), washer) <= 1.25


def test_a_sliver_does_not_grow_over_open_air():
    ell = sheet(np.array([[(0, 0, 0), (0, 50, 0)], [(10, 0, 0), (10, 50, 0)]], float))
    foot = sheet(np.array([[(10, 0, 0), (10, 10, 0)], [(80, 0, 0), (80, 10, 0)]], float))
    sliver = np.array([(10, 0, 0), (10, 10, 0), (10, 50, 0)], float), np.array([[0, 1, 2]])
    mesh = joined(ell, foot, sliver)
    assert farthest(simplified(mesh, 0.1), mesh) <= 0.1


@pytest.mark.parametrize("turn", [0, 0.4])
def test_a_house_has_its_walls_for_a_core(turn):
    vertices, triangles = house()
    cos, sin = np.cos(turn), np.sin(turn)
    core = find_cores(vertices @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], triangles, 0.4)[0]
    assert np.ptp(core.box, axis=0) == pytest.approx([12, 12, 20], abs=0.01)


def test_no_core_blocks_an_arch():
    cores = find_cores(*arch(), 0.4)
    assert cores
    assert min(core.distance_to(np.array([0, 0, 20])) for core in cores) >= 17.5


def test_a_house_sheds_its_sills_and_keeps_its_chimney():
    [(body, trim)] = make_chains(patch_of(house()), 0.4, 100)
    assert len(body[0].triangles) == 20
    assert body[0].vertices[:, 2].max() == 26
    assert trim[0].vertices[:, 2].max() == 3
    assert len(body[-1].triangles) == 10


def test_a_leg_is_not_absorbed_by_the_two_things_that_it_joins():
    leg = box((0, 0, 1), (0.5, 0.5, 2.6))
    mesh = joined(box((-5, -5, 0), (5, 5, 1)), leg, box((-2, -2, 2.6), (2, 2, 6)))
    finest = make_chains(patch_of(mesh), 1, 100)[0].body[0]
    heights = finest.vertices[finest.triangles, 2]
    assert ((heights.min(axis=1) < 1.5) & (heights.max(axis=1) > 2.5)).any()
