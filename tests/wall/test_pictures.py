"""From the spot, the painted wall against the open doorway."""

from functools import partial

import numpy as np
import pytest
from hosts import HEIGHT, WIDTH, assert_alike, in_hosts
from panda3d import core as p3d
from wall.doorway import (
    EDGE_PIXELS,
    assert_fools,
    at,
    box,
    card,
    covered,
    is_magenta,
    painted_wall,
    psnr,
    stand,
    world,
)

import trompe

PANDA_HOSTS = ["plain", "shader_auto", "core", "srgb", "filters", "simplepbr", "threaded", "stereo"]


@in_hosts(*PANDA_HOSTS)
def test_fog_light_colour_scale_and_tone_mapping_apply_once(stage):
    scenery = world(stage, fog=True)
    stage.render.set_color_scale(0.9, 0.7, 0.8, 1)
    assert_fools(stage, scenery, [card(stage)], "once")


@in_hosts("msaa")
def test_edges_are_multisampled_alike(stage):
    def resolved():
        """Mesa's screenshots hold one sample of each pixel; a copy on the GPU holds their mean."""
        window, texture = stage.base.win, p3d.Texture()
        window.add_render_texture(texture, p3d.GraphicsOutput.RTM_copy_texture)
        stage.step()
        window.clear_render_textures()
        stage.base.graphics_engine.extract_texture_data(texture, window.get_gsg())
        pixels = np.frombuffer(texture.get_ram_image_as("RGB"), "u1")
        return pixels.reshape(texture.get_y_size(), -1, 3)[:HEIGHT, :WIDTH][::-1].astype(np.int16)

    scenery, door = world(stage, fog=True), card(stage)
    mask = covered(stage, door)
    wall = painted_wall(stage, door)
    truth = resolved()
    wall.paint()
    assert_alike(resolved(), truth, "msaa-reveal", tolerance=2, wrong_pixels=2 * EDGE_PIXELS)
    scenery.stash()
    assert_alike(resolved(), truth, "msaa", tolerance=2, wrong_pixels=2 * EDGE_PIXELS, where=mask)


@in_hosts("plain", "simplepbr")
def test_a_translucent_sheet_through_the_wall_is_not_seen_twice(stage):
    world(stage, fog=True)
    water = card(stage, (0, 0, 1), 30, 30)
    water.set_p(-90)
    water.set_color(0.1, 0.4, 0.9, 0.4)
    water.set_transparency(p3d.TransparencyAttrib.M_alpha)
    door = card(stage)
    assert (covered(stage, door) & covered(stage, water)).sum() > 1000
    # The cut stands proud of the wall, so the sheet overlaps itself on the line where they meet.
    joint = HEIGHT / 2 + 0.7 / 6 * HEIGHT / 2 / np.tan(np.radians(50.5 / 2))
    off_joint = np.abs(np.indices((HEIGHT, WIDTH))[0] - joint) > 1.5
    wall = painted_wall(stage, door)
    truth = stage.picture()
    wall.paint()
    assert_alike(stage.picture(), truth, "sheet", tolerance=2, wrong_pixels=5, where=off_joint)


@in_hosts("plain", "shader_auto", "simplepbr")
@pytest.mark.parametrize("fog", [False, True])
def test_a_thick_wall_sunk_in_the_floor_from_aside(stage, fog):
    scenery = world(stage, fog=fog)
    stand(stage, (3, -4, 2.2), 25, -8)
    assert_fools(stage, scenery, [box(stage, (0, 0, 1), (2, 0.4, 3))], "thick")


@in_hosts("plain", "simplepbr")
@pytest.mark.parametrize(
    ("place", "heading"),
    [((0, -5, 1.7), 40), ((0.2, -0.3, 1.7), 0), ((0.3, -0.4, 1.7), 65)],
    ids=["half off screen", "filling the view", "a corner behind the eye"],
)
def test_the_reveal_is_exact_and_the_rest_is_there_on_turning(stage, place, heading):
    scenery, door = world(stage), card(stage)
    stand(stage, place, heading)
    wall = assert_fools(stage, scenery, [door], "partly")
    for turned in (-60, 0, 60):
        stand(stage, place, turned, -20)
        wall.opacity = 0
        own = is_magenta(stage.picture())
        wall.opacity = 1
        picture = stage.picture()
        door.hide()
        truth = stage.picture()
        door.show()
        assert not is_magenta(picture)[own].any()
        assert not own.any() or psnr(picture, truth, own) > 27


@in_hosts("plain", "simplepbr", "threaded")
@pytest.mark.parametrize(("heading", "framing"), [(170, "auto"), (0, "aimed")])
def test_an_aimed_picture_is_close(stage, heading, framing):
    scenery, door = world(stage), card(stage)
    mask = covered(stage, door)
    wall = painted_wall(stage, door, framing=framing)
    truth = stage.picture()
    stand(stage, heading=heading)
    wall.paint()
    stage.step()
    stand(stage)
    scenery.stash()
    assert 28 < psnr(stage.picture(), truth, mask) < 55


@in_hosts("plain", "shader_auto", "core", "simplepbr")
@pytest.mark.parametrize("fog", [False, True])
def test_only_what_is_behind_is_in_the_picture(stage, fog):
    scenery, door = world(stage, fog=fog), card(stage)
    door.set_h(50)
    mask = covered(stage, door)
    wall = painted_wall(stage, door)
    truth = stage.picture()

    # The passer-by is farther off than the wall's near edge, and one mesh with a thing behind it.
    crowd = stage.render.attach_new_node("crowd")
    box(stage, (0.5, 0.1, 1.5), (0.2, 0.2, 1), parent=crowd)
    box(stage, (-30, 30, 1), 1, parent=crowd)
    crowd.flatten_strong()
    lance = box(stage, (0.05, 5, -0.1), (0.1, 9, 0.1), parent=stage.base.camera)
    hud = card(stage, (0, 0, 0), 0.3, 0.3, parent=stage.base.aspect2d)
    wall.paint()
    assert is_magenta(stage.picture())[mask].sum() > 200
    for node in (crowd, lance, hud, scenery):
        node.stash()
        stage.defer(node.remove_node)
    assert_alike(stage.picture(), truth, "behind", tolerance=2, wrong_pixels=5, where=mask)


@in_hosts("plain")
def test_named_nodes_and_what_the_player_cannot_see_are_left_out(stage):
    world(stage)
    guard, ghost = box(stage, (-0.5, 2, 1), 1), box(stage, (0.5, 2, 2), 1)
    camera = stage.base.cam.node()
    stage.defer(partial(camera.set_camera_mask, p3d.BitMask32(camera.camera_mask)))
    camera.set_camera_mask(1)
    ghost.hide(1)
    guard.stash()
    wall = painted_wall(stage, card(stage), leave_out=guard)
    truth = stage.picture()
    guard.unstash()
    wall.paint()
    assert_alike(stage.picture(), truth, "left-out", wrong_pixels=EDGE_PIXELS)


@in_hosts("plain", "core")
def test_the_far_plane_cuts_the_picture_too(stage):
    scenery, door = world(stage), card(stage)
    door.set_h(40)
    stage.base.camLens.set_far(18)
    assert_fools(stage, scenery, [door], "far", wrong_pixels=2 * EDGE_PIXELS)


@in_hosts("plain", "shader_auto", "core")
@pytest.mark.parametrize(("size", "writes_depth"), [(1, False), (30, True)])
def test_a_skybox_is_in_the_picture_however_small(stage, size, writes_depth):
    scenery = world(stage, fog=True)
    sky = box(stage, (0, 0, 0), size, (1, 0.6, 0.2, 1), stage.base.camera)
    sky.set_bin("background", 0)
    sky.set_depth_write(writes_depth)
    sky.set_two_sided(True)
    sky.set_compass()
    sky.set_light_off()
    sky.set_fog_off()
    assert_fools(stage, scenery, [card(stage)], "skybox")


@in_hosts("plain", "shader_auto", "core", "simplepbr", "threaded", "stereo")
@pytest.mark.parametrize(("haze", "heading"), [(0, 0), (0.6, 0), (0, 180)])
def test_the_horizon_and_the_sky_are_in_the_picture(stage, haze, heading):
    scenery, door = world(stage), card(stage)
    towers = p3d.NodePath("towers")
    for right in range(-60, 60, 22):
        box(stage, (right, 400 + 3 * right, 0), (14, 14, 200 + right), parent=towers)
    horizon, sky = trompe.Horizon(towers, color=(0.1, 0.1, 0.2), haze=haze), trompe.Sky()
    for node in (horizon, sky):
        stage.defer(node.destroy)
        node.reparent_to(stage.render)
    mask = covered(stage, door)
    wall = painted_wall(stage, door)
    truth = stage.picture()
    towers_seen = covered(stage, horizon, inset=1) & mask
    assert towers_seen.sum() > 100

    stand(stage, heading=heading)
    wall.paint()
    stage.step()
    stand(stage)
    revealed = stage.picture()
    for node in (scenery, horizon, sky):
        node.hide()
    for picture in (revealed, stage.picture()):
        if heading:
            assert np.abs(picture - truth)[towers_seen].mean() < 3
        else:
            assert_alike(picture, truth, "horizon", tolerance=2, wrong_pixels=8, where=mask)


@in_hosts("shader_auto", "simplepbr")
def test_shadows_are_in_the_picture_and_the_wall_casts_none(stage):
    scenery, door = world(stage), box(stage, (0, 0, 1.5), (2, 0.3, 3))
    stage.render.clear_light()
    sun = scenery.find("sun")
    sun.set_pos_hpr((0, 20, 20), (160, -45, 0))
    sun.node().get_lens().set_film_size(40, 40)
    sun.node().get_lens().set_near_far(1, 60)
    sun.node().set_shadow_caster(True, 256, 256)
    stage.defer(lambda: sun.node().set_shadow_caster(False))
    stage.render.set_light(sun)
    stage.step(3)
    with_shadow = stage.picture()

    wall = painted_wall(stage, door)
    truth = stage.picture(2)
    assert (np.abs(with_shadow - truth)[135:].max(axis=2) > 20).sum() > 200
    wall.paint()
    for _ in range(3):
        assert_alike(stage.picture(), truth, "shadows", tolerance=2, wrong_pixels=EDGE_PIXELS)
    wall.opacity = 0
    assert_alike(stage.picture(2), with_shadow, "shadow-back", wrong_pixels=4 * EDGE_PIXELS)
    wall.destroy()
    assert not sun.node().get_tag_state_key()


@in_hosts("stereo")
def test_each_eye_has_its_own_picture(stage):
    scenery, door = world(stage), card(stage)
    lens = stage.base.camLens
    stage.defer(lambda before=lens.interocular_distance: lens.set_interocular_distance(before))
    lens.set_interocular_distance(1.2)
    assert_fools(stage, scenery, [door], "stereo")
    picture = stage.picture()
    assert np.abs(picture[:, : WIDTH // 2] - picture[:, WIDTH // 2 :]).mean() > 3


@in_hosts("plain")
def test_in_split_screen_each_wall_fools_its_own_player(stage):
    scenery, base = world(stage), stage.base
    first = base.cam.node().get_display_region(0)
    stage.defer(lambda: first.set_dimensions(0, 1, 0, 1))
    first.set_dimensions(0, 0.5, 0, 1)
    region = base.win.make_display_region(0.5, 1, 0, 1)
    stage.defer(lambda: base.win.remove_display_region(region))
    region.set_clear_color((0.9, 0.8, 0.2, 1))
    region.set_clear_color_active(True)
    second = stage.render.attach_new_node(p3d.Camera("second"))
    second.node().get_lens().set_fov(50, 55)
    second.node().get_lens().set_near_far(0.5, 20)
    second.set_pos_hpr((3, -5, 2), (30, 0, 0))
    region.set_camera(second)

    door = card(stage)
    mask = covered(stage, door)
    left = np.arange(WIDTH) < WIDTH // 2
    wall = painted_wall(stage, door, camera=second)
    truth = stage.picture()
    wall.paint()
    stage.step()
    scenery.stash()
    picture = stage.picture()
    assert_alike(picture, truth, "second", wrong_pixels=EDGE_PIXELS, where=mask & ~left)
    assert psnr(picture, truth, mask & left) < 20
    assert not is_magenta(picture)[mask].all()


@in_hosts("plain")
def test_an_orthographic_lens(stage):
    scenery, lens = world(stage), p3d.OrthographicLens()
    lens.set_film_size(16, 9)
    lens.set_near_far(-5, 60)
    stage.defer(lambda: stage.base.cam.node().set_lens(stage.base.camLens))
    stage.base.cam.node().set_lens(lens)
    stand(stage, (1, -6, 3), 10, -8)
    assert_fools(stage, scenery, [box(stage, (0, 0, 2), (3, 0.4, 4))], "orthographic")


@in_hosts("plain", "core")
@pytest.mark.parametrize("scale", [(-1, 1, 1), (1.7, 0.2, 0.6), (-0.5, -3, 1.2)])
def test_a_mirrored_or_unevenly_scaled_wall(stage, scale):
    scenery = world(stage)
    holder = stage.render.attach_new_node("holder")
    holder.set_scale(*scale)
    holder.set_two_sided(True)
    box(stage, (0, 0, 1.5), (2, 0.3, 3), parent=holder).set_h(20)
    assert_fools(stage, scenery, [holder], "scaled")


@in_hosts("plain")
def test_a_turn_flattened_into_a_level_far_from_the_origin(stage):
    scenery, door = world(stage), card(stage)
    door.set_h(35)
    for node in (scenery, door, stage.base.camera):
        node.set_pos(node.get_pos() + at(300, -200, 0))
    door.flatten_light()
    assert_fools(stage, scenery, [door], "flattened", wrong_pixels=60)


@in_hosts("plain", "threaded")
def test_walls_painted_together_each_have_their_own_picture(stage):
    scenery = world(stage)
    doors = [card(stage, centre) for centre in [(-2, 0, 1.5), (2, 0, 1.5), (2.5, 3, 1.5)]]
    mask = covered(stage, *doors)
    walls = [painted_wall(stage, door) for door in doors]
    truth = stage.picture()
    for wall in walls:
        wall.paint()
    assert_alike(stage.picture(), truth, "several-reveal", wrong_pixels=2 * EDGE_PIXELS)
    scenery.stash()
    assert_alike(stage.picture(), truth, "several", wrong_pixels=2 * EDGE_PIXELS, where=mask)


@in_hosts("plain", "simplepbr")
def test_no_frame_is_wrong_while_a_running_player_paints_and_repaints(stage):
    world(stage)
    door = card(stage)
    wall = painted_wall(stage, door)
    places = [(0.4 * step, step - 8, 1.7) for step in range(3)]
    truths = []
    for place in places:
        stand(stage, place)
        truths.append(stage.picture())

    def run(task):
        stand(stage, places.pop(0))

    for truth in truths:
        wall.paint()
        stage.base.task_mgr.add(run, "run", sort=40)
        assert_alike(stage.picture(), truth, "running", tolerance=8, wrong_pixels=EDGE_PIXELS)
        assert not door.is_hidden()
