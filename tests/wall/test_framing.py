"""Frustum fitting, with no engine."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from trompe.optics import framing

SCREEN, UP, NEAR, FAR = (640, 360), np.array([0.0, 0, 1]), 0.1, 200
ORIGIN = np.array([0.0, 0, 0, 1])
# Y is forward and Z is up, with 90 degrees across.
LENS = np.array(
    [
        [1, 0, 0, 0],
        [0, 0, (FAR + NEAR) / (FAR - NEAR), 1],
        [0, 16 / 9, 0, 0],
        [0, 0, -2 * FAR * NEAR / (FAR - NEAR), 0],
    ]
)


@st.composite
def walls(draw):
    """Corners and axes of a box anywhere: ahead, behind, beside or around the eye."""
    random = np.random.default_rng(draw(st.integers(0, 2**31)))
    half = random.uniform(0.2, 3, 3) * [1, draw(st.sampled_from([0, 0.1, 1])), 1]
    axes = Rotation.from_quat(random.normal(size=4)).as_matrix()
    centre = random.normal(size=3) * draw(st.sampled_from([0.5, 3, 20]))
    return framing.box_corners(-half, half) @ axes + centre, axes


def points_in(corners, count=300):
    shares = np.random.default_rng(0).uniform(size=(count, 3))
    return np.vstack([corners, corners[0] + shares @ (corners[[4, 2, 1]] - corners[0])])


def projected(points, matrix):
    clip = framing.homogeneous(points) @ matrix
    return clip[:, :3] / clip[:, 3:], clip[:, 3] > 0


def texels(points, shot):
    places, ahead = projected(points, shot.turn @ shot.projection)
    return (places[:, :2] + 1) / 2 * shot.size, ahead


@given(walls(), st.booleans(), st.sampled_from([64, 4096]), st.sampled_from([0, 0.3]))
def test_every_point_is_well_inside_a_shot_and_the_shots_are_few_texels(
    wall, aimed, largest, offset
):
    corners, lens = wall[0], LENS.copy()
    lens[3, 0] = offset  # One eye of a pair.
    shots = framing.frame_wall(corners, lens, SCREEN, up=UP, aimed=aimed, largest=largest)
    points = points_in(corners)
    held = np.zeros(len(points), bool)
    for shot in shots:
        places, ahead = texels(points, shot)
        held |= ahead & ((places > 1.9) & (places < np.subtract(shot.size, 1.9))).all(axis=1)
        assert max(shot.size) <= largest
        assert framing.eye_of(shot.turn @ shot.projection) == pytest.approx([-offset, 0, 0, 1])
    assert held.all()
    assert sum(np.prod(shot.size) for shot in shots) < 2.2 * np.prod(SCREEN)


@given(walls())
def test_what_is_on_screen_is_shot_on_the_screens_own_pixels(wall):
    points = points_in(wall[0])
    places, ahead = projected(points, LENS)
    seen = ahead & (np.abs(places[:, :2]) < 1).all(axis=1)
    if seen.any():
        assert framing.on_screen(wall[0], LENS)
        shot = framing.frame_wall(wall[0], LENS, SCREEN, up=UP, aimed=False, largest=4096)[0]
        shift = texels(points[seen], shot)[0] - (places[seen, :2] + 1) / 2 * SCREEN
        assert shift / 2 == pytest.approx(
            np.tile(np.round(shift[0] / 2), (len(shift), 1)), abs=1e-6
        )


def test_an_aimed_shot_is_no_wider_than_the_corners():
    corners = framing.box_corners((-1, -9, 0), (1, -8.5, 3))
    (shot,) = framing.frame_wall(corners, LENS, SCREEN, up=UP, aimed=True, largest=4096)
    places = texels(corners, shot)[0]
    assert places.min(axis=0).max() <= 4
    assert (shot.size - places.max(axis=0)).max() <= 4


@given(walls())
def test_the_front_plane_parts_the_eye_from_the_wall(wall):
    corners, axes = wall
    plane = framing.front_plane(corners, axes, ORIGIN, 1 / 320)
    along = corners @ axes.T
    assert (plane is None) == ((along.min(axis=0) <= 0) & (along.max(axis=0) >= 0)).all()
    if plane is not None:
        heights = framing.homogeneous(corners) @ plane
        assert plane[3] < 0 < heights.min() <= 0.06 * -plane[3]


@given(walls())
def test_an_oblique_lens_keeps_all_that_is_behind_the_plane_and_before_the_curtain(wall):
    plane = framing.front_plane(*wall, ORIGIN, 1 / 320)
    assume(plane is not None)
    oblique, curtain = framing.clip_obliquely(LENS, plane)
    random = np.random.default_rng(0)
    rays = random.uniform([-1, 1, -9 / 16], [1, 1, 9 / 16], (500, 3))
    points = rays * np.exp(random.uniform(-2, 6.5, (500, 1)))
    places = projected(points, oblique)[0]
    slope = np.linalg.lstsq(framing.homogeneous(curtain[:, :2]), curtain[:, 2])[0]
    limit = np.minimum(framing.homogeneous(places[:, :2]) @ slope, 1)
    wanted = (framing.homogeneous(points) @ plane > 0) & (points[:, 1] < FAR)
    assert np.array_equal((places[:, 2] > -1) & (places[:, 2] < limit), wanted)
    assert places[:, :2] == pytest.approx(projected(points, LENS)[0][:, :2])


@given(walls(), st.integers(0, 1000))
def test_parallax_is_no_less_than_the_shift_of_anything_behind_the_wall(wall, seed):
    corners, random = wall[0], np.random.default_rng(seed)
    points = points_in(corners)
    assume(np.linalg.norm(points, axis=1).min() > 2)
    spot = random.normal(size=3) * 0.01
    things = spot + (points - spot) * np.exp(random.uniform(0, 8, (len(points), 1)))
    shown, ahead = projected(points, LENS)
    seen = ahead & (np.abs(shown[:, :2]) < 1).all(axis=1)
    shifts = (shown - projected(things, LENS)[0])[seen, :2] / 2 * SCREEN
    worst = np.linalg.norm(shifts, axis=1).max(initial=0)
    assert worst <= 1.02 * framing.parallax(corners, LENS, SCREEN, spot)
