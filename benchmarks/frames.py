"""What each way to see far adds to a frame of a moving game.

Mesa's no-op driver takes every OpenGL call and draws nothing. What time is left, a machine with a
GPU pays too.
"""

import ctypes
import gc
import os
import time
from contextlib import nullcontext, suppress

import numpy as np
import psutil
from panda3d import core as p3d

import trompe
from benchmarks import gltfpack
from benchmarks.cost import alone
from benchmarks.levels import LOOKS
from benchmarks.looks import gltfpack_settings
from benchmarks.tables import megabytes, table, tell
from trompe.level import load_scenery
from trompe.studio.comparison.costs import PHONE_SLOWNESS, TRIANGLE_MS
from trompe.studio.comparison.rig import NEAR, SIZE, Rig
from trompe.studio.counting import drawn_by
from trompe.studio.daylight import Daylight
from trompe.studio.subject import Subject
from trompe.studio.viewpoints import DRIVE, driving, sample
from trompe.studio.window import FRAME_SECONDS, draw, open_stage, settle, without_drawing

VIEWS = 24
"""Over which triangles and draw calls are counted. The first few start the legs."""
SMALL = (192, 108)
"""Of the picture in which they are counted. What is drawn depends on the lens alone."""
SPEEDS = {"drive": DRIVE, "fly": 0.6}
"""In far planes a second."""
LEGS, LEG_FRAMES = 3, 140
JUMP_FRAMES = 40
"""Those at the start of a leg, which belong to the jump there."""
EVERY = 4
"""A way with no script has no history, so only each fourth of its frames is timed."""
YARDSTICK_CALLS = 200
THICK_FOG = 6
HEADINGS = [
    *("level", "way to see far", "triangles", "draw calls", "drive ms", "memory", "phone ms"),
    *("fly ms", "hitch ms", "teleport ms", "load s"),
]


def report(samples, seed):
    rows = []
    for each in samples:
        views = views_of(each, seed)
        try:
            packed = gltfpack_settings(each) if each.with_gltfpack else {}
        except gltfpack.Unavailable as cause:
            tell(f"gltfpack is left out, as {cause}")
            packed = {}
        own = alone(_rivals, each, views, packed)
        own += [horizon_row(each, look, views) for look in each.looks]
        rows += [dict.fromkeys(HEADINGS, "") | {"level": each.name} | row for row in own]
    return f"{table(rows, 2)}\n\nOne plain draw call took {alone(_yardstick):.0f} µs."


def views_of(each, seed=0):
    """With the level's origin, which they are relative to."""
    subject = Subject(load_scenery(each.file), None, each.far)
    return subject.origin, sample(subject, VIEWS, seed)


def horizon_row(each, look, views):
    arguments = each.horizon(look == "lit"), each.far, look, *views
    tell(f"Flying through {each.name}, {look}")
    return alone(_timed_row, *arguments, *alone(_counts_and_memory, *arguments))


def _shown(base, path, look, origin):
    horizon = trompe.Horizon(path, **LOOKS[look])
    if look != "lit":  # These looks are for a game whose fog hides its far plane.
        base.render.get_fog().set_exp_density(THICK_FOG / base.camLens.get_far())
    horizon.set_pos(*-origin)
    horizon.reparent_to(base.render)
    return horizon


def _counts_and_memory(path, far, look, origin, views):
    """With a real driver, since the no-op one never frees a buffer."""
    base = open_stage(SMALL)
    base.camLens.set_near_far(NEAR * far, far)
    Daylight(base.render, far)
    draw(base)
    before, horizon = _resident_bytes(), _shown(base, path, look, origin)

    def show():
        with without_drawing(base):
            settle(base, horizon)
        draw(base)

    return _counts(base, views, show), _resident_bytes() - before


def _timed_row(path, far, look, origin, views, counts, memory):
    base = _stage(far)
    Daylight(base.render, far)
    empty = np.median(_play(base, driving(views[0], far, JUMP_FRAMES)), axis=0)
    began = time.process_time()
    horizon = _shown(base, path, look, origin)
    _move(base, views[-1])
    settle(base, horizon)
    load = time.process_time() - began

    legs = {
        name: np.array([_play(base, route) - empty for route in _routes(views, far, name)])
        for name in SPEEDS
    }
    main_thread = np.concatenate(list(legs.values()))[..., 0]
    return _row(f"**trompe, {look}**", counts, legs["drive"][:, JUMP_FRAMES:, 1].mean(), memory) | {
        "fly ms": f"{legs['fly'][:, JUMP_FRAMES:, 1].mean():.2f}",
        "hitch ms": f"{np.percentile(main_thread[:, JUMP_FRAMES:], 99.5):.1f}",
        "teleport ms": f"{np.median(main_thread[:, :JUMP_FRAMES].max(axis=1)):.1f}",
        "load s": f"{load:.2f}",
    }


def _rivals(each, views, packed):
    """`packed` holds gltfpack's flags for each bake. The level is black: that costs the least."""
    tell(f"Driving through {each.name} without trompe")
    base, (_, views) = _stage(each.far), views
    rig = Rig(base, Subject(load_scenery(each.file), None, each.far))
    Daylight(base.render, each.far)
    poses = [p for route in _routes(views, each.far, "drive") for p in route[JUMP_FRAMES::EVERY]]

    def measured(way):
        with way:
            counts = _counts(base, views, lambda: draw(base))
            for pose in poses:  # So that all is uploaded.
                _move(base, pose)
                draw(base)
            return np.append(counts, _play(base, poses)[:, 1].mean())

    def row(name, figures, memory=0):
        *counts, ms = figures - measured(nullcontext())  # Each time, as the machine's speed drifts.
        return _row(name, counts, ms, memory)

    rows = [row("raised far plane", measured(rig.true()))]
    rows.append(row("second camera", measured(rig.second_camera())))
    models = []  # Kept, or the next would reuse the memory of the last.
    for lit, flags in packed.items():
        before = _resident_bytes()
        models.append(gltfpack.model(each, lit, flags, rig.subject))
        figures = measured(rig.second_camera(models[-1]))
        name = f"gltfpack, {'lit' if lit else 'flat'}"
        rows.append(row(name, figures, _resident_bytes() - before))
    return rows


def _yardstick():
    """Microseconds."""
    base, cards = _stage(100), p3d.NodePath("cards")
    for number in range(YARDSTICK_CALLS):
        card = cards.attach_new_node(p3d.CardMaker("card").generate())
        card.set_pos(number / 100, 20, 0)
        card.set_color(number / YARDSTICK_CALLS, 0, 0, 1)
    poses = [((0, frame / 100, 0), 0, 0) for frame in range(JUMP_FRAMES)]
    empty = np.median(_play(base, poses)[:, 0])
    cards.reparent_to(base.render)
    return 1000 * (np.median(_play(base, poses)[:, 0]) - empty) / YARDSTICK_CALLS


def _row(name, counts, ms, memory):
    triangles, calls = counts
    return {
        "way to see far": name,
        "triangles": f"{triangles:,.0f}",
        "draw calls": f"{calls:.0f}",
        "drive ms": f"{ms:.2f}",
        "memory": megabytes(memory) if memory else "0",
        "phone ms": f"{PHONE_SLOWNESS * ms + TRIANGLE_MS * triangles:.1f}",
    }


def _routes(views, far, speed):
    first = LEGS * list(SPEEDS).index(speed)
    starts = (views[at % len(views)] for at in range(first, first + LEGS))
    return [driving(start, far, LEG_FRAMES, SPEEDS[speed]) for start in starts]


def _play(base, poses):
    """(frames, 2) processor ms, at 60 frames a second: on the main thread, and on all."""
    rows, total = [], time.process_time()
    for pose in poses:
        _move(base, pose)
        due, began = time.perf_counter() + FRAME_SECONDS, time.thread_time()
        draw(base)
        main = time.thread_time() - began
        time.sleep(max(due - time.perf_counter(), 0))
        before, total = total, time.process_time()
        rows.append((main, total - before))
    return 1000 * np.array(rows)


def _counts(base, views, show):
    counts = []
    for view in views:
        _move(base, view)
        show()
        counts.append(drawn_by(*base.camera.find_all_matches("**/+Camera")))
    return np.mean(counts, axis=0)


def _move(base, pose):
    eye, heading, pitch = pose
    base.camera.set_pos_hpr(p3d.Point3(*eye), p3d.Vec3(heading, pitch, 0))


def _stage(far):
    os.environ["GALLIUM_NOOP"] = "1"
    base = open_stage(SIZE)
    p3d.load_prc_file_data("", "gl-finish 0")  # Another driver's wait for its GPU is not work.
    base.camLens.set_near_far(NEAR * far, far)
    return base


def _resident_bytes():
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has it.
        ctypes.CDLL(None).malloc_trim(0)
    return psutil.Process().memory_info().rss
