"""Programs that tests start. One that is missing fails the test in CI, and skips it elsewhere."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest


def need(tool):
    """The path of a program."""
    return shutil.which(tool) or missing(tool)


def missing(tool):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")


@contextmanager
def virtual_display(*options):
    """The name of an X display of our own."""
    command = [need("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()
