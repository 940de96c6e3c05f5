"""The game's skies, and ours."""

import numpy as np
import pytest
from horizon.scenes import FAR, FOG, SKY, World, differs, listen, town
from hosts import HEIGHT, WIDTH, assert_alike, cube, in_hosts, mesh_node
from panda3d import core as p3d

import trompe
from trompe.runtime.shaders import load_shader

DOME = (0.9, 0.3, 0.6, 1)


def dome(stage, kind):
    sky = stage.box((0, 0, 0), FAR, DOME, stage.base.camera if kind == "on camera" else None)
    sky.set_two_sided(True)
    sky.set_fog_off()
    if kind == "background":
        sky.set_bin("background", 0)
    elif kind == "no depth":
        sky.set_bin("background", 0)
        sky.set_depth_write(False)
    elif kind == "named":
        sky.name = "Evening_SkyDome"
    elif kind == "drawn last":
        sky.name = "skybox"
        sky.set_bin("fixed", 0)
    return sky


@pytest.mark.parametrize("kind", ["background", "no depth", "on camera", "named", "drawn last"])
@pytest.mark.parametrize("haze", [0, 1e-6])
@in_hosts("plain")
def test_a_sky_neither_hides_it_nor_covers_it(stage, kind, haze):
    world = World(stage, town(), haze=haze, haze_color=DOME)
    stage.set_background(DOME)
    truth = world.truth()
    stage.set_background(SKY)
    world.trick()
    sky = dome(stage, kind)
    found = sky.get_state()
    assert_alike(world.trick(), truth, "dome", wrong_pixels=6)
    world.horizon.destroy()
    assert sky.get_state().compare_to(found) == 0
    assert not sky.get_python_tag_keys()


@in_hosts("plain")
def test_a_sky_that_is_swapped_for_another_is_let_go_and_can_come_back(stage):
    world = World(stage, town())
    day = dome(stage, "named")
    found, expected = day.get_state(), world.trick()
    day.detach_node()
    night = dome(stage, "named")
    assert_alike(stage.picture(1), expected, "swapped")
    assert day.get_state().compare_to(found) == 0
    night.remove_node()
    day.reparent_to(stage.base.render)
    assert_alike(stage.picture(1), expected, "swapped back")


@in_hosts("plain")
def test_a_sky_can_be_pointed_out_and_shared_by_two_horizons(stage):
    sky = dome(stage, "unmarked")
    world = World(stage, town(), sky=sky)
    trompe.Horizon(world.level, sky=sky).destroy()
    trick = world.trick()
    sky.hide()
    stage.set_background(DOME)
    assert_alike(trick, world.truth(), "pointed-out", wrong_pixels=6)


@in_hosts("plain")
def test_a_cockpit_a_skyscraper_and_a_background_floor_are_not_taken_for_skies(stage):
    cockpit = stage.box((0, 0, 0), 3, parent=stage.base.camera)
    tower = stage.box((0, 0, 0), 500)
    tower.name = "skyscraper"
    floor = stage.box((0, 0, -1), (900, 900, 1))
    floor.set_bin("background", 0)
    World(stage, town()).trick()
    assert not any(node.has_depth_write() for node in (cockpit, tower, floor))


@in_hosts("simplepbr")
def test_it_shows_against_the_skybox_of_simplepbr(stage):
    import simplepbr

    cubemap = p3d.Texture()
    cubemap.setup_cube_map(2, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgb)
    cubemap.set_clear_color(DOME)
    simplepbr.utils.make_skybox(cubemap).reparent_to(stage.render)
    world = World(stage, town())
    assert differs(world.short(), world.truth()).sum() > 1000
    assert_alike(world.trick(), world.truth(), "skybox", wrong_pixels=24)


@pytest.mark.parametrize(
    "fog", [FOG, (0, 0, 0), (1, 1, 1), (0.5, 0.5, 0.5), (0.72, 0.74, 0.8), (0.42, 0.5, 0.6)]
)
@in_hosts("plain")
def test_our_sky_follows_the_fog_and_stands_out_from_it(stage, fog):
    atmosphere = trompe.Atmosphere(FAR)
    stage.defer(atmosphere.destroy)
    stage.base.camLens.set_min_fov(90)
    stage.step()
    atmosphere.color = fog
    column = stage.picture()[:, WIDTH // 2]
    assert np.abs(column[-1] - 255 * np.array(fog[:3])).max() <= 1
    assert np.abs(column[: HEIGHT // 2] - column[-1]).max(axis=1).min() > 20
    assert np.abs(np.diff(column[: HEIGHT // 2], axis=0)).max() < 8


@in_hosts("plain", "core", "threaded")
def test_our_sky_takes_colours_and_stays_upright(stage):
    sky = trompe.Sky(zenith=(0, 0, 1), skyline=(1, 0, 0))
    sky.reparent_to(stage.render)
    stage.base.camera.set_hpr(30, 90, 20)
    assert tuple(stage.picture()[HEIGHT // 2, WIDTH // 2]) == (0, 0, 255)
    stage.base.camera.set_hpr(30, 0, 0)
    sky.skyline = (0, 1, 0)
    assert np.abs(stage.picture()[HEIGHT // 2 - 1] - (0, 255, 0)).max() < 4


@in_hosts("plain", "core", "shader_auto")
def test_fog_is_right_on_one_huge_ground_triangle(stage):
    corners = np.array([(-9e3, -9e3, -2), (9e3, -9e3, -2), (0, 9e3, -2)])
    stage.render.attach_new_node(mesh_node(corners, [(0, 1, 2)])).set_color(0, 1, 0, 1)
    atmosphere = trompe.Atmosphere(FAR, color=(1, 0, 0))
    stage.defer(atmosphere.destroy)
    column = stage.picture()[:, WIDTH // 2]
    assert tuple(column[-1]) == (0, 255, 0)
    assert column[HEIGHT // 2 + 7][0] > 200


@in_hosts("plain")
def test_the_fog_shader_lights_and_textures_as_fixed_function_does(stage):
    checks = p3d.Texture()
    checks.setup_2d_texture(2, 2, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgb)
    checks.set_ram_image(bytes([255, 200, 90] * 2 + [90, 255, 200] * 2))
    plain, textured, shiny, unlit = (stage.box((x, 14, 0), 1.3) for x in (-3, -1, 1, 3))
    plain.set_color(0.9, 0.5, 0.2, 1)
    textured.set_texture(checks)
    textured.set_color_scale(1, 0.6, 0.6, 1)
    material = p3d.Material()
    material.diffuse, material.ambient = (0.2, 0.9, 0.4, 1), (0.5, 0.5, 1, 1)
    material.emission = (0.2, 0, 0, 1)
    shiny.set_material(material)
    unlit.set_light_off()
    for box in (plain, textured, shiny, unlit):
        box.set_hpr(30, 20, 0)
    for light in (p3d.AmbientLight("a"), p3d.DirectionalLight("d"), p3d.PointLight("p")):
        light.set_color((0.3, 0.25, 0.2, 1))
        stage.render.set_light(stage.render.attach_new_node(light))
    stage.render.set_attrib(p3d.RescaleNormalAttrib.make(p3d.RescaleNormalAttrib.M_normalize))
    fixed_function = stage.picture()
    atmosphere = trompe.Atmosphere(FAR)
    stage.defer(atmosphere.destroy)
    atmosphere.sky.hide()
    assert_alike(stage.picture(), fixed_function, "lit")


@in_hosts("plain", "simplepbr", "shader_auto")
def test_an_atmosphere_suits_the_horizon_and_goes_without_trace(stage):
    messages, lens = listen(stage), stage.base.camLens
    before = (stage.render.get_state(), lens.get_far(), stage.render.get_num_children())
    atmosphere = trompe.Atmosphere(FAR / 2)
    stage.defer(atmosphere.destroy)
    wall = stage.box((0, 0.98 * FAR, 0), (20, 1, 20), (1, 0, 0, 1))
    far_wall = stage.box((-40, 3 * FAR, 0), (90, 1, 60))
    horizon = trompe.Horizon(far_wall)
    horizon.reparent_to(stage.render)
    stage.step()
    atmosphere.far, atmosphere.color = FAR, FOG
    picture = stage.picture()
    assert np.abs(picture[80, WIDTH // 2] - picture[80, 85]).max() <= 1
    assert differs(picture[80:81, 85:86], picture[80:81, :1])
    assert not messages
    for node in (wall, far_wall, horizon):
        node.remove_node()
    atmosphere.destroy()
    assert stage.render.get_state().compare_to(before[0]) == 0
    assert (lens.get_far(), stage.render.get_num_children()) == before[1:]


@in_hosts("plain")
def test_an_atmosphere_s_changes_reach_a_node_with_its_own_shader(stage):
    atmosphere = trompe.Atmosphere(FAR)
    stage.defer(atmosphere.destroy)
    stage.box((0, 0.98 * FAR, 0), (20, 1, 20)).set_shader(load_shader("fogged", "ITS_OWN"))
    stage.step()
    atmosphere.color = (0, 1, 0)
    assert tuple(stage.picture()[HEIGHT // 2, WIDTH // 2]) == (0, 255, 0)
    atmosphere.far = 5 * FAR
    assert tuple(stage.picture()[HEIGHT // 2, WIDTH // 2]) == (255, 255, 255)


def huge_skybox(stage, name="skybox"):
    """Its faces differ, so that any shift of it shows."""
    vertices, triangles, normals = cube()
    sky = stage.render.attach_new_node(name)
    for face in range(6):
        side = sky.attach_new_node(mesh_node(vertices, triangles[2 * face : 2 * face + 2]))
        side.set_color(*(0.5 + 0.4 * normals[4 * face]), 1)
    sky.set_two_sided(True)
    sky.set_pos_hpr_scale((200, 0, 0), (40, 10, 0), (30 * FAR,) * 3)
    return sky


@pytest.mark.parametrize("name", ["skybox", "unmarked"])
@in_hosts("plain", "threaded")
def test_a_skybox_larger_than_the_far_plane_is_kept_whole(stage, name):
    sky = huge_skybox(stage, name)
    sky.set_fog_off()
    found = sky.get_state()
    world = World(stage, town(), sky=sky if name == "unmarked" else None)
    for place in [(0, 0, 5), (500, -300, 200)]:
        world.camera.set_pos_hpr(place, (20, 25, 0))
        sky.set_h(sky, 10)
        trick = world.trick()
        assert_alike(trick, world.truth(), "whole", wrong_pixels=20)
        assert differs(trick, np.array([[SKY[:3]]]) * 255).all()
    world.trick()
    world.horizon.destroy()
    assert sky.get_state().compare_to(found) == 0
    assert sky.node().get_num_parents() == 1
    assert stage.render.find("far scenery").is_empty()


@pytest.mark.parametrize("size", [0.8 * FAR, 30 * FAR])
@pytest.mark.parametrize("name", ["skybox", "unmarked"])
@in_hosts("plain")
def test_an_atmosphere_can_leave_the_game_s_sky_as_it_looked(stage, name, size):
    sky = huge_skybox(stage, name)
    sky.set_pos_hpr_scale((0, 0, 0), (40, 10, 0), (size,) * 3)
    stage.base.camLens.set_min_fov(90)
    before, state = stage.picture(), sky.get_state()
    atmosphere = trompe.Atmosphere(FAR, sky=sky if name == "unmarked" else False)
    stage.defer(atmosphere.destroy)
    assert_alike(stage.picture(), before, "own-sky", wrong_pixels=20)
    atmosphere.destroy()
    assert sky.get_state().compare_to(state) == 0
    assert sky.node().get_num_parents() == 1
