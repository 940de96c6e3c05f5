"""What the flat look leaves out, and what gets slack, cannot be seen against the sky."""

import numpy as np
import pytest
from baker.probing import bake, drawn, first_hits
from glb_writer import box
from hypothesis import given, settings
from hypothesis import strategies as st
from made_levels import arch, flat_ground, house, joined, level_of, placing

from trompe.baker.geometry.mesh import TriangleMesh
from trompe.baker.objects import objects_of
from trompe.baker.settings import Settings
from trompe.baker.shapes import find_shapes
from trompe.baker.visibility.exposure import Exposure, exposure_of, slack_map_of
from trompe.baker.visibility.occluders import find_occluders
from trompe.baker.visibility.slack import (
    CROWD,
    HEAVY,
    LIGHT,
    MOST_HEAVY_SLACK,
    MOST_SLACK,
    lod_slack,
)
from trompe.baker.work import Workers
from trompe.horizon_file.selection import sector_of, select

FAR = 100
WALLS = [
    box((x0, y0, 0), (x1, y1, 60))
    for x0, y0, x1, y1 in (
        (-50, -50, 50, -40),
        (-50, 40, 50, 50),
        (-50, -50, -40, 50),
        (40, -50, 50, 50),
    )
]


def occluders_of(mesh):
    mesh = TriangleMesh.of(np.asarray(mesh[0], float), mesh[1])
    return find_occluders(mesh, [], np.ones(1, bool), mesh.box, FAR, Workers())


def solid_height(occluders, x, y):
    column, row = ((np.array([x, y]) - occluders.corner) // occluders.cell).astype(int)
    return occluders.heights[row, column]


def test_an_arch_is_solid_only_in_its_piers():
    occluders = occluders_of(joined(flat_ground(120), arch()))
    assert solid_height(occluders, -24, 0) == pytest.approx(60, abs=0.5)
    assert solid_height(occluders, 0, 0) == pytest.approx(0, abs=0.5)


def test_a_walled_yard_gets_slack_and_a_tower_gets_none():
    occluders = occluders_of(joined(flat_ground(120), *WALLS, box((40, 0, 0), (50, 9, 90))))
    # A lawn and a post in the yard, the tower's top, and a place off the map.
    points = np.array([[0, 0, 3.0], [-20, 0, 3], [50, 0, 90], [500, 0, 0]])
    level, upright = [[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0]], [[0, 0, 0], [0.1, 0, 0], [0, 0, -1]]
    corners = points[:, None] + np.array([level, upright, level, level])
    mesh = TriangleMesh.of(corners.reshape(-1, 3), np.arange(12).reshape(-1, 3))
    for lit, post in ((False, MOST_HEAVY_SLACK), (True, MOST_SLACK)):
        slack = slack_map_of(mesh, occluders, FAR, lit, Workers())
        assert slack.at(points).tolist() == [MOST_HEAVY_SLACK, post, 1, 1]
    assert slack.around(points[:1]).at(points).tolist() == [MOST_HEAVY_SLACK, 1, 1, 1]


def test_the_flat_look_leaves_out_a_house_in_a_yard_but_not_one_outside():
    houses = placing((0, 0, 0)), placing((190, 0, 0))
    level = level_of(
        ("ground", flat_ground(400)), ("walls", joined(*WALLS)), ("house", house(), *houses)
    )
    baked = bake(level, distance=FAR)
    inside, outside = (baked.instance_sectors[baked.instance_name == each] for each in (2, 3))
    assert inside.tolist() and not inside.any()
    assert outside.all()


@pytest.fixture(scope="module")
def city():
    rng = np.random.default_rng(0)
    plots = [
        placing((*rng.uniform(-200, 200, 2), 0), (1.5, 1.5, rng.uniform(0.5, 2)), rng.uniform(0, 6))
        for _ in range(500)
    ]
    baked = bake(level_of(("ground", flat_ground(440)), ("house", house(), *plots)), distance=FAR)
    assert (baked.instance_sectors < 255).mean() > 0.1
    return baked


@settings(max_examples=20)
@given(st.floats(-260, 260), st.floats(-260, 260), st.sampled_from([2, 15, 30, 45, 120]))
def test_what_is_left_out_opens_no_sky(city, x, y, z):
    eye = np.array([x, y, z])
    tiles = select(city, eye - city.origin)
    mesh = drawn(city, tiles)
    sectors = np.zeros(len(city.tile_box), int)
    sectors[tiles] = [sector_of(city.tile_box[tile], eye - city.origin) for tile in tiles]
    kept = (city.instance_sectors[mesh.instances] >> sectors[mesh.tiles] & 1).astype(bool)
    # The game itself draws what is near.
    kept |= np.linalg.norm(mesh.vertices - eye, axis=1) < FAR
    flat = mesh._replace(triangles=mesh.triangles[kept[mesh.triangles].any(axis=1)])

    turns, slopes = np.meshgrid(np.linspace(0, 2 * np.pi, 720), np.linspace(-0.3, 0.3, 80))
    along = np.c_[np.cos(turns.ravel()), np.sin(turns.ravel()), slopes.ravel()]
    whole, shown = (first_hits(each, eye + 0 * along, along) >= 0 for each in (mesh, flat))
    assert (whole & ~shown).sum() <= 2  # Of 720 columns: a slit between the directions traced.


def shapes_of(places, options):
    level = level_of(("house", house(), *(placing(each) for each in places)))
    return level, find_shapes(level, np.eye(3, 4), options, lambda *_: None).instanced


def test_in_a_crowd_the_half_hidden_get_more_slack_and_a_landmark_still_gets_none():
    occluders, options, slacks = occluders_of(flat_ground(600)), Settings(FAR, 2), []
    for count in (CROWD - 1, CROWD):
        level, shapes = shapes_of(
            [(0, 0, 200), *((*divmod(x, 50), -20) for x in range(1, count))], options
        )
        exposure = exposure_of(shapes, level.swaying, occluders, options, Workers())
        slacks.append([exposure.slacks(np.arange(2), away * FAR) for away in (1, 2)])
    (near, (landmark, low)), (crowded_near, crowded) = slacks
    assert (crowded_near == near).all()
    assert landmark == 1 and 1.1 < low < 2
    assert crowded == pytest.approx([1, low**2])


def test_an_instance_deep_in_a_tile_is_as_coarse_as_its_own_distance_allows():
    options = Settings(FAR, 2)
    places = [(x, y, 0) for x in (-900, 0, 900) for y in (-900, 0, 900)]
    _, shapes = shapes_of(places, options)
    objects = objects_of(shapes, Exposure.full(9), options, Workers())
    rows, rim = np.arange(9), np.arange(9) != 4
    assert len(set(objects.lods_for(rows, options.tolerance))) == 1
    lods = objects.lods_for(rows, 2 * options.tolerance)
    assert (lods[rim] == objects.lods_for(rows[:1], 2 * options.tolerance)).all()
    assert lods[0] < lods[4] <= objects.lods_for(rows[:1], (2 + 9) * options.tolerance)


def test_a_heavy_lod_gets_more_slack_unless_it_has_none():
    slack = lod_slack(np.array([[1], [2], [4]]), np.array([LIGHT, HEAVY]))
    assert slack.tolist() == [[1, 1], [2, 4], [4, MOST_HEAVY_SLACK]]
