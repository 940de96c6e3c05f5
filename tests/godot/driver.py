"""A real Godot in a window of its own, running snippets of GDScript in an exported drop-in."""

import base64
import json
import os
import queue
import re
import shutil
import struct
import subprocess
import textwrap
import threading
from pathlib import Path

import numpy as np
import programs

from trompe.export import godot
from trompe.export.delivery import deliver

RENDERERS = ("gl_compatibility", "mobile", "forward_plus")
SECONDS_PER_SNIPPET = 300
_HERE = Path(__file__).parent
_COMPLAINT = re.compile(r"^(?:\w+ )?(?:ERROR|WARNING): (?!Could not set V-Sync).*", re.MULTILINE)


def find_godot():
    finder = _HERE.parents[1] / "scripts" / "get-godot"
    return subprocess.run([finder], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def virtual_display():
    return programs.virtual_display("-screen", "0", "1920x1080x24")


def environment(home, display):
    """Godot's settings and caches go under `home`, and not into the user's."""
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("DATA", "CONFIG", "CACHE")}
    return {**os.environ, **folders, "DISPLAY": display}


def complaints_in(output):
    """Godot exits with 0 after a script error, so its output is what tells."""
    return _COMPLAINT.findall(output)


class Godot:
    def __init__(self, project, renderer, display, size=(512, 288)):
        self.project, self.renderer = project, renderer
        deliver(godot.read_sources(godot.__name__), project)
        (project / "project.godot").write_text(
            "config_version=5\n[application]\nrun/flush_stdout_on_print=true\n"
            "[display]\nwindow/vsync/vsync_mode=0\n"
        )
        for script in ("stage.gd", "scenes.gd"):
            shutil.copy(_HERE / script, project)
        options = ["--path", project, "--script", "stage.gd", "--rendering-method", renderer]
        options += ["--resolution", "{}x{}".format(*size), "--display-driver", "x11"]
        self._process = subprocess.Popen(
            [find_godot(), *options, "--audio-driver", "Dummy"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment(project / ".home", display),
            text=True,
        )
        self._lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()
        # Without a driver Godot falls back on another renderer.
        banner = {"gl_compatibility": "Compatibility", "mobile": "Mobile"}.get(renderer, "Forward+")
        _, output = self._exchange("return 0")
        assert f"{banner} - Using Device" in output, output

    def run(self, code, **values):
        """The result of `code`, the body of a function in `scenes.gd`. Any warning fails it."""
        result, output = self._exchange(code, values)
        assert not complaints_in(output), output
        return result

    def complaints(self, code, **values):
        return complaints_in(self._exchange(code, values)[1])

    def install(self, baked, name):
        """Export a horizon, and give its resource's path."""
        files = godot.files(baked)
        (resource,) = (content for path, content in files.items() if path.startswith("horizons/"))
        (self.project / f"{name}.tres").write_bytes(resource)
        return f"res://{name}.tres"

    def install_mesh(self, vertices, triangles, name):
        by_variant_type = {36: vertices.astype("<f4"), 30: triangles.astype("<i4").ravel()}
        with (self.project / f"{name}.bin").open("wb") as file:
            for kind, array in by_variant_type.items():
                file.write(struct.pack("<3I", 8 + array.nbytes, kind, len(array)) + array.tobytes())
        return f"res://{name}.bin"

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._process.stdin.close()
        try:
            self._process.wait(30)
        finally:
            self._process.kill()
        leaks = complaints_in("".join(iter(self._lines.get, None)))
        assert failure[0] or not leaks, leaks

    def _listen(self):
        with self._process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(None)

    def _exchange(self, code, values=None):
        lines = [f"var {name} = {_literal(value)}" for name, value in (values or {}).items()]
        body = textwrap.indent("\n".join([*lines, textwrap.dedent(code)]), "    ")
        snippet = self.project / "snippet.txt"
        snippet.write_text(f'extends "res://scenes.gd"\nfunc run():\n{body}\n')
        print("snippet.txt", file=self._process.stdin, flush=True)
        output = ""
        while True:
            try:
                line = self._lines.get(timeout=SECONDS_PER_SNIPPET)
            except queue.Empty:
                raise AssertionError(f"Godot hangs:\n{output}") from None
            if line is None:
                self._lines.put(None)
                raise AssertionError(f"Godot has quit:\n{output}")
            if line.startswith("@@"):
                return json.loads(line[2:], object_hook=_picture), output
            output += line


class Color(tuple):
    """Other tuples of three become a `Vector3`."""


def _literal(value):
    if isinstance(value, Color):
        return f"Color{tuple(value)}"
    if isinstance(value, tuple) and len(value) == 3:
        return f"Vector3{tuple(map(float, value))}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value)


def _picture(found):
    if "rgb" not in found:
        return found
    return np.frombuffer(base64.b64decode(found["rgb"]), np.uint8).reshape(-1, found["width"], 3)
