from dataclasses import replace

import numpy as np
import pytest
from export import proof
from godot import measures
from godot.driver import PROJECT, Godot

from trompe.export import godot as export
from trompe.export.delivery import deliver

pytestmark = pytest.mark.godot
FAR = proof.SMALL_FAR
STREET = proof.View((20.0, 12.0, 30.0), 30.0)


def open_hills(godot, hills):
    measures.open_city(godot, measures.install(godot, *hills, "hills"))


def assert_true_to_the_picture(shots):
    figures = proof.horizon_figures(shots)
    assert figures["mean_px"] <= 0.5
    assert figures["near_pixels_changed"] == 0
    assert figures["color_error"] <= 2


def test_it_matches_a_raised_far_plane_even_from_inside_a_silhouette(each_godot, hills):
    open_hills(each_godot, hills)
    views = proof.viewpoints(*hills, 6)
    assert_true_to_the_picture([measures.horizon_shots(each_godot, view) for view in views])


def test_looking_down_from_above_the_far_plane_shows_no_hole(each_godot, hills):
    open_hills(each_godot, hills)
    short, trick, _ = measures.horizon_shots(each_godot, proof.View((0, 2 * FAR, 0), 0), pitch=-90)
    assert (short[..., 2] > 128).all()
    assert (trick[..., 2] < 128).all()


@pytest.mark.parametrize(
    "change",
    [
        "environment.fog_light_color = Color(0.2, 0.7, 0.2)\nenvironment.fog_light_energy = 1.4",
        "environment.tonemap_mode = Environment.TONE_MAPPER_FILMIC",
        "environment.fog_sun_scatter = 0.3\n"
        "add(DirectionalLight3D.new()).light_color = Color.RED\n"
        "scene.get_child(-1).rotation_degrees.y = 200",
        "camera.far = 180",
        "camera.far = 60\nenvironment.fog_depth_end = 55",
        "camera.fov = 20",
    ],
    ids=["fog", "tone mapping", "sun scatter", "longer", "shorter", "zoom"],
)
def test_it_follows_the_scene_live(each_godot, hills, change):
    open_hills(each_godot, hills)
    measures.horizon_shots(each_godot, STREET)
    each_godot.run(change)
    assert_true_to_the_picture([measures.horizon_shots(each_godot, STREET)])


def test_a_color_of_its_own(each_godot, hills):
    open_hills(each_godot, hills)
    each_godot.run("horizon.override_color = true\nhorizon.color = Color8(40, 200, 90)")
    short, trick, _ = measures.horizon_shots(each_godot, STREET)
    drawn = trick[np.abs(trick.astype(int) - short).max(axis=2) > 20].astype(int)
    assert len(drawn) > 1000
    assert np.abs(drawn - (40, 200, 90)).max() <= 2


def test_it_moves_turns_and_scales_with_the_level(godot, hills):
    open_hills(godot, hills)
    godot.run("""
        scenery.transform = Transform3D(Basis(Vector3.UP, 1.0) * 0.8, Vector3(300, -20, 50))
        horizon.transform = scenery.transform
        """)
    views = [proof.View((310, -5, 60), heading) for heading in (0, 120, 240)]
    assert_true_to_the_picture([measures.horizon_shots(godot, view) for view in views])


def test_a_level_far_from_zero(godot, hills):
    level, baked = hills
    afar = replace(baked, origin=(85_000.0, 447_000.0, 0.0))
    assert baked.origin == (0, 0, 0)
    measures.open_city(godot, measures.install(godot, level, afar, "afar"))
    godot.run("horizon.position = Vector3(-85000, 0, 447000)")
    assert_true_to_the_picture([measures.horizon_shots(godot, STREET)])


def test_it_draws_about_as_much_as_panda3d_s(godot, hills):
    with measures.without_pool(godot):
        open_hills(godot, hills)
    views = proof.viewpoints(*hills, 8)
    triangles, calls = np.transpose([measures.horizon_load(godot, view) for view in views])
    in_panda = proof.panda_triangles(hills[1], views)
    assert 0.5 <= triangles.sum() / sum(in_panda) <= 1.25
    assert calls.max() <= 32


def test_a_light_level_is_one_draw_call_even_under_a_headlight(each_godot, hills):
    open_hills(each_godot, hills)
    each_godot.run("add(SpotLight3D.new(), '', camera).shadow_enabled = true")
    views = proof.viewpoints(*hills, 3)
    triangles, calls = np.transpose([measures.horizon_load(each_godot, view) for view in views])
    assert calls.tolist() == [1, 1, 1]
    assert triangles.max() <= 40_000


def test_it_does_not_freeze_a_game_whose_pipelines_are_being_compiled(display, tmp_path):
    """With two workers, any other shader that is made at that moment does freeze Mobile."""
    deliver(export.addon(), tmp_path)
    (tmp_path / "project.godot").write_text(PROJECT + "[threading]\nworker_pool/max_threads=2\n")
    with Godot(tmp_path, "mobile", display, (64, 36)) as game:
        shown, hidden = game.run("""
            await daylight()
            for index in 6:
                var code = "render_mode unshaded;void fragment() { ALBEDO = vec3(0.%d); }" % index
                var behind = box(scenery, Vector3.BACK * 50, Vector3.ONE, Color.RED)
                behind.material_override = shaded(code)
            screen.msaa_3d = Viewport.MSAA_4X
            add(Horizon.new(), "horizon").override_color = true
            look(Vector3.UP, 0)
            var hidden = await shot()
            horizon.sea_enabled = true
            return [await shot(), hidden]
            """)
    assert measures.share_unlike(shown, hidden) > 0.3


def test_a_headlight_with_shadows_does_not_have_every_tile_drawn_again(godot):
    godot.run("""
        await daylight()
        add(Horizon.new(), "horizon").lit = true
        var mesh = BoxMesh.new()
        for x in range(-12, 12):
            for z in range(-12, 12):
                var place = Vector3(x, 0, z) * 60
                horizon.set_part([x, z], mesh, Transform3D(Basis.IDENTITY * 30, place))
        """)
    dark = measures.horizon_load(godot, STREET)[1]
    godot.run("""
        var lamp = add(SpotLight3D.new(), "", camera)
        lamp.spot_range = 30
        lamp.spot_angle = 60
        lamp.shadow_enabled = true
        """)
    assert dark > 12
    assert measures.horizon_load(godot, STREET)[1] <= dark + 4


def test_each_camera_of_a_split_screen_has_its_own(godot, hills):
    open_hills(godot, hills)
    alone, beside_another = godot.run(
        """
        look(eye, heading)
        camera.cull_mask = 0b011
        horizon.layers = 0b010
        var alone = await shot()
        var other = add(Horizon.new())
        other.data = horizon.data
        other.layers = 0b100
        other.override_color = true
        other.camera = add(camera.duplicate(), "", add(SubViewport.new()))
        return [alone, await shot()]
        """,
        **STREET._asdict(),
    )
    assert np.array_equal(alone, beside_another)


def test_it_can_leave_the_tree_and_come_back(godot, hills):
    open_hills(godot, hills)
    short, trick, _ = measures.horizon_shots(godot, STREET)
    away, back = godot.run("""
        var node = horizon
        scene.remove_child(node)
        var away = await shot()
        add(node)
        return [away, await shot()]
        """)
    assert np.array_equal(away, short)
    assert np.array_equal(back, trick)


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("environment.fog_enabled = false", "no fog"),
        ("environment.fog_depth_end = 200", "Depth End to 95"),
        ("environment.fog_sky_affect = 1", "Sky Affect to 0"),
        ("camera.far = 4000", "--distance 4000"),
        ("data = data.get_script().new()", "empty or damaged"),
    ],
)
def test_a_set_up_that_cannot_look_right_is_told_once(godot, hills, fault, advice):
    open_hills(godot, hills)
    (complaint,) = godot.complaints(
        f"var data = horizon.data\nhorizon.free()\n{fault}\n"
        "add(Horizon.new()).data = data\nawait frames(3)"
    )
    assert advice in complaint
