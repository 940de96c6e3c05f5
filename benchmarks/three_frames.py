"""What the three.js horizon costs, under WebGLRenderer in Chromium.

Times are processor time on the main thread, from Chromium's trace, less that of the same scene with
the horizon hidden. A frame's script includes three.js's draws of the horizon, the uploads, and the
collections that interrupt it. Its tasks also include the browser's own work, and other collections.
"""

import math
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import trompe
from benchmarks import endless
from benchmarks.levels import CHECKOUT, LOOKS, TROMPE
from benchmarks.tables import table, tell
from trompe.horizon_file.file import load
from trompe.level import read_level

SPEED = 0.15
"""In far planes a second."""
THROTTLES = (1, 4)
JUMPS = 5
PERIOD = 8
"""Blocks after which the endless city repeats."""
SCRIPT_EVENTS = {"FireAnimationFrame", "FunctionCall", "RunMicrotasks", "TimerFire"}
sys.path.insert(0, str(CHECKOUT / "tests"))  # For the tests' browser and stage.


def report(sample):
    import hosts

    rows = []
    for throttle, look in product(THROTTLES, ("flat", "lit")):
        tell(f"Flying over {sample.name} in three.js, {look}, at {throttle}×")
        figures = baked(sample.horizon(look == "lit"), look, throttle)
        rows.append({"look": look, "throttle": f"{throttle}×", **figures})
        hosts.close()
    return table(rows, 2)


def report_endless(data, work, minutes):
    models = data / "kits" / "kaykit_city"
    if not models.is_dir():
        return f"Not measured: KayKit's models are not in {data}."
    kit = work / "kaykit.kit.glb"
    files = [models / f"{name}.gltf" for name in endless.MODELS]
    command = [*TROMPE, "bake", *files, "--kit", "--lit", "--distance", endless.FAR, "-o", kit]
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    tell("Flying over the endless city in three.js")
    return table([endless_flight(kit, minutes) | endless_pictures(kit, models)], 0)


@contextmanager
def opened(horizon, size):
    """A page that has the file as `measured.glb`, and the folder that it is served from."""
    from export import proof, three_stage

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        level = read_level(proof.write_small_level(folder / "small.glb"))
        baked = trompe.bake(level, distance=proof.SMALL_FAR)
        with three_stage.staged(level, baked, folder / "page", patience=7200) as page:
            shutil.copy(horizon, folder / "page" / "measured.glb")
            shutil.copy(Path(__file__).with_name("three_flight.js"), folder / "page")
            three_stage.set_up(page, size)
            page.run(
                """Object.assign(window, await import('./three_flight.js'));
                stage.camera.near = far / 500;
                stage.setFar((stage.far = far));
                stage.scene.fog.far = 0.9 * far;""",
                far=load(horizon).distance,
            )
            yield page, folder / "page"


class Frames(NamedTuple):
    """A value for each frame. Times are in milliseconds."""

    script: np.ndarray
    tasks: np.ndarray
    worker: np.ndarray
    calls: np.ndarray
    triangles: np.ndarray
    uploaded: np.ndarray
    pending: np.ndarray

    def less(self, baseline):
        script, tasks = np.median(baseline.script), np.median(baseline.tasks)
        return self._replace(script=self.script - script, tasks=self.tasks - tasks)


def traced(page, code, **values):
    categories = ["devtools.timeline", "disabled-by-default-devtools.timeline"]
    config = {"includedCategories": categories, "excludedCategories": ["*"]}
    page.send("Tracing.start", traceConfig=config)
    rows = page.run(code, **values)
    events = page.end_trace()
    marks = sorted((each for each in events if each["name"] == "TimeStamp"), key=lambda e: e["ts"])
    thread = marks[0]["pid"], marks[0]["tid"]
    named = (each for each in events if each["name"] == "thread_name")
    workers = {(e["pid"], e["tid"]) for e in named if "DedicatedWorker" in e["args"]["name"]}

    def times(threads, names):
        spans = [e for e in events if e["name"] in names and (e["pid"], e["tid"]) in threads]
        ends, spent = [0], [0]
        for span in sorted(spans, key=lambda e: (e["ts"], -e.get("dur", 0))):
            if span["ts"] >= ends[-1]:  # Or else it is inside the last.
                ends.append(span["ts"] + span.get("dur", 0))
                spent.append(span.get("tdur", 0) / 1000)
        frames = np.searchsorted([each["ts"] for each in marks], ends)
        return np.bincount(frames, spent, len(marks) + 1)[1 : len(marks)]

    spent = times({thread}, SCRIPT_EVENTS), times({thread}, {"RunTask"})
    return Frames(*spent, times(workers, {"RunTask"}), *np.array(rows).T)


def without_horizon(page, count=180):
    code = "stage.horizon.visible = false; return frames((frame) => frame < count)"
    frames = traced(page, code, count=count)
    page.run("stage.horizon.visible = true")
    return frames


def baked(horizon, look, throttle):
    from export import proof, three_stage

    data = load(horizon)
    boxes = data.tile_box.astype(float)
    x, y, z = data.origin + boxes[list(data.roots)].mean(axis=(0, 1))
    floor = data.origin[2] + boxes[:, 0, 2].min()
    width = np.ptp(boxes[:, :, 0])
    height, speed = min(z, floor + 0.2 * data.distance), SPEED * data.distance
    eyes = np.random.default_rng(0).uniform(-0.4, 0.4, (JUMPS, 3)) * (width, 0, width)
    eyes = (eyes + np.array([x, height, -y])).tolist()
    views = [proof.View(tuple(eye), 80 * at) for at, eye in enumerate(eyes)]
    route = {"start": [x - 0.3 * width, height, -y], "speed": speed}
    with opened(horizon, (96, 54)) as (page, _):
        page.run("instrument(); pose(0, start, -1.2, 0)", **route)
        page.send("Emulation.setCPUThrottlingRate", rate=throttle)
        if look == "lit":
            page.run("stage.scene.fog.far = 20 * stage.far")
        page.run("await frames((frame) => frame < 60)")
        loading = traced(page, "return loading('measured.glb', look)", look=LOOKS[look])
        fly = "return frames((frame) => (pose(frame, start, -1.2, speed), frame < count))"
        baselines = [without_horizon(page, 300)]
        flight = traced(page, fly, **route, count=1200)
        baselines.append(without_horizon(page, 300))
        # The machine's speed drifts, and a slow baseline would flatter the horizon.
        bare = min(baselines, key=lambda each: np.median(each.script))
        page.run("await resting()")
        turn = "return frames((frame) => (stage.camera.rotateY(0.02), frame < 320))"
        turning = traced(page, turn).less(bare)
        plain = traced(page, "return plainMeshes(count)", count=round(turning.calls.mean()))
        jumps = [traced(page, fly, start=eye, speed=speed, count=60).less(bare) for eye in eyes]
        page.run("skipIdling()")
        busy = traced(page, fly, **route, count=1200).less(without_horizon(page, 300))
        page.send("Emulation.setCPUThrottlingRate", rate=1)
        counts = []
        for view in views:
            three_stage.look(page, view)
            counts.append(page.run("return stage.draw() - OWN_TRIANGLES"))
    ratios = np.divide(counts, proof.panda_triangles(data, views, **LOOKS[look]))
    flight = flight.less(bare)
    return {
        "triangles": f"{flight.triangles.mean():,.0f}",
        "× Panda3D": f"{ratios.max():.2f}",
        "most draw calls": f"{max(each.calls.max() for each in (flight, *jumps)):.0f}",
        "turning ms": f"{turning.script.mean():.2f}",
        "plain meshes ms": f"{plain.less(bare).script[60:].mean():.2f}",
        "uploads, turning": f"{turning.uploaded.sum():,.0f} B",
        "flying ms": both(np.mean, flight, 2),
        "with no idling": f"{busy.script.mean():.2f}",
        "worst ms": both(np.max, flight),
        "teleport ms": both(lambda times: np.median(times.max(axis=1)), stacked(jumps)),
        "loading ms": both(np.max, loading.less(bare), 0),
        "worst with no horizon": both(np.max, bare.less(bare)),
        "worker ms": f"{flight.worker.mean():.2f}",
    }


def stacked(runs):
    return Frames(*map(np.array, zip(*runs, strict=True)))


def both(measure, frames, digits=1):
    """Of the script, and in brackets of all tasks."""
    return f"{measure(frames.script):.{digits}f} ({measure(frames.tasks):.{digits}f})"


def layouts():
    """The Panda3D benchmark's blocks, each at the origin, turned Y-up."""
    blocks = []
    for key in np.ndindex(PERIOD, PERIOD):
        blocks.append([])
        for name, (east, north, _), turn, (width, _, height) in endless.block(key):
            cos, sin = (width * f(math.radians(turn)) for f in (math.cos, math.sin))
            place = [east % endless.BLOCK, 0, -(north % endless.BLOCK), 1]
            blocks[-1].append([name, [cos, 0, -sin, 0, 0, height, 0, 0, sin, 0, cos, 0, *place]])
    return blocks


def fill(page):
    page.run(
        """await stage.swap('measured.glb', { lit: true });
        stage.scene.fog.far = 20 * stage.far;
        stage.look([0.3, height, 0.2], 0);
        window.city = new City(layouts, size, reach);
        city.changes().forEach(apply);
        await stage.settle();""",
        layouts=layouts(),
        size=endless.BLOCK,
        reach=endless.REACH * endless.FAR,
        height=endless.HEIGHT,
    )


def endless_pictures(kit, models):
    from export import proof, three_stage

    wrong, errors = [], []
    with opened(kit, (1920, 1080)) as (page, folder):
        (folder / "models").symlink_to(models.resolve())
        fill(page)
        swap = "stage.level.removeFromParent(); stage.scene.add(stage.level = await city.meshes(n))"
        page.run(swap, n=endless.MODELS)
        for height, heading in endless.PICTURES:
            three_stage.look(page, proof.View((0.3, height, 0.2), heading))
            pictures, _ = three_stage.three_ways(page)
            short, trick, truth = ((each != (0, 0, 255)).any(axis=2) for each in pictures)
            outline = truth & ~short & ~ndimage.binary_erosion(truth, border_value=1)
            wrong.append([(trick != truth).sum(), outline.sum()])
            apart = ndimage.gaussian_filter((pictures[1] - pictures[2]).astype("f4"), (4, 4, 0))
            errors.append(np.abs(apart)[truth & ~short])
    pixels, outline = np.sum(wrong, axis=0)
    return {
        "mean px": f"{pixels / outline:.2f}",
        "colour error": f"{np.concatenate(errors).mean():.1f}",
    }


MINUTE = """
    const plan = new Map();
    for (let frame = 0, next = 0; frame < 3600; frame += 15) {
      pose(3600 * minute + frame, [0.3, height, 0.2], 0.35, speed);
      for (const change of city.changes()) {
        next = Math.min(Math.max(next + 1, frame), 3599);
        plan.set(next, [...(plan.get(next) ?? []), change]);
      }
    }
    return frames((frame) => {
      pose(3600 * minute + frame, [0.3, height, 0.2], 0.35, speed);
      plan.get(frame)?.forEach(apply);
      return frame < 3600;
    });"""
EDIT = """
    const ahead = stage.camera.clone().translateZ(-away).position;
    const { x, z } = ahead.divideScalar(city.size).floor();
    await stage.settle();
    const [part, place] = city.partOf(x, z);
    return frames((frame) => {
      if (frame === 0) apply([[x, z], part.slice(9), place]);
      return stage.horizon.pending > 0;
    });"""


def endless_flight(kit, minutes):
    """The first minute is flown in real time and traced. The others are for memory."""
    route = {"height": endless.HEIGHT, "speed": SPEED * endless.FAR}
    with opened(kit, (96, 54)) as (page, _):
        page.run("instrument()")
        fill(page)
        page.run("await frames((frame) => frame < 120)")
        flight = traced(page, MINUTE, minute=0, **route)
        bare = without_horizon(page, 600)
        flight, calls = flight.less(bare), flight.calls
        edits = [len(page.run(EDIT, away=endless.FAR * away)) / 60 for away in range(2, 8)]
        page.run("hurry()")
        memory = []
        for minute in range(1, max(round(minutes), 2)):
            calls = np.r_[calls, [row[0] for row in page.run(MINUTE, minute=minute, **route)]]
            page.send("HeapProfiler.collectGarbage")
            heap = page.send("Runtime.getHeapUsage")
            memory.append(heap["usedSize"] + heap["backingStorageSize"])
    return {
        "triangles": f"{flight.triangles.mean():,.0f}",
        "most draw calls": f"{calls.max():.0f}",
        "mean ms": both(np.mean, flight, 2),
        "99th percentile": both(lambda times: np.percentile(times, 99), flight),
        "worst ms": both(np.max, flight),
        "frames over 2 ms": f"{(flight.script > 2).sum()} of {len(flight.script):,}",
        "worst with no horizon": both(np.max, bare.less(bare)),
        "slowest edit": f"{max(edits):.2f} s",
        "MB after each minute": " ".join(f"{each / 1e6:.0f}" for each in memory),
    }
