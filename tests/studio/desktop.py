"""`trompe view` in a real window, on an X server of its own, driven by real key presses."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from programs import need, virtual_display

PATIENCE = 60


class Desktop:
    def __init__(self, folder, environment, viewer):
        self.folder, self.viewer, self._environment = folder, viewer, environment
        self.display = environment["DISPLAY"]
        self.window = self.until(lambda: self.xdotool("search", "--name", "^trompe: "))
        self.xdotool("windowfocus", "--sync", self.window)
        self.xdotool("mousemove", "--window", self.window, "200", "100")

    def xdotool(self, *words):
        command = [need("xdotool"), *words]
        done = subprocess.run(command, env=self._environment, capture_output=True, text=True)
        return done.stdout.strip()

    def until(self, answer):
        deadline = time.monotonic() + PATIENCE
        while not (found := answer()):
            assert self.viewer.poll() is None, self.log()
            if time.monotonic() > deadline:
                focus = self.xdotool("getwindowfocus", "-f")
                self.viewer.send_signal(signal.SIGABRT)  # It then prints where it was.
                self.viewer.wait()
                pytest.fail(f"no answer; window {self.window}, focus {focus}\n{self.log()}")
            time.sleep(0.03)
        return found

    def log(self):
        return (self.folder / "log.txt").read_text()

    def press(self, *keys):
        # With no window manager, nothing else would give a lost focus back.
        self.xdotool("windowfocus", self.window, "key", *keys)

    def hold(self, key, until):
        self.xdotool("windowfocus", self.window, "keydown", key)
        self.until(until)
        self.xdotool("keyup", key)

    def screenshot(self, *keys):
        """The viewer's own, after these keys."""
        before = set(self.folder.glob("*.png"))
        self.press(*keys, "Return")
        (path,) = self.until(lambda: set(self.folder.glob("*.png")) - before)
        return np.asarray(Image.open(path)).astype(np.int16)

    def viewpoint(self):
        """Where the player is, and a point ahead, in the level's coordinates."""
        count = len(self._viewpoints())
        self.press("v")
        (last,) = self.until(lambda: self._viewpoints()[count:])
        return np.array(last["eye"]), np.array(last["look_at"])

    def _viewpoints(self):
        files = self.folder.glob("*.viewpoints.json")
        return [entry for file in files for entry in json.loads(file.read_text())]


@contextmanager
def viewing(folder, *arguments):
    with virtual_display("-noreset") as display:
        environment = os.environ | {"DISPLAY": display}
        command = [
            sys.executable,
            "-X",
            "faulthandler",
            "-m",
            "trompe",
            "view",
            *map(str, arguments),
        ]
        with (
            (folder / "log.txt").open("w") as log,
            _running(command, cwd=folder, env=environment, stderr=log) as viewer,
        ):
            yield Desktop(folder, environment, viewer)


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
