"""Finding the user's Blender, and running `inside/main.py` in it."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, cast

from trompe.level.limits import Unreadable

VARIABLE = "TROMPE_BLENDER"
"""Names the program, as `--blender` does."""
SCRIPT = Path(__file__).with_name("inside") / "main.py"
FLAGS = ("--background", "--factory-startup", "--disable-autoexec", "-noaudio")
MISSING = (
    "needs Blender, which was not found; install it from blender.org or your package manager, "
    "then put it on PATH or give its path with --blender (or export the level as GLB)"
)


def dump(level: Path, is_fbx: bool, folder: Path) -> dict[str, Any]:
    """The scene's manifest. Its arrays are left in `folder`, which is an empty one."""
    command, log = blender_command(), folder / "log.txt"
    request = {"path": str(level.absolute()), "is_fbx": is_fbx, "folder": str(folder)}
    environment = environment_for(command) | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
    with log.open("wb") as output:
        try:
            blender = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment
            )
        except OSError as error:
            raise Unreadable(f"needs Blender, but {command[0]}: {error.strerror}") from error
    try:
        # The pipe stays open: the script exits if it closes.
        os.write(cast(IO[bytes], blender.stdin).fileno(), json.dumps(request).encode() + b"\n")
        blender.wait()
    except OSError:
        blender.wait()  # It ended without reading; the log says why.
    finally:
        blender.kill()
        blender.communicate()
    try:
        scene: dict[str, Any] = json.loads((folder / "scene.json").read_bytes())
    except (OSError, ValueError) as error:
        last_words = log.read_text("utf-8", "replace").strip().rpartition("\n")[2][:200]
        raise Unreadable(
            f"{command[0]} stopped with status {blender.returncode} ({last_words!r}); the file may "
            "be damaged or from a newer Blender, which --blender can name"
        ) from error
    if "error" in scene:
        raise Unreadable(scene["error"])
    return scene


def blender_command() -> list[str]:
    if chosen := os.environ.get(VARIABLE):
        place = Path(chosen).expanduser()
        # Before Python 3.12, `which` adds no ".exe" to a name that has a folder.
        inside = (place / name for name in ("Contents/MacOS/Blender", "blender.exe", "blender"))
        candidates = (place, Path(f"{place}.exe"), *inside)
        program = next(filter(None, map(shutil.which, map(str, candidates))), None)
        if program is None:
            raise Unreadable(f"needs Blender, but {chosen} is not a program; check --blender")
    else:
        program = shutil.which("blender") or _installed()
    if program is None and find_spec("bpy") and not getattr(sys, "frozen", False):
        program = sys.executable
    if program is None:
        raise Unreadable(MISSING)
    has_bpy = program == sys.executable or Path(program).name.lower().startswith("python")
    if has_bpy:
        return [program, str(SCRIPT)]
    return [program, *FLAGS, "--python-exit-code", "1", "--python", str(SCRIPT)]


def environment_for(command: list[str]) -> dict[str, str]:
    """Blender has a Python of its own, which must not find ours."""
    if command[0] == sys.executable:
        return dict(os.environ)
    # A distribution's Blender takes the first Python on PATH for its own, even a venv's.
    path = os.pathsep.join([str(Path(command[0]).parent), *os.get_exec_path()])
    own = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return own | {"PATH": path}


def _installed() -> str | None:
    """The newest in the usual places: the installers for Windows and macOS do not set PATH."""
    found = list(Path("/Applications").glob("Blender*.app/Contents/MacOS/Blender"))
    if programs := os.environ.get("PROGRAMFILES"):
        found += Path(programs).glob("Blender Foundation/*/blender.exe")
    names = map(str, found)
    return max(names, key=lambda name: list(map(int, re.findall(r"\d+", name))), default=None)
