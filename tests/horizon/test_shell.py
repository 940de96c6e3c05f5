"""The published projection: each vertex slid along its eye ray to a fixed radius."""

import pytest
from horizon.scenes import FAR, FOG, Box, World, differs, level_of
from hosts import assert_alike, cube, in_hosts, mesh_node

from trompe.optics import slide_to_shell


@pytest.mark.parametrize("radius", [None, 40])
@in_hosts("plain", "core")
def test_it_matches_the_same_maths_in_numpy(stage, radius):
    # So wide that its chord cuts well inside the shell, and through the row of posts.
    wide = Box((20, 150, 20), (400, 20, 90))
    posts = [Box((x, 55 + x / 1.5, 0), (2, 2, 60)) for x in range(-50, 50, 6)]
    world = World(stage, posts, source=level_of([wide]), projection="shell", radius=radius)
    world.camera.set_pos_hpr((4, -3, 6), (8, 3, 0))
    trick = world.trick()
    assert differs(trick, world.short()).sum() > 1000

    vertices, triangles, _ = cube()
    slid = slide_to_shell(vertices * wide.size + wide.centre, (4, -3, 6), radius or 0.98 * FAR)
    by_hand = stage.render.attach_new_node(mesh_node(slid, triangles))
    by_hand.set_color(FOG)
    by_hand.set_two_sided(True)
    assert_alike(trick, world.short(), "shell", wrong_pixels=10)


@in_hosts("plain")
def test_distant_landmarks_equal_the_true_picture(stage):
    towers = [Box((x, 900 + x, 100), (60, 60, 300)) for x in (-400, -100, 300)]
    world = World(stage, [*towers, Box((5, 30, 0), (9, 9, 25))], projection="shell")
    assert differs(world.short(), world.truth()).sum() > 1000
    assert_alike(world.trick(), world.truth(), "landmarks", wrong_pixels=6)


@pytest.mark.parametrize("baked", [True, False])
@in_hosts("plain")
def test_the_guard_hides_a_piece_that_the_camera_nears_or_enters(stage, baked):
    hall = [Box((0, 200, 5), (40, 300, 40))]
    source = None if baked else level_of(hall)
    world = World(stage, hall, source=source, projection="shell", guard=30, color=(0, 1, 0))
    world.level.hide()
    for y, shown in [(0, True), (19, True), (21, False), (200, False)]:
        world.camera.set_y(y)
        assert differs(world.trick(), world.short()).any() == shown
