"""Each example runs, logs nothing, and shows its trick."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted(Path(__file__).parents[1].glob("examples/*.py"))
PLAYER = """
import runpy, sys
import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data

def picture(base):
    for _ in range(3):
        base.task_mgr.step()
    return np.frombuffer(base.win.get_screenshot().get_ram_image_as("RGB"), "u1")

def run(base, *_):
    before = picture(base)
    if horizon := base.render.find("**/horizon"):
        horizon.hide()
        print("changed", (picture(base) != before).mean())
    else:
        wall = sys.modules["__main__"].wall
        wall.paint()
        picture(base)
        print("painted", wall.painted)

load_prc_file_data("", "win-size 480 270\\naudio-library-name null\\nnotify-level-device fatal")
ShowBase.run = run
runpy.run_path(sys.argv[1], run_name="__main__")
"""


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, tmp_path):
    if "ursina" in example.name and not importlib.util.find_spec("ursina"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Ursina 8.3 needs Python 3.12")
    (tmp_path / "player.py").write_text(PLAYER)
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 640x360x24"]
    command = [*screen, sys.executable, "player.py", example]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    said = result.stdout + result.stderr
    assert result.returncode == 0, said
    assert "trompe:" not in said
    assert "(error)" not in said
    if "wall" in example.name:
        assert "painted True" in result.stdout
    else:
        assert float(result.stdout.rpartition("changed")[2]) > 0.02
