"""`trompe view`."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

from trompe.cli.progress import progress_bar
from trompe.errors import TrompeError


def register(commands: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        "view",
        help="walk or fly through a level, with and without its horizon",
        description="Walk or fly through a level, and switch between a short far plane, the "
        "horizon and the true picture. The window lists its keys.",
        epilog="example: trompe view city.glb --distance 200",
    )
    add = parser.add_argument
    add("level", type=Path, metavar="LEVEL", help="a GLB, glTF, OBJ, BAM or EGG file")
    add(
        "horizon",
        type=Path,
        nargs="?",
        metavar="HORIZON",
        help="from `trompe bake`, or a hand-made model (default: bake one now, and do not save it)",
    )
    add(
        "--distance",
        type=float,
        metavar="FAR",
        help="the far plane (default: as baked, or a tenth of the level's width)",
    )
    add("--up", choices=("y", "z"), help="the level's up axis (default: as baked, or the format's)")
    add(
        "--eye-height",
        type=float,
        metavar="SIZE",
        help="in the level's units; it sets the speeds too (default: 1.7 if they look like metres)",
    )
    return parser


def run(options: argparse.Namespace) -> int:
    from trompe.studio.subject import bake_subject, read_subject
    from trompe.studio.viewer.app import Viewer
    from trompe.studio.window import has_display, open_window

    if options.eye_height is not None and not 0 < options.eye_height < math.inf:
        raise TrompeError(f"--eye-height must be a number above zero, not {options.eye_height}")
    if not has_display():
        raise TrompeError(
            "there is no display to open a window on; `trompe compare LEVEL HORIZON` needs none, "
            "and writes its pictures to a page"
        )
    with progress_bar() as progress:
        progress("Reading", 0, 1)
        settings = {"distance": options.distance, "up": options.up}
        if options.horizon:
            subject = read_subject(options.level, options.horizon, **settings)
        else:
            subject = bake_subject(options.level, progress=progress, **settings)
        progress("Building the level", 0, 1)
        base = open_window(f"trompe: {subject.name}")
        Viewer(base, subject, eye_height=options.eye_height, stem=options.level.stem)
    for warning in filter(None, [subject.mismatch, *subject.level.warnings]):
        print(f"warning: {warning}", file=sys.stderr)
    base.run()
    return 0
