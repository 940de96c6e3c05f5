"""What can be checked without Godot."""

import base64
import posixpath
import re
from dataclasses import replace

import pytest

from trompe.export import godot
from trompe.horizon_file.file import encode


def test_every_file_that_is_referred_to_is_exported(hills):
    files = godot.files(hills[1])
    references = 0
    for path, content in files.items():
        project = "trompe_example/" if path.startswith("trompe_example/") else ""
        pattern = r'(?:preload\(|#include | path=|main_scene=|extends |script=)"([^"%]+)"'
        for target in re.findall(pattern, content.decode()):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
            assert (target.replace("res://", project) if "://" in target else beside) in files, path
            references += 1
    assert references > 30


def test_nothing_lands_on_a_game_s_own_files(hills):
    assert all(
        path.startswith(("addons/trompe/", "horizons/", "trompe_example/"))
        for path in godot.files(hills[1])
    )


def test_the_resource_holds_the_horizon_file(hills):
    resource = godot.files(hills[1])["horizons/hills.tres"].decode()
    assert base64.b64decode(re.search(r'PackedByteArray\("(.*)"\)', resource)[1]) == encode(
        hills[1]
    )


@pytest.mark.parametrize(
    ("name", "stem"),
    [("Ålesund 東.glb", "Ålesund_東"), ('../a")\nscript = 1.glb', "a_script_1"), ("..", "level")],
)
def test_the_level_s_name_only_names_a_file(hills, name, stem):
    files = godot.files(replace(hills[1], level_name=name))
    text = files[f"horizons/{stem}.tres"].decode()
    assert re.fullmatch(re.escape(godot._RESOURCE).replace(r"\{file\}", r"[\w+/=]+"), text)


def test_a_game_needs_no_threads():
    """A web export has none. It uses OpenGL, where shaders.gd does not wait for a worker."""
    threaded = re.compile(rb"\b(Thread|WorkerThreadPool|Mutex|Semaphore|load_threaded_\w+)\b")
    scripts = {path: text for path, text in godot.addon().items() if path.endswith(".gd")}
    assert [path for path, text in scripts.items() if threaded.search(text)] == [
        "addons/trompe/shaders.gd"
    ]
