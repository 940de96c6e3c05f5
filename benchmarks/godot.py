"""The Godot add-on: what it costs a frame, and how it compares with Godot's own true picture.

python -m benchmarks.godot flight HORIZON
python -m benchmarks.godot pictures HORIZON LEVEL
python -m benchmarks.godot endless KIT
python -m benchmarks.godot endless-pictures KIT KAYKIT_FOLDER
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.levels import LOOKS
from benchmarks.tables import megabytes, table, tell
from trompe.horizon_file.file import load
from trompe.level import read_level

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests"))

from export import proof  # noqa: E402
from godot import measures  # noqa: E402
from godot.driver import RENDERERS, Color, Godot, virtual_display  # noqa: E402

SIZE = (1920, 1080)
UNDRAWN = {"size": (160, 90), "GALLIUM_NOOP": "1"}
"""Mesa then draws nothing, which leaves the processor's share of a frame."""
FLIGHT_FRAMES, FLIGHT_STEP, FLIGHT_TURN = 600, 1 / 120, 0.5
"""The step is in far planes a frame, and the turn in degrees."""
COUNTED_FRAMES = range(12, FLIGHT_FRAMES, 25)
"""Panda3D draws these views too."""
ENDLESS_VIEWS = [proof.View((0, up, 0), turn) for up, turn in [(2, 0), (60, 20), (150, 250)]]


def flight(start_godot, baked, options):
    # Low over the level, from one side through its middle. Teleports go to random places in it.
    boxes = baked.tile_box[list(baked.roots)]
    low, high = boxes[:, 0].min(axis=0) + baked.origin, boxes[:, 1].max(axis=0) + baked.origin
    high[2] = low[2] + 0.4 * baked.distance
    places = np.random.default_rng(0).uniform(low, high, (options.views, 3)) @ proof.Y_UP.T
    step = np.array([0.8, 0, 0.6]) * baked.distance * FLIGHT_STEP
    start = proof.Y_UP @ (low + high) / 2 - step * FLIGHT_FRAMES / 2
    for look, style in LOOKS.items():
        tell(f"Flying, {look}")
        with start_godot(RENDERERS[0], **UNDRAWN) as godot:
            found = godot.run(
                """
                await reset(far, Color.BLUE, Color.GRAY)
                add(DirectionalLight3D.new())
                var data = HorizonResource.new()
                data._file = FileAccess.get_file_as_bytes(file)
                ResourceSaver.save(data, "res://flown.res")  # As the Bake button does.
                var flight = load(script).new(scene)
                var route = range(count).map(func(at): return [start + step * at, turn * at])
                return await flight.measure("res://flown.res", style, route, places)
                """,
                far=baked.distance,
                script=HERE / "godot_flight.gd",
                file=options.horizon.resolve(),
                style=style,
                start=tuple(start),
                step=tuple(step),
                turn=FLIGHT_TURN,
                count=FLIGHT_FRAMES,
                places=list(map(tuple, places)),
            )
        views = [proof.View(tuple(start + step * at), FLIGHT_TURN * at) for at in COUNTED_FRAMES]
        in_panda = sum(proof.panda_triangles(baked, views, **style))
        in_godot = np.take(found["triangles"], COUNTED_FRAMES).sum()
        yield {
            "look": look,
            "times Panda3D's": f"{in_godot / in_panda:.2f}",
            **_frame_figures(found),
            "worst frame of a teleport": f"{max(map(max, found['jumps'])):.1f} ms",
            "frames to catch up": f"{np.median([len(each) for each in found['jumps']]):.0f}",
            "load": f"{found['load_ms']:.0f} ms",
        }


def pictures(start_godot, baked, options):
    level = read_level(options.source)
    views = proof.viewpoints(level, baked, options.views)
    for renderer in options.renderers:
        with start_godot(renderer, size=SIZE) as godot:
            measures.open_city(godot, measures.install(godot, level, baked, "level"))
            shots, loads = [], []
            for view in views:
                loads.append(measures.horizon_load(godot, view))
                shots.append(measures.horizon_shots(godot, view))
        figures, (triangles, calls) = proof.horizon_figures(shots), np.transpose(loads)
        yield {
            "renderer": renderer,
            "mean px": f"{figures['mean_px']:.2f}",
            "near pixels changed": f"{figures['near_pixels_changed']}",
            "triangles": f"{triangles.mean():,.0f}",
            "most draw calls": f"{calls.max()}",
        }


def endless(start_godot, kit, options):
    with start_godot(RENDERERS[0], **UNDRAWN) as godot:
        found = godot.run(
            "await daylight(200)\nreturn await load(script).new(scene).fly(kit, count)",
            script=HERE / "godot_endless.gd",
            kit=godot.install(kit, "kit"),
            count=round(3600 * options.minutes),
        )
    memory, waits = found["memory"], np.array(found["waits"]) / 60
    tenth = max(len(memory) // 10, 1)
    yield {
        "blocks": f"{found['blocks']}",
        "load": f"{found['load_ms']:.0f} ms",
        **_frame_figures(found),
        "an edit": f"{np.median(waits):.2f} s",
        "slowest edit": f"{waits.max():.2f} s",
        "memory, early": megabytes(np.mean(memory[tenth : 2 * tenth])),
        "memory, at the end": megabytes(np.mean(memory[-tenth:])),
    }


def endless_pictures(start_godot, kit, options):
    for renderer in options.renderers:
        with start_godot(renderer, size=SIZE) as godot:
            fill = partial(
                godot.run,
                """
                if lit:
                    await daylight(200)
                else:
                    await reset(200, sky, fog)
                    add(Node3D.new(), "scenery")
                var city = load(script).new(scene)
                add_horizon(kit)
                horizon.lit = lit
                await city.fill()
                city.add_true_city(folder, lit)
                """,
                script=HERE / "godot_endless.gd",
                kit=godot.install(kit, "kit"),
                folder=options.source.resolve(),
                sky=Color(proof.SKY),
                fog=Color(proof.FOG),
            )
            fill(lit=False)
            shots = [measures.horizon_shots(godot, view) for view in ENDLESS_VIEWS]
            fill(lit=True)
            errors = [
                measures.lit_figures(godot, view)["color_error"] for view in ENDLESS_VIEWS[1:]
            ]
        yield {
            "renderer": renderer,
            "mean px": f"{proof.horizon_figures(shots)['mean_px']:.2f}",
            "colour error": f"{np.mean(errors):.1f}",
        }


def _frame_figures(found):
    return {
        "triangles": f"{np.mean(found['triangles']):,.0f}",
        "most draw calls": f"{max(found['calls'])}",
        "mean frame": f"{np.mean(found['flight_ms']):.2f} ms",
        "99th percentile": f"{np.percentile(found['flight_ms'], 99):.1f} ms",
        "worst frame": f"{max(found['flight_ms']):.1f} ms",
    }


def main():
    parts = {
        part.__name__.replace("_", "-"): part
        for part in (flight, pictures, endless, endless_pictures)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("horizon", type=Path, help="baked with --lit")
    parser.add_argument("source", type=Path, nargs="?", help="what it was baked from")
    parser.add_argument("--views", type=int, default=6)
    parser.add_argument("--minutes", type=float, default=10, help="of the endless flight")
    parser.add_argument("--renderers", nargs="+", choices=RENDERERS, default=RENDERERS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, virtual_display() as display:
        start_godot = partial(Godot, Path(folder), display=display)
        print(table(list(parts[options.part](start_godot, load(options.horizon), options))))


if __name__ == "__main__":
    main()
