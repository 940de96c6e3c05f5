"""The lit look, from Godot's own materials to its own true picture."""

from pathlib import Path

import numpy as np
import pytest
from export import proof
from godot import measures
from scipy import ndimage

pytestmark = pytest.mark.godot
VILLAGE = Path(__file__).with_name("village.gd")
VIEWS = [proof.View((0.0, 25.0, 0.0), 30.0), proof.View((-60.0, 60.0, 40.0), 250.0)]
NOON = "await daylight()\nload(village).new(scenery)\n"
SKY = """
environment.background_mode = Environment.BG_SKY
environment.sky = Sky.new()
environment.sky.radiance_size = Sky.RADIANCE_SIZE_32
environment.sky.process_mode = Sky.PROCESS_MODE_QUALITY
environment.sky.sky_material = ProceduralSkyMaterial.new()
environment.ambient_light_source = Environment.AMBIENT_SOURCE_BG
"""
SCENES = {
    "noon": "",
    "dusk, Filmic": """
sun.rotation_degrees = Vector3(-12, 220, 0)
sun.light_color = Color(1, 0.6, 0.3)
environment.fog_sun_scatter = 0.2
environment.tonemap_mode = Environment.TONE_MAPPER_FILMIC
""",
    "night": """
sun.hide()
environment.ambient_light_energy = 0.1
environment.fog_light_energy = 0.02
""",
    "sky, ACES, MSAA": SKY
    + """
environment.tonemap_mode = Environment.TONE_MAPPER_ACES
screen.msaa_3d = Viewport.MSAA_4X
""",
    "AgX, shadows": """
environment.tonemap_mode = Environment.TONE_MAPPER_AGX
sun.shadow_enabled = true
sun.directional_shadow_max_distance = 60
""",
    "height fog, shadows": """
environment.fog_height = 15
environment.fog_height_density = 0.05
sun.shadow_enabled = true
sun.directional_shadow_max_distance = 60
""",
}


@pytest.fixture(scope="module")
def village(each_godot):
    code = NOON + "return await bake(true) + [horizon.data.resource_path]"
    fault, report, path = each_godot.run(code, village=VILLAGE)
    assert not fault, report
    return path


def open_village(godot, path, change=""):
    """The change comes after the first frames, as in a running game."""
    code = NOON + "add_horizon(path)\nhorizon.lit = true\nawait frames(2)"
    godot.run(code, village=VILLAGE, path=path)
    godot.run(f'var sun = scene.get_node("sun")\n{change}\nawait frames(3)')


@pytest.mark.parametrize("change", SCENES.values(), ids=SCENES)
def test_it_has_the_colours_of_the_true_picture(each_godot, village, change):
    open_village(each_godot, village, change)
    for view in VIEWS:
        figures = measures.lit_figures(each_godot, view)
        assert figures["color_error"] <= 2 < figures["one_color_error"]
        assert figures["near_pixels_changed"] == 0


def test_tiles_look_the_same_in_one_draw_call_as_in_many(each_godot, village):
    def look():
        open_village(each_godot, village)
        calls = measures.horizon_load(each_godot, VIEWS[0])[1]
        return calls, measures.horizon_shots(each_godot, VIEWS[0])[1]

    few, together = look()
    with measures.without_pool(each_godot):
        many, apart = look()
    assert few == 3 < many
    assert measures.share_unlike(together, apart) < 0.0001


def test_lit_can_be_turned_on_in_a_running_game_with_no_frame_half_done(each_godot, village):
    open_village(each_godot, village)
    *between, lit = each_godot.run("""
        horizon.data = horizon.data
        horizon.lit = false
        scenery.hide()
        look(Vector3(0, 25, 0), 30)
        await settle()
        horizon.lit = true
        var shots = [await shot()]
        while horizon.pending and shots.size() < 10:
            shots.append(await shot())
        await settle()
        return shots + [await shot()]
        """)
    for shot in between:
        is_flat = len(np.unique(shot.reshape(-1, 3), axis=0)) < 10
        assert is_flat or measures.share_unlike(shot, lit) < 0.02
    assert len(np.unique(lit.reshape(-1, 3), axis=0)) > 100


def test_the_ground_shows_no_line_at_the_far_plane(each_godot, village):
    open_village(each_godot, village)
    short, trick, truth = measures.horizon_shots(each_godot, proof.View((0, 94, 0), 0), pitch=-70)
    beyond = (short == short[0, 0]).all(axis=2)
    seam = ndimage.maximum_filter(beyond, 7) & ~ndimage.minimum_filter(beyond, 7)
    seam[: len(seam) // 4] = False  # A house is there.
    assert seam.sum() > 2000
    error = np.abs(trick - truth.astype(int))[seam]
    assert error.mean() <= 1
    assert error.max() <= 6


def test_aerial_perspective_goes_on_across_the_far_plane(each_godot, village):
    """Godot blurs its sky by the share of the far plane, so a raised one is no true picture."""
    open_village(each_godot, village, SKY + "environment.fog_aerial_perspective = 0.7")
    short, trick, truth = measures.horizon_shots(each_godot, proof.View((0, 94, 0), 0), pitch=-70)
    beyond = (short != trick).any(axis=2)
    last = len(beyond) - 1 - beyond[::-1, beyond.shape[1] // 2].argmax()
    assert len(beyond) // 4 < last < len(beyond) - 4
    ours, own = (shot[last + 3] - shot[last - 3].astype(int) for shot in (trick, truth))
    assert np.abs(ours - own).mean() <= 1.5


def test_a_little_haze_changes_little(each_godot, village):
    """With haze the shader works out Godot's fog for itself."""
    open_village(each_godot, village, SCENES["dusk, Filmic"] + SCENES["height fog, shadows"])
    plain, faint, thick = each_godot.run("""
        look(Vector3(0, 25, 0), 30)
        var shots = []
        for haze in [0.0, 0.001, 1.0]:
            horizon.haze = haze
            shots.append(await shot())
        return shots
        """)
    assert measures.share_unlike(plain, faint) < 0.001
    assert measures.share_unlike(plain, thick) > 0.05


def test_it_is_in_a_wall_s_picture(each_godot, village):
    open_village(each_godot, village)
    assert measures.city_wall_figures(each_godot, VIEWS[0], turn=0)["changed_pct"] <= 0.1
    assert measures.city_wall_figures(each_godot, VIEWS[0], turn=180)["psnr_db"] >= 33
