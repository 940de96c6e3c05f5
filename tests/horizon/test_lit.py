"""The lit look against the true picture, as each host itself lights and fogs the level."""

import re
from dataclasses import replace

import numpy as np
import pytest
from horizon.scenes import FAR, SKY, Box, LitWorld, assert_true, baked_of, differs, listen, town
from hosts import HEIGHT, HOSTS, WIDTH, assert_alike, in_hosts
from panda3d import core as p3d

import trompe
from trompe.horizon_file.data import Page

TOWER = [Box((0, 3 * FAR, 0), (90, 90, 200), "tower")]
MIDDLE = HEIGHT // 2, WIDTH // 2


def assert_lit_true(world, name):
    """Colours are rounded to bytes, and more edges show than in a flat picture."""
    samples = 4 if world.stage.host in ("msaa", "simplepbr") else 1
    assert_true(world, name, wrong_pixels=25 * samples, tolerance=2)


def facing_the_tower(stage, **options):
    world = LitWorld(stage, TOWER, **options)
    world.camera.set_pos_hpr(0, 0, 0, 0, 0, 0)
    return world


@in_hosts(*(host for host in HOSTS if host != "ursina"))
def test_it_equals_the_true_picture_at_noon_and_then_at_dusk(stage):
    world, messages = LitWorld(stage, town()), listen(stage)
    if stage.host == "core":  # It has no lights or fog without a shader.
        stage.defer(trompe.Atmosphere(FAR, visibility=20 * FAR, sky=False).destroy)
    assert_lit_true(world, "noon")
    world.sun.set_hpr(250, -15, 0)
    world.sun.node().color, world.ambient.node().color = (0.9, 0.4, 0.2, 1), (0.1, 0.05, 0.1, 1)
    stage.render.get_fog().set_color(0.3, 0.1, 0.2)
    assert_lit_true(world, "dusk")
    assert not messages


@in_hosts("plain")
def test_it_follows_every_kind_of_fog_and_light(stage):
    world = LitWorld(stage, town(), smooth=False)
    # Fixed function lights by the vertex, which is the same only for a lamp this far off.
    lamp, torch = (stage.render.attach_new_node(p3d.PointLight(name)) for name in ("lamp", "torch"))
    lamp.set_pos(3e5, -2e5, 4e5)
    lamp.node().color, torch.node().attenuation = (0.2, 0.3, 0.1, 1), (1, 0, 10)
    torch.set_z(20)
    moon = stage.render.attach_new_node(p3d.DirectionalLight("moon"))
    moon.node().color, moon.node().direction = (0.1, 0.1, 0.3, 1), (-2, 1, -1)

    def pin_fog_to_the_scene():
        stage.render.attach_new_node(world.fog).set_pos_hpr(0, 50, 0, 10, 0, 0)

    for number, change in enumerate(
        [
            lambda: world.fog.set_mode(p3d.Fog.M_exponential_squared),
            lambda: world.fog.set_linear_range(0.5 * FAR, 9 * FAR),
            pin_fog_to_the_scene,
            stage.render.clear_fog,
            lambda: stage.render.set_light(moon),
            lambda: stage.render.clear_light(world.sun),
            lambda: stage.render.set_light(lamp),
            lambda: stage.render.set_light(torch),
            stage.render.clear_light,
            lambda: stage.render.set_color_scale(0.5, 0.4, 0.9, 1),
        ]
    ):
        change()
        assert_lit_true(world, f"change-{number}")


@in_hosts("plain", "simplepbr")
def test_an_atmosphere_s_thin_fog_is_matched_and_can_be_changed(stage):
    world = LitWorld(stage, town())
    atmosphere = trompe.Atmosphere(FAR, visibility=20 * FAR)
    stage.defer(atmosphere.destroy)
    for visibility in (20 * FAR, None, 8 * FAR):
        atmosphere.visibility = visibility
        assert_lit_true(world, f"visibility-{visibility}")
    with pytest.raises(trompe.TrompeError, match="visibility"):
        atmosphere.visibility = -1


@in_hosts("simplepbr")
def test_it_takes_light_from_simplepbr_s_environment_map(stage):
    import simplepbr

    cubemap = p3d.Texture()
    cubemap.setup_cube_map(4, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgb)
    faces = np.random.default_rng(0).integers(40, 160, (6, 1, 3), np.uint8)
    cubemap.set_ram_image(faces.repeat(16, 1).tobytes())
    found = stage.pipeline.env_map
    stage.defer(lambda: setattr(stage.pipeline, "env_map", found))
    stage.pipeline.env_map = simplepbr.EnvMap(
        cubemap, prefiltered_size=16, prefiltered_samples=2, blocking_prepare=True
    )
    assert_true(LitWorld(stage, town()), "environment", wrong_pixels=100, tolerance=4)


@in_hosts("plain", "simplepbr")
def test_emission_glows_at_night(stage):
    def glow(level):
        material = p3d.Material()
        material.emission = (0.9, 0.6, 0.1, 1)
        level.find("tower").set_material(material)

    world = facing_the_tower(stage, prepare=glow)
    world.sun.node().color = world.ambient.node().color = (0, 0, 0, 1)
    assert world.trick()[MIDDLE][0] > 180
    assert_lit_true(world, "night")


@in_hosts("plain")
def test_a_texture_colours_lit_glowing_and_unlit_surfaces(stage):
    def paper(level):
        texture = p3d.Texture()
        texture.setup_2d_texture(1, 1, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgb)
        texture.set_ram_image(bytes([90, 255, 160]))
        card = p3d.CardMaker("card")
        card.set_frame(-50, 50, -50, 50)
        wall = level.attach_new_node(card.generate())
        wall.set_y(2 * FAR)
        wall.set_texture(texture)
        sign, lamp = wall.copy_to(level), wall.copy_to(level)
        sign.set_x(-110)
        sign.set_material(material := p3d.Material())
        material.diffuse, material.ambient, material.emission = [(0, 0, 0, 1)] * 2 + [(1, 1, 1, 1)]
        lamp.set_x(110)
        lamp.set_light_off()

    assert_lit_true(facing_the_tower(stage, prepare=paper), "texture")


@in_hosts("plain")
def test_tints_and_haze_begin_at_the_far_plane_and_the_look_can_be_switched(stage):
    world = facing_the_tower(stage)
    stage.render.clear_fog()
    plain = world.trick()
    world.horizon.tint("tower", (0, 1, 0))
    assert tuple(world.trick()[MIDDLE]) == (0, 255, 0)
    world.horizon.haze = 1
    assert 30 < world.trick()[MIDDLE][2] < 255 * SKY[2] / 2
    world.camera.set_y(1.7 * FAR)
    assert_alike(world.trick()[80:100, 155:165], world.truth()[80:100, 155:165], "near")
    world.camera.set_y(0)
    world.horizon.haze, world.horizon.lit = 0, False
    world.horizon.tint("tower", None)
    assert differs(world.trick(), plain)[MIDDLE]
    world.horizon.lit = True
    assert_alike(world.trick(), plain, "again")


@in_hosts("plain", "simplepbr")
def test_a_moving_model_keeps_its_texture_colour_and_light(stage):
    world = facing_the_tower(stage)
    carrier = stage.render.attach_new_node("carrier")
    carrier.set_color_scale(1, 0.7, 0.9, 1)
    ship = stage.base.loader.load_model("models/smiley")
    ship.reparent_to(carrier)
    ship.set_pos_hpr_scale((-90, 2 * FAR, 0), (30, 0, 0), (40, 40, 40))
    world.horizon.add(ship)
    # Fixed function lights by the vertex.
    assert_true(world, "ship", wrong_pixels=100, tolerance=8)


@in_hosts("plain")
def test_a_game_s_own_shader_can_be_described(stage):
    world = LitWorld(stage, town(), fog_shape="radial")
    world.level.set_shader(trompe.runtime.shaders.load_shader("fogged", "EXPONENTIAL"))
    assert_lit_true(world, "radial")
    world.horizon.destroy()
    stage.render.clear_fog()
    stage.render.clear_light()
    grey = stage.box((0, 2 * FAR, 0), 1e2, (0.5, 0.5, 0.5, 1), parent=p3d.NodePath("elsewhere"))
    trompe.Horizon(grey, lit=True, color_space="linear").reparent_to(stage.render)
    world.camera.clear_transform()
    assert np.abs(stage.picture()[MIDDLE] - 255 * 0.214).max() <= 1


@in_hosts("plain")
def test_thick_fog_and_lights_that_miss_it_are_warned_of(stage):
    world, messages = facing_the_tower(stage), listen(stage)
    world.fog.set_exp_density(8 / FAR)
    stage.render.clear_light()
    world.level.set_light(world.sun)
    world.trick()
    (message,) = messages
    assert "hides all that is lit" in message
    assert "'sun' does not shine on the horizon" in message
    world.fog.set_exp_density(float(re.search(r"set_exp_density\((.*?)\)", message)[1]))
    stage.render.set_light(world.sun)
    trompe.Horizon(world.level, lit=True).reparent_to(stage.render)
    stage.step()
    assert len(messages) == 1


@pytest.mark.parametrize("page", [None, "shared", "own"])
@pytest.mark.parametrize("tinted", [(), ("vertex",), ("instance",), ("vertex", "instance")])
@in_hosts("plain")
def test_albedo_is_the_product_of_vertex_instance_and_page(stage, page, tinted):
    boxes, colors = [Box((0, 300, 5), (50, 9, 50))], np.array([255.0, 255, 255])
    plain = baked_of(boxes, depth=0, lit=True, linear=False)
    arrays = {"vertex_color": np.full((len(plain.vertices), 4), 255, "u1")}
    if page:
        texels = np.zeros((64, 64, 4), "u1")
        texels[:32, 32:] = 255, 255, 90, 255
        place, colors[2] = (0.75 + 2 * (page == "own"), 0.25), 90
        arrays |= {"pages": (Page.of(texels),), "shared_page": 0 if page == "shared" else -1}
        arrays["vertex_uv"] = np.full((len(plain.vertices), 2), place, "f4")
        arrays["tile_page"] = np.array([0 if page == "own" else -1], "i4")
    if "vertex" in tinted:
        arrays["vertex_color"][:, 0] = colors[0] = 40
    if "instance" in tinted:
        arrays["instance_color"], colors[1] = np.array([[255, 150, 255, 255]], "u1"), 150
    stage.base.camLens.set_far(FAR)
    horizon = trompe.Horizon(replace(plain, **arrays), lit=True)
    horizon.reparent_to(stage.render)
    stage.defer(horizon.destroy)
    assert stage.picture(2)[HEIGHT // 2, WIDTH // 2] == pytest.approx(colors, abs=1)
