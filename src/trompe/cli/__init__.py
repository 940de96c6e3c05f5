"""The `trompe` command. Each subcommand is a module here with `register` and `run`.

A subcommand imports what it works with inside `run`, so that `--help` is instant.
"""

import argparse
import sys
from collections.abc import Sequence
from types import ModuleType

from trompe import TrompeError, __version__
from trompe.cli import bake, compare, demo, export, inspect, view

COMMANDS: list[ModuleType] = [demo, inspect, bake, view, compare, export]
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="trompe", description="Bake, view, prove and export a game level's horizon."
    )
    parser.add_argument("--version", action="version", version=f"trompe {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands).set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except TrompeError as error:
        print("trompe:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("trompe: interrupted", file=sys.stderr)
        return INTERRUPTED
