"""Run the benchmarks, each in a process of its own, and print Markdown.

Leave the machine otherwise idle.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cost import cost_of, hardware
from benchmarks.simplifier import write_welded

CHECKOUT = Path(__file__).parents[1]
TITLES = {
    "bake": "Baking",
    "horizon": "The horizon beside other ways to see far",
    "flight": "Python's time per frame in a fast flight",
    "wall": "The painted wall",
    "scaling": "Baking at ten times the size",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("level", type=Path, nargs="?", metavar="LEVEL", help="default: the demo's city")
    add("--distance", type=float, metavar="FAR", help="the far plane")
    add("--up", choices=("y", "z"))
    add("--views", type=int, default=9, metavar="N")
    add("--seed", type=int, default=0, metavar="N")
    add("--only", nargs="+", choices=TITLES, default=list(TITLES), help="the parts to run")
    options = parser.parse_args()

    print(f"Measured on {hardware()}.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        level, distance = options.level and options.level.resolve(), options.distance
        if level is None and options.only != ["wall"]:
            level = Path(scratch, "island_city.glb")
            laid_out_for = _write_demo_city(level)
            distance = distance or laid_out_for
        settings = ["--distance", distance] if distance else []
        settings += ["--up", options.up] if options.up else []
        horizon = Path(scratch, "horizon.glb")
        if {"bake", "horizon", "flight"} & set(options.only):
            _print_part("bake", _bake(level, settings, horizon))
        arguments = {
            "horizon": [level, horizon, "--views", options.views, "--seed", options.seed],
            "flight": [horizon],
            "wall": [],
            "scaling": [level, *settings],
        }
        for part, words in arguments.items():
            if part in options.only:
                _print_part(part, _run(part, words))


def _write_demo_city(path):
    from trompe.studio.world import island_city

    level, far = island_city()
    write_welded(level, (0, 0, 0), path)
    return far


def _bake(level, settings, out):
    cost = cost_of([sys.executable, "-m", "trompe", "bake", level, *settings, "-o", out, "--json"])
    baked = json.loads(cost.output)
    return _table(
        {
            "level": level.name,
            "triangles": f"{baked['triangles_in']:,}",
            "far plane": f"{baked['distance']:g}",
            "error": f"{baked['error']:g} px",
            "bake time": f"{cost.seconds:.1f} s",
            "peak memory, all processes": f"{cost.peak_bytes / 1e6:,.0f} MB",
            "file": f"{baked['bytes'] / 1e6:.2f} MB",
        }
    )


def _run(part, arguments):
    """A part prints Markdown, or one JSON object."""
    command = [sys.executable, "-X", "utf8", "-m", f"benchmarks.{part}", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=CHECKOUT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
    )
    return _table(json.loads(done.stdout)) if done.stdout.startswith("{") else done.stdout.strip()


def _table(figures):
    values = [round(each, 2) if isinstance(each, float) else each for each in figures.values()]
    rows = figures, ["---"] * len(figures), values
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _print_part(part, text):
    print(f"\n### {TITLES[part]}\n\n{text}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"benchmarks: {' '.join(map(str, error.cmd[1:]))} failed")
