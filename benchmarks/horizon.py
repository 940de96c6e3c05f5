"""The horizon beside the other ways to see far, from the same views in one run.

python -m benchmarks.horizon city.glb city.horizon.glb
"""

import argparse
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from panda3d import core as p3d

import trompe
from benchmarks import simplifier
from trompe.studio.comparison.rig import SIZE, Reading, Rig
from trompe.studio.subject import read_subject
from trompe.studio.window import draw, open_stage, renderer

COUNT_MARGIN = 1.1
"""gltfpack may draw this many times our triangles, since its search goes in steps."""


def compare_ways(level, horizon, views, seed, folder):
    """Lines of Markdown."""
    subject = read_subject(level, horizon, distance=None, up=None)
    rig = Rig(open_stage(SIZE), subject)
    _tell("Drawing the true pictures")
    scenes = list(rig.sampled_scenes(views, seed))
    load_seconds = _load_seconds(rig, horizon)
    ours = rig.showing(subject.new_horizon())
    rival = Rival(rig, scenes, folder)
    reached = _total(rig, scenes, ours)
    by_count, by_error = rival.at_count(reached.triangles), rival.at_error(reached.errors.wrong)
    ways = {
        "short far plane": rig.short,
        "raised far plane": rig.true,
        "second background camera": _background_camera(rig),
        f"gltfpack at our triangle count (`{by_count}`)": rig.showing(rival.horizon(by_count)),
        f"gltfpack at our error (`{by_error}`)": rig.showing(rival.horizon(by_error)),
        "**trompe**": ours,
    }
    _tell("Timing")
    totals = dict.fromkeys(ways, Reading())
    for scene in scenes:
        rig.look_from(scene.viewpoint)
        for name, way in ways.items():
            totals[name] += scene.read(rig.shoot(way))
    return [
        f"Means of {len(scenes)} views at {SIZE[0]}×{SIZE[1]} (seed {seed}), drawn by "
        f"{renderer(rig.base)}; {simplifier.gltfpack('-v')}.",
        "",
        *_table(totals, len(scenes)),
        "",
        f"Loading the horizon, with its first frame's extra work: {load_seconds:.2f} s.",
    ]


class Rival:
    """gltfpack's output, drawn by `trompe.Horizon`, which culls it for each view."""

    def __init__(self, rig, scenes, folder):
        self._rig, self._scenes = rig, scenes
        self._welded, self._packed = folder / "welded.glb", folder / "packed.glb"
        simplifier.write_welded(rig.subject.level, rig.subject.origin, self._welded)
        self._near_triangles = sum(scene.short.triangles for scene in scenes)
        self._finished = {}

    def horizon(self, flags):
        simplifier.simplify(self._welded, flags, self._packed)
        return trompe.Horizon(self._packed)

    def at_count(self, triangles):
        """The flags that give the least error from this many triangles, or else the fewest."""
        most = self._near_triangles + COUNT_MARGIN * (triangles - self._near_triangles)

        def too_many(total):
            return total.triangles > most

        for recipe in simplifier.RECIPES:
            simplifier.bisect(recipe, lambda flags: self._try(flags, too_many) is False)
        if not self._finished:
            for recipe in simplifier.RECIPES.values():
                self._try(recipe(0), lambda _: False)
        return min(
            self._finished,
            key=lambda flags: (
                max(self._finished[flags].triangles, most),
                self._finished[flags].errors.wrong,
            ),
            default=simplifier.UNSIMPLIFIED,
        )

    def at_error(self, wrong):
        """The flags that draw the fewest triangles with no more wrong pixels than this."""

        def too_wrong(total):
            return total.errors.wrong > wrong

        # The aggressive recipe differs from the first only where that falls short of its ratio.
        for recipe in ("ratio", "error"):
            simplifier.bisect(recipe, lambda flags: self._try(flags, too_wrong) is True)
        good = [flags for flags, total in self._finished.items() if not too_wrong(total)]
        return min(
            good, key=lambda flags: self._finished[flags].triangles, default=simplifier.UNSIMPLIFIED
        )

    def _try(self, flags, failed):
        """Whether it got through every view; `None` if gltfpack left no triangle at all."""
        if flags not in self._finished:
            _tell(f"Trying gltfpack {flags}")
            simplifier.simplify(self._welded, flags, self._packed)
            try:
                horizon = trompe.Horizon(self._packed)
            except trompe.TrompeError as error:
                _tell(f"  {error}")
                return None
            total = _total(self._rig, self._scenes, self._rig.showing(horizon), failed)
            horizon.destroy()
            if failed(total):
                return False
            self._finished[flags] = total
        return not failed(self._finished[flags])


def _total(rig, scenes, way, failed=lambda _: False):
    total = Reading()
    for scene in scenes:
        rig.look_from(scene.viewpoint)
        total += scene.read(rig.shoot(way, timed=False))
        if failed(total):
            break
    return total


def _background_camera(rig):
    """The usual answer: a first pass draws the level from the far plane outward."""
    base, subject = rig.base, rig.subject
    lens = rig.lens.make_copy()
    lens.set_near_far(0.99 * subject.far, subject.true_far)
    near_pass, far_pass = base.camNode.get_display_region(0), base.win.make_display_region()
    far_pass.set_camera(base.camera.attach_new_node(p3d.Camera("background", lens)))
    far_pass.set_sort(near_pass.get_sort() - 1)
    far_pass.set_active(False)

    @contextmanager
    def way():
        far_pass.set_active(True)
        near_pass.set_clear_depth_active(True)
        yield
        far_pass.set_active(False)
        near_pass.set_clear_depth_active(False)

    return way


def _load_seconds(rig, path):
    started = time.perf_counter()
    horizon = trompe.Horizon(path)
    horizon.set_pos(*-rig.subject.origin)
    horizon.reparent_to(rig.base.render)
    draw(rig.base)
    loaded = time.perf_counter()
    draw(rig.base)
    ordinary_frame = time.perf_counter() - loaded
    horizon.destroy()
    return max(loaded - started - ordinary_frame, 0)


def _table(totals, views):
    short = next(iter(totals.values()))
    yield "| | triangles per frame | more than short | frame ms | × short | mean px | stray % |"
    yield "|---|" + "--:|" * 6
    for name, total in totals.items():
        yield (
            f"| {name} | {total.triangles // views:,} "
            f"| {(total.triangles - short.triangles) // views:,} "
            f"| {1000 * total.seconds / views:,.1f} | {total.seconds / short.seconds:.2f} "
            f"| {total.errors.mean_px:,.2f} | {total.errors.stray_pct:,.2f} |"
        )


def _tell(text):
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("level", type=Path)
    parser.add_argument("horizon", type=Path)
    parser.add_argument("--views", type=int, default=9)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            print(*compare_ways(**vars(options), folder=Path(scratch)), sep="\n")
    except trompe.TrompeError as error:
        sys.exit(f"benchmarks: {error}")
