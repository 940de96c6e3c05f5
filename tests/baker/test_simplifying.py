from itertools import product

import numpy as np
import pytest
from glb_writer import box
from hypothesis import given, settings
from hypothesis import strategies as st
from made_levels import house, joined, lathe, sheet, spire, terrain
from scipy.spatial.transform import Rotation

from trompe.baker.geometry.bvh import Bvh
from trompe.baker.geometry.mesh import NO_POINTS, TriangleMesh
from trompe.baker.lods.chains import object_lods
from trompe.baker.lods.pruning import HIGHEST_TRIM
from trompe.baker.lods.reference import Reference
from trompe.baker.lods.simplify import lossless, simplify
from trompe.baker.settings import Settings

seeds = st.integers(0, 2**32 - 1)
WEIGHTS = np.array([(i, j, 12 - i - j) for i in range(13) for j in range(13 - i)]) / 12


def simplified(mesh, tolerance):
    mesh = lossless(TriangleMesh.of(*mesh).snapped(2**-20).welded(), NO_POINTS, tolerance, 100)
    lod = simplify(mesh, NO_POINTS, Reference(mesh, 100), tolerance)
    return lod.vertices, lod.triangles


def farthest(one, other):
    """How far a dense lattice on one mesh gets from the other."""
    return Bvh(other[0][other[1]]).nearest((WEIGHTS @ one[0][one[1]]).reshape(-1, 3))[0].max()


@given(seeds)
def test_the_nearest_triangle_is_as_near_as_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(-3, 4, (rng.integers(1, 20), 3, 3)).astype(float)  # Often degenerate.
    points = rng.normal(size=(5, 3)) * 4
    least = np.linalg.norm((WEIGHTS @ corners).reshape(-1, 1, 3) - points, axis=2).min(axis=0)
    distances, _ = Bvh(corners).nearest(points)
    assert (distances <= least + 1e-9).all() and (distances >= least - 0.6).all()


@given(seeds)
def test_a_ray_hits_the_first_triangle_in_its_way(seed):
    rng = np.random.default_rng(seed)
    corners, start, ray = rng.normal(size=(30, 3, 3)), rng.normal(size=3), rng.normal(size=3)
    system = np.stack(
        [*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1), 0 * corners[:, 0] - ray], 2
    )
    u, v, along = np.linalg.solve(system, (start - corners[:, 0])[..., None])[..., 0].T
    along[(u < 0) | (v < 0) | (u + v > 1) | (along < 0)] = np.inf
    [hit] = Bvh(corners).cast(start[None], ray[None], 1e9, first=True)
    assert hit == (along.argmin() if np.isfinite(along.min()) else -1)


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


@pytest.mark.parametrize("tolerance", [0.3, 2.0, 10.0])
def test_a_spire_keeps_its_tip(tolerance):
    """Its sides' planes all pass near its base, so a quadric would let the tip slide down."""
    vertices, triangles = simplified(spire(), tolerance)
    assert vertices[triangles, 2].max() >= 100 - tolerance
    assert len(triangles) < len(spire()[1]) / 3


def test_a_hole_in_a_thin_plate_stays_open():
    """The rim's points would still lie on the plate if it grew over the hole."""
    washer = lathe([(10, 0), (20, 0), (20, 0.1), (10, 0.1), (10, 0)], sides=64)
    assert farthest(simplified(washer, 1.0), washer) <= 1.25


def test_a_sliver_does_not_grow_over_open_air():
    ell = sheet(np.array([[(0, 0, 0), (0, 50, 0)], [(10, 0, 0), (10, 50, 0)]], float))
    foot = sheet(np.array([[(10, 0, 0), (10, 10, 0)], [(80, 0, 0), (80, 10, 0)]], float))
    sliver = np.array([(10, 0, 0), (10, 10, 0), (10, 50, 0)], float), np.array([[0, 1, 2]])
    mesh = joined(ell, foot, sliver)
    assert farthest(simplified(mesh, 0.1), mesh) <= 0.1


@pytest.mark.parametrize("mesh", [house(), spire(), terrain(60, 20, 9)])
def test_every_lods_outline_is_about_as_far_off_as_it_says_from_any_side(mesh):
    settings = Settings(100, 2)
    chain = object_lods(
        TriangleMesh.of(*mesh), 0, settings.tolerance * 2.0 ** np.arange(7), settings
    )
    assert len(chain[-1]) < len(mesh[1]) / 10
    assert chain[0].errors.max() <= settings.tolerance
    for lod, turn in product(chain, Rotation.random(4, rng=0).as_matrix() * [1, 1, 0]):
        true, drawn = (mesh[0] @ turn, mesh[1]), (lod.vertices @ turn, lod.triangles)
        bound, raised = 1.25 * lod.errors.max() + 0.01, mesh[0][mesh[1], 2].max(axis=1) > 3
        assert max(farthest((true[0], true[1][raised]), drawn), farthest(drawn, true)) <= bound
        assert farthest(true, drawn) <= HIGHEST_TRIM * bound  # Clutter at its foot gets slack.


def test_a_recess_that_is_on_no_outline_is_filled_in():
    well = lathe([(0, 0), (10, 0), (10, 20), (2, 20), (2, 19), (0, 19)], sides=4)
    settings = Settings(200, 2)
    [finest] = object_lods(TriangleMesh.of(*well), 0, [settings.tolerance], settings)
    assert len(finest) == 12


def test_a_house_sheds_its_sills_and_keeps_its_chimney():
    vertices, triangles = simplified(house(), 0.4)
    assert len(triangles) <= 60
    assert vertices[:, 2].max() == pytest.approx(26, abs=0.1)


def test_a_leg_is_not_pruned_for_the_two_things_that_it_joins():
    leg = box((0, 0, 1), (0.5, 0.5, 4.6))
    mesh = joined(box((-5, -5, 0), (5, 5, 1)), leg, box((-2, -2, 4.6), (2, 2, 8)))
    vertices, triangles = simplified(mesh, 1.0)
    heights = vertices[triangles, 2]
    assert ((heights.min(axis=1) < 2.5) & (heights.max(axis=1) > 3.1)).any()


@settings(max_examples=30)
@given(seeds, st.booleans(), st.booleans())
def test_walls_that_lie_on_each_other_stay_whole(seed, back_to_back, one_height):
    """As where a survey has a building twice, or a card has each side cut its own way."""
    rng = np.random.default_rng(seed)
    width, heights = rng.uniform(5, 30), rng.uniform(5, 20, 2)
    quads = [
        np.array([[0, 0, 0], [width, 0, 0], [width, 0, height], [0, 0, height]])
        for height in (heights[[0, 0]] if one_height else heights)
    ]
    second = np.array([[0, 1, 3], [1, 2, 3]])[:, :: -1 if back_to_back else 1]
    walls = joined((quads[0], np.array([[0, 1, 2], [0, 2, 3]])), (quads[1], second))
    houses = joined(*(box((0, 0, 0), (width, 9, height)) for height in heights))
    for vertices, triangles in (walls, houses):
        upright = triangles[np.ptp(vertices[triangles, 2], axis=1) > 0]  # One roof is hidden.
        assert farthest((vertices, upright), simplified((vertices, triangles), 0.3)) < 0.35
