"""The Bake button, in a real editor."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from export import proof
from godot import measures
from godot.driver import (
    PRESET,
    PROJECT,
    RENDERERS,
    Editor,
    Godot,
    environment,
    find_godot,
    run_once,
)

from trompe.cli import main
from trompe.export import godot

pytestmark = pytest.mark.godot
QUICK_START = {
    "trompe export --engine godot": None,
    "Project Settings > Plugins": """
        EditorInterface.set_plugin_enabled("trompe", true)
        Town.new().save("res://town.tscn")
        await open("res://town.tscn")
        """,
    "Depth End": """
        root.get_node("Camera3D").far = 100
        environment.fog_enabled = true
        environment.fog_mode = Environment.FOG_MODE_DEPTH
        environment.fog_light_color = Color(0.8, 0.6, 0.1)
        environment.fog_density = 1
        environment.fog_depth_end = 90
        environment.fog_sky_affect = 0
        """,
    "Add a `Horizon3D`": 'await add_node("Horizon3D")',
    "Bake Horizon": """
        var said = await bake()
        EditorInterface.save_scene()
        return said
        """,
}
"""What each step of the manual says, and how it is done here."""
GIANT = """@tool
extends Node
# Draws with no node.
var mesh = BoxMesh.new()
var instance = RenderingServer.instance_create()
func _process(_delta):
    var root = EditorInterface.get_edited_scene_root()
    if root:
        mesh.size = Vector3(60, 200, 60)
        RenderingServer.instance_set_base(instance, mesh.get_rid())
        RenderingServer.instance_set_scenario(instance, root.get_world_3d().scenario)
"""


@pytest.fixture(scope="module")
def quick_start(display, tmp_path_factory):
    """The editor after the last step, what the bake reported, and a copy of the saved project."""
    project, copy = tmp_path_factory.mktemp("my game's $folder"), tmp_path_factory.mktemp("copy")
    assert main(["export", "--engine", "godot", "-o", str(project)]) == 0
    with Editor(project, display) as editor:
        *_, report = [editor.run(code) for code in QUICK_START.values() if code]
        shutil.copytree(project, copy, dirs_exist_ok=True)
        yield editor, report, copy


@pytest.fixture
def editor(quick_start):
    yield quick_start[0]
    complaints = quick_start[0].complaints("""
        OS.set_environment("TROMPE", "")
        EditorInterface.reload_scene_from_path("res://town.tscn")
        await frames()
        await select(horizon)
        """)
    # Godot says so whenever it reloads a MultiMesh.
    assert all("Instance count must be 0" in complaint for complaint in complaints)


def fake_trompe(editor, folder, code):
    program = folder / "trompe"
    program.write_text(f"#!{sys.executable}\nimport os, sys, time\n{code}\n")
    program.chmod(0o755)
    editor.run('OS.set_environment("TROMPE", program)', program=str(program))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def baked_bytes(editor):
    return (editor.project / "town.horizon.res").read_bytes()


def test_these_are_the_manual_s_steps():
    readme = godot.addon()["addons/trompe/README.md"].decode()
    manual = (Path(__file__).parents[2] / "docs" / "godot.md").read_text()
    for text in (readme, manual):
        steps = re.split(r"^\d\. ", text.split("## Quick start")[1].split("\n## ")[0], flags=re.M)
        assert len(steps[1:]) <= 5
        assert all(words in step for words, step in zip(QUICK_START, steps[1:], strict=True))


def test_the_report_names_what_was_left_out(quick_start):
    editor, report, _ = quick_start
    assert report.startswith("Baked res://town.horizon.res")
    left_out = report.partition("Left out:")[2]
    for line in ("moving body: Airship/Hull", "hidden: Secret", "shadows only: Shade"):
        assert line in left_out
    assert all(name in left_out for name in ("Dome", "Detail", "Minimap"))
    assert not any(name in left_out for name in ("Blocks", "Woods", "Gate", "Spire", "Ground"))
    assert not list(editor.project.rglob("owned"))


def test_a_packed_game_matches_godot_s_true_picture(quick_start, display):
    project = quick_start[2]
    (project / "export_presets.cfg").write_text(PRESET)
    run_once(project, display, "--headless", "--export-pack", "game", project / "game.pck")
    views = [proof.View((0, 8, 0), heading) for heading in range(0, 360, 72)]
    views += [proof.View((-90, 40, 60), 100), proof.View((60, 2, -60), 20)]
    with Godot(project, RENDERERS[0], display, (960, 540), pack=project / "game.pck") as game:
        packed = game.run('return Array(DirAccess.get_directories_at("res://addons/trompe"))')
        assert "horizon" in packed
        assert not {"bake", "editor"} & set(packed)
        game.run('await open("res://town.tscn")\nscene.get_node("Airship").free()')
        figures = proof.horizon_figures([measures.horizon_shots(game, view) for view in views])
    assert 2 * figures["mean_px"] <= 0.5  # At 1080 rows.
    assert figures["near_pixels_changed"] == 0


def test_it_previews_while_it_is_selected(editor):
    previewed, plain = editor.run("""
        EditorInterface.set_main_screen_editor("3D")
        await frames()
        horizon.override_color = true
        horizon.color = Color.GREEN
        var previewed = await shot_of_3d_view()
        await select(root)
        return [previewed, await shot_of_3d_view()]
        """)
    green = [np.all(np.abs(shot - [0, 255, 0]) < 3, axis=2).mean() for shot in (previewed, plain)]
    assert green[0] > 0.01
    assert green[1] < 0.001


@pytest.mark.parametrize(
    ("edit", "warning"),
    [
        ('change(root.get_node("Airship"), "position", Vector3.ONE)', ""),
        ('change(root.get_node("Spire"), "position", Vector3.ONE)', "has changed since"),
        ('change(root.get_node("Gate/Hole"), "size", Vector3.ONE)', "has changed since"),
        ('change(environment, "fog_depth_end", 300.0)', "Depth End to 95"),
        ('change(root.get_node("Camera3D"), "far", 2000.0)', "baked for a far plane of 100"),
    ],
    ids=["not baked", "moved", "CSG", "fog", "camera"],
)
def test_the_node_warns_after_an_edit(editor, edit, warning):
    before, after = editor.run(
        f"var before = await warnings()\n{edit}\nreturn [before, await warnings()]"
    )
    assert before == ""
    assert warning in after if warning else after == ""


def test_a_missing_trompe_is_explained(editor, tmp_path):
    editor.run('OS.set_environment("TROMPE", program)', program=str(tmp_path / "nothing"))
    report = editor.run("return await bake()")
    assert all(words in report for words in ("not found", "pip install", "Editor Settings"))


def test_a_failed_bake_keeps_the_old_one(editor, tmp_path):
    before = baked_bytes(editor)
    fake_trompe(editor, tmp_path, 'sys.exit("out of memory")')
    report, distance = editor.run("return [await bake(), horizon.data.get_distance()]")
    assert "failed: out of memory" in report
    assert (baked_bytes(editor), distance) == (before, 100)


def test_it_shows_progress_and_can_be_cancelled(editor, tmp_path):
    before = baked_bytes(editor)
    progress = 'print(\'{"stage": "%d", "done": 1, "total": 4}\' % os.getpid(), flush=True)'
    fake_trompe(editor, tmp_path, f"{progress}\ntime.sleep(200)")
    pid, button, report = editor.run("""
        press_bake()
        while not dialog.words.text.is_valid_int():
            await seconds(0.1)
        var shown = [dialog.words.text, dialog.ok_button_text]
        dialog.get_ok_button().pressed.emit()
        return shown + [await report()]
        """)
    assert button == "Cancel"
    assert "cancelled" in report
    assert not Path("/proc", pid).exists()
    assert baked_bytes(editor) == before


def test_a_bake_can_be_limited_to_a_group(editor):
    report, names = editor.run("""
        for name in ["Woods", "Gate"]:
            root.get_node(name).add_to_group("far")
        root.get_node("Airship").add_to_group("trompe_keep")
        root.get_node("Gate").add_to_group("trompe_ignore")
        horizon.bake_group = "far"
        horizon.data = null
        DirAccess.copy_absolute("res://town.horizon.res", "res://.kept")
        var said = await bake()
        var names = horizon.data._source().names
        horizon.bake_group = ""
        horizon.data = null
        DirAccess.rename_absolute("res://.kept", "res://town.horizon.res")
        return [said, names]
        """)
    assert "not in the group 'far': Ground, Blocks" in report
    assert {path[-1] for path in names if path} == {"Woods", "Hull"}


def test_with_lit_on_it_warns_until_it_has_baked_colours(editor):
    warned, report, after = editor.run("""
        change(horizon, "lit", true)
        var warned = await warnings()
        DirAccess.copy_absolute("res://town.horizon.res", "res://.kept")
        var old = horizon.data.duplicate()
        var said = await bake()
        var after = await warnings()
        horizon.data._become(old)
        DirAccess.rename_absolute("res://.kept", "res://town.horizon.res")
        return [warned, said, after]
        """)
    assert "has no colour" in warned
    assert report.startswith("Baked")
    assert after == ""


def test_the_same_bake_runs_headless(quick_start, display, tmp_path):
    project = Path(shutil.copytree(quick_start[2], tmp_path / "ci", ignore=lambda *_: [".godot"]))
    scene = project / "town.tscn"

    def run(command, status=0):
        options = ("--headless", "--editor", "--", command, "town.tscn")
        return run_once(project, display, *options, status=status)

    run("--check-horizons")
    scene.write_text(scene.read_text().replace("240, 0, -70", "250, 0, -70"))
    assert "has changed" in run("--check-horizons", status=1)
    counts = [
        re.search(r"has (\d+) tri", text)[1] for text in (run("--bake-horizons"), quick_start[1])
    ]
    assert counts[0] == counts[1]
    run("--check-horizons")


def test_the_command_fails_a_horizon_that_misses_what_godot_draws(quick_start, display, tmp_path):
    project = Path(shutil.copytree(quick_start[2], tmp_path / "ci"))
    (project / "giant.gd").write_text(GIANT)
    # Without the stage, which would quit at the end of its input.
    plugins = '[editor_plugins]\nenabled=PackedStringArray("res://addons/trompe/plugin.cfg")\n'
    autoload = '[autoload]\nGiant="*res://giant.gd"\n'
    (project / "project.godot").write_text(PROJECT + plugins + autoload)
    options = ("--resolution", "640x400", "--editor", "--", "--check-horizons", "town.tscn")
    assert "does not match the scene" in run_once(project, display, *options, status=1)
    assert (project / ".godot" / "trompe" / "town.check.png").exists()


def test_the_command_shows_progress_and_its_baker_ends_with_godot(quick_start, display, tmp_path):
    project = Path(shutil.copytree(quick_start[2], tmp_path / "ci"))
    before = (project / "town.horizon.res").read_bytes()
    with subprocess.Popen(
        [find_godot(), "--headless", "--editor", "--", "--bake-horizons", "town.tscn"],
        cwd=project,
        env=environment(project / ".home", display),
        stdout=subprocess.PIPE,
        text=True,
    ) as editor:
        stages = (line for line in editor.stdout if re.fullmatch(r"[\w ]+: \d+%\n", line))
        next(line for line in stages if "the scene" not in line)
        bakers = psutil.Process(editor.pid).children(recursive=True)
        editor.kill()
    assert bakers
    deadline = time.monotonic() + 60
    while any(map(is_running, bakers)):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert not list(project.rglob("level.horizon.glb")), "it ran to its end"
    assert (project / "town.horizon.res").read_bytes() == before
