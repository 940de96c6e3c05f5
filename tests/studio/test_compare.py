import json
import re

import numpy as np
import pytest
import trimesh
from export.browser import browsing, picture_of
from glb_writer import box, write_glb
from studio.levels import FAR, trompe_command, write_town

import trompe
from trompe.cli import main
from trompe.studio.subject import read_subject

LEVEL = "<img src=x onerror=document.body.remove()> $town ü.glb"
HORIZON = "<b>&amp;.glb"
TOWER = (-10, 0, -130), (10, 90, -110)
TOWARD_TOWER = '[{"eye": [0, 2, 0], "look_at": [0, 2, -1]}]'
LOOK = """
const one = (selector) => document.querySelector(selector);
const onShow = () => all(".view img").filter((img) => img.offsetWidth).map((img) => img.alt);
const labels = () => all(".tag").filter((tag) => {
  const { x, y, width, height } = tag.getBoundingClientRect();
  const under = document.elementsFromPoint(x + width / 2, y + height / 2);
  return width && under.find((each) => each.closest(".layer")) === tag;
}).map((tag) => tag.textContent);
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    trompe.bake(write_town(folder / LEVEL), distance=FAR).save(folder / HORIZON)
    (folder / "tower.json").write_text(TOWARD_TOWER)
    return folder


@pytest.fixture(scope="module")
def figures(folder):
    done = trompe_command(folder, "compare", LEVEL, HORIZON, "--views", 3, "--out", "a/b", "--json")
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr and "Measuring" in done.stderr
    return json.loads(done.stdout)


def test_a_good_horizon_passes(figures):
    short, horizon, true = (figures[way] for way in ("short", "horizon", "true"))
    assert figures["passed"] and figures["baked_from_this_level"]
    assert figures["views"] == len(figures["viewpoints"]) == 3
    assert true["mean_px"] == 0 < horizon["mean_px"] == figures["mean_px"] < 0.5
    assert short["mean_px"] > 10 and figures["near_pixels_changed"] == 0
    assert short["triangles"] < horizon["triangles"] and short["triangles"] <= true["triangles"]
    assert short["draw_calls"] < horizon["draw_calls"]
    assert figures["second_camera_adds"]["draw_calls"] > figures["raising_adds"]["draw_calls"]
    assert min(way["frame_ms"] for way in (short, horizon, true)) > 0


@pytest.fixture(scope="module")
def browser(folder, figures):
    (folder / "page.html").write_bytes((folder / figures["report"]).read_bytes())
    with browsing(folder) as page:
        yield page


@pytest.fixture
def look(browser):
    browser.send(
        "Emulation.setDeviceMetricsOverride",
        width=390,
        height=800,
        deviceScaleFactor=1,
        mobile=False,
    )
    browser.open("page.html")
    return lambda code: browser.run(LOOK + code)


def test_the_page_works_offline_and_shows_names_as_text(look, figures):
    assert look("return [one('h1').textContent, one('#horizon-name').textContent]") == [
        LEVEL,
        HORIZON,
    ]
    assert look("return all('img').filter((image) => !image.naturalWidth).length") == 0
    assert look("return performance.getEntriesByType('resource').length") == 0
    added = look("return all('#costs td')[2].textContent")
    assert added == f"{figures['triangles_per_frame']:,}"


def test_the_page_opens_on_the_worst_view_and_each_label_is_on_its_own_picture(look, figures):
    assert look("return onShow()") == [f"View {figures['worst_view']}: with the horizon"]
    look("one('.map [data-view=\"2\"]').dispatchEvent(new MouseEvent('click'))")
    look("one('button[data-against=true]').click()")
    assert look("return onShow()") == ["View 2: with the horizon", "View 2: true picture"]
    for place, labels in {
        0: ["with the horizon"],
        50: ["with the horizon", "true picture"],
        100: ["true picture"],
    }.items():
        moved = f"split.value = {place}; split.dispatchEvent(new Event('input'));"
        assert look(moved + "return labels()") == labels


def test_the_page_s_true_picture_shows_what_lies_past_the_far_plane(folder, figures):
    page = (folder / figures["report"]).read_text("utf-8")
    layers = re.findall(r'class="layer \w+"><img [^>]*base64,([^"]+)', page)[:3]
    short, horizon, true = map(picture_of, layers)
    assert np.abs(true - horizon).mean() < np.abs(true - short).mean() / 2


def test_the_page_fits_a_phone_and_shows_the_keyboards_focus(look, browser):
    boxes = "[document.documentElement, ...all('.card')]"
    assert look(f"return {boxes}.filter((box) => box.scrollWidth > box.clientWidth).length") == 0
    assert look("return Math.min(...all('.thumbnails img').map((img) => img.width))") >= 100
    for kind in ("keyDown", "keyUp"):
        browser.send("Input.dispatchKeyEvent", type=kind, key="Tab", windowsVirtualKeyCode=9)
    ring = "getComputedStyle(document.activeElement).outlineWidth"
    assert look(f"return [document.activeElement.textContent, {ring}]") == ["Horizon alone", "3px"]


def test_a_small_level_is_told_to_raise_its_far_plane(figures):
    assert not figures["pays"]
    assert figures["raising_adds"]["phone_ms"] < 1 and figures["horizon_adds"]["memory_mb"] < 5


def test_a_heavy_level_is_told_that_the_horizon_pays(tmp_path):
    ball = trimesh.creation.icosphere(5, 8)
    places = [(x, 8, z) for x in range(-180, 200, 60) for z in range(-180, 200, 60)]
    nodes = [{"mesh": 0}, *({"mesh": 1, "translation": place} for place in places)]
    meshes = [box((-200, -1, -200), (200, 0, 200)), (ball.vertices, ball.faces)]
    level = write_glb(tmp_path / "balls.glb", meshes, nodes)
    trompe.bake(level, distance=FAR).save(tmp_path / "h.glb")
    done = trompe_command(tmp_path, "compare", level, "h.glb", "--views", 3)
    assert done.returncode == 0 and "The horizon pays." in done.stdout, done.stdout


def test_a_horizon_that_lacks_a_new_tower_fails_and_says_why(folder, tmp_path):
    level = write_town(tmp_path / LEVEL, TOWER)
    own = ["--viewpoints", folder / "tower.json"]
    done = trompe_command(tmp_path, "compare", level, folder / HORIZON, *own)
    assert done.returncode == 1
    assert "baked from an older version" in done.stderr
    assert re.search(r"Failed: the mean error is [\d.]+ px, over the limit of 1;", done.stdout)
    # The tower's face is 110 away, 20 wide, and reaches past the top of the picture.
    worst = float(re.search(r"worst px.* ([\d.]+)\n", done.stdout)[1])
    assert worst == pytest.approx(10 / 110 * 540 * 3**0.5, abs=2)
    assert "baked from an older version" in next(tmp_path.glob("*.report.html")).read_text("utf-8")


def test_a_hand_made_model_is_measured_as_it_is_and_stray_pixels_can_fail_it(folder, tmp_path):
    model = write_town(tmp_path / "model.glb", ((0, 70, -150), (1, 71, -149)))
    options = ["--distance", FAR, "--viewpoints", "tower.json", "--max-stray", 0.1, "--json"]
    options += ["--max-region-error", 100]
    done = trompe_command(folder, "compare", LEVEL, model, *options, "--out", tmp_path)
    figures = json.loads(done.stdout)
    assert done.returncode == 1 and "stray pixels" in done.stderr
    assert figures["mean_px"] < 0.05 and figures["stray_pct"] > 0.1
    assert figures["viewpoints"][0]["eye"] == [0, 2, 0]


def test_the_lit_look_fails_in_the_wrong_colours(folder, tmp_path):
    red = write_town(tmp_path / "red.glb", color=(0.8, 0.2, 0.1))
    blue = write_town(tmp_path / "blue.glb", color=(0.1, 0.2, 0.8))
    options = ["--distance", FAR, "--lit", "--viewpoints", folder / "tower.json", "--json"]
    done = trompe_command(tmp_path, "compare", red, blue, *options)
    assert done.returncode == 1 and "colour error" in done.stderr
    figures = json.loads(done.stdout)
    assert figures["true"]["colour_error"] == figures["near_pixels_changed"] == 0
    assert figures["mean_px"] < 0.5 and 20 < figures["colour_error"] < 60
    assert f"{figures['colour_error']:.2f}</b>" in (tmp_path / "red.report.html").read_text("utf-8")


def test_a_lit_bake_passes_in_the_lit_look_unasked(folder, tmp_path):
    level = write_town(tmp_path / "red.glb", color=(0.8, 0.2, 0.1))
    trompe.bake(level, distance=FAR, lit=True).save(tmp_path / "h.glb")
    options = ["--viewpoints", folder / "tower.json", "--json"]
    figures = json.loads(trompe_command(tmp_path, "compare", level, "h.glb", *options).stdout)
    assert figures["passed"] and figures["look"] == "lit"
    assert figures["colour_error"] < 2 < 20 < figures["short"]["colour_error"]


def test_viewpoints_that_see_nothing_prove_nothing(folder, tmp_path):
    (tmp_path / "sky.json").write_text('[{"eye": [0, 900, 0], "look_at": [0, 999, 0]}]')
    done = trompe_command(folder, "compare", LEVEL, HORIZON, "--viewpoints", tmp_path / "sky.json")
    assert done.returncode == 1 and "nothing to measure" in done.stderr


def test_views_with_no_sky_prove_nothing(folder, tmp_path):
    level = write_town(tmp_path / "walled.glb", ((-900, -50, -190), (900, 900, -180)))
    own = ["--viewpoints", folder / "tower.json", "--distance", FAR, "--keep", "*"]
    done = trompe_command(tmp_path, "compare", level, level, *own)
    assert done.returncode == 1 and "no sky" in done.stderr


def test_outliers_do_not_bend_the_counts_and_what_is_left_out_is_named(folder, tmp_path):
    def figures(name, *boxes, **options):
        level = write_town(tmp_path / name, *boxes, **options)
        own = ["--viewpoints", folder / "tower.json", "--json"]
        return json.loads(trompe_command(tmp_path, "compare", level, folder / HORIZON, *own).stdout)

    plain = figures("plain.glb")
    bent = figures("bent.glb", ((0, 0, 9e4), (1, 1, 9e4 + 1)), hidden="<i>blockout")
    for mode in ("short", "true"):
        assert bent[mode]["triangles"] == plain[mode]["triangles"]
    assert bent["left_out"] == [{"name": "<i>blockout", "reason": "hidden"}]
    assert "&lt;i&gt;blockout" in (tmp_path / bent["report"]).read_text("utf-8")


def test_a_horizon_of_another_level_or_axis_is_told_apart(folder, tmp_path):
    def mismatch(level, up=None):
        return read_subject(level, folder / HORIZON, distance=None, up=up).mismatch

    assert mismatch(write_town(tmp_path / "renamed.glb")) is None
    assert "another level" in mismatch(write_town(tmp_path / "other.glb", TOWER))
    assert "--up y, not --up z" in mismatch(folder / LEVEL, "z")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([HORIZON, LEVEL], "give the level first"),
        ([LEVEL, "lost.glb"], "lost.glb"),
        (["lost.glb", HORIZON], "lost.glb"),
        ([LEVEL, LEVEL], "give the far plane with --distance"),
        ([LEVEL, HORIZON, "--lit"], "trompe bake --lit"),
        ([LEVEL, HORIZON, "--distance", "nan"], "above zero"),
        ([LEVEL, HORIZON, "--views", "0"], "--views must be"),
        ([LEVEL, HORIZON, "--max-error", "nan"], "--max-error must be"),
        ([LEVEL, HORIZON, "--viewpoints", "lost.json"], "lost.json: cannot read"),
        ([LEVEL, HORIZON, "--out", "tower.json"], "cannot make the folder"),
    ],
)
def test_bad_input_gets_one_line(folder, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(folder)
    assert main(["compare", *arguments]) == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("trompe: ") and cause in last


def test_a_textured_level_with_smooth_normals_passes_in_the_lit_look(shared_data, tmp_path):
    """Its first frame after settling once lacked the horizon's colours."""
    level = shared_data / "levels" / "truck_town" / "town_model.gltf"
    trompe.bake(level, distance=80, lit=True).save(tmp_path / "h.glb")
    done = trompe_command(tmp_path, "compare", level, "h.glb", "--views", 4, "--json")
    assert json.loads(done.stdout)["colour_error"] < 1.5
