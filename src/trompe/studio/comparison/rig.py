"""A stage on which one view is drawn in several modes, and each is measured."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.runtime.horizon import Horizon
from trompe.studio.comparison.costs import TRIANGLES_PER_DRAW_CALL
from trompe.studio.comparison.outline import Mask
from trompe.studio.comparison.readings import Reference, Shot
from trompe.studio.counting import Drawn, drawn_by
from trompe.studio.daylight import SKY, Daylight
from trompe.studio.materials import SceneLights, Shading
from trompe.studio.subject import Subject
from trompe.studio.viewpoints import Viewpoint, driving, sample
from trompe.studio.window import (
    FRAME_SECONDS,
    Node,
    draw,
    draw_depths,
    screenshot,
    settle,
    without_drawing,
)

SIZE = (1920, 1080)
"""With a 60° vertical field of view, its pixels are the ones that a bake's error is stated in."""
NEAR = 1 / 500
"""In far planes."""
OVERLAP = 0.002
"""Of the far plane: how much nearer a second camera starts, so that no crack shows."""
LEAST_OUTLINE, MOST_NEAR = 200, 0.9
"""A sampled view needs this many pixels of distant outline, and at most this share near."""
TRIES_PER_VIEW, LEAST_TRIES = 12, 120
TARGET_PIXELS, MOST_HIDDEN = 40, 0.25
"""An aimed view is clear if near things hide no more than this share of its middle."""
TIMED_FRAMES, TIMED_SECONDS = 3, (0.02, 0.2)
"""More frames are timed to fill the first of these times, as on a GPU, and none past the second."""
DRIVES, DRIVE_FRAMES = 12, 60
"""Over which processor time is taken. Windows counts it in steps of 16 ms."""
DOUBTFUL_PCT = 15
SAMPLES = (0.25, 0.5), (0.5, -0.25), (-0.25, 0.25)
"""In pixels from the first. With it, there is one in each quarter of a pixel along either axis."""
TIMES_OF_DAY = ("noon", "dusk")
"""The lit look's views take them in turn."""
NEAR_PASS, FAR_PASS = p3d.BitMask32.bit(0), p3d.BitMask32.bit(1)
# Only the sky has more than half of full red, in an sRGB window too.
_SKY, _FOG = (1, 1, 1, 1), (0.1, 0.5, 0.9, 1)

Mode = Callable[[], AbstractContextManager[Horizon | None]]
"""Changes the short picture into another, and back. It gives the horizon, if it shows one."""


class Rig:
    """Shows the subject's level black and fogged against a white sky, or else in daylight.

    The lit look needs an sRGB window.
    """

    def __init__(self, base: ShowBase, subject: Subject) -> None:
        self.base, self.subject = base, subject
        self.lens: Any = base.camLens
        self.lens.set_near_far(NEAR * subject.far, subject.far)
        self.shading: Shading = SceneLights(exact=True) if subject.lit else None
        self.daylight = Daylight(base.render, subject.far) if subject.lit else None
        self._times: dict[Viewpoint, str] = {}
        if not subject.lit:
            fog = p3d.Fog("fog")
            fog.set_color(_FOG)
            fog.set_linear_range(0.25 * subject.far, 0.95 * subject.far)
            base.render.set_fog(fog)
        base.set_background_color(*(SKY if subject.lit else _SKY))
        draw(base)
        self._sky = screenshot(base)[0, 0].copy()
        self.scenery = subject.scenery(self.shading, TRIANGLES_PER_DRAW_CALL)
        cull_by_default_bounds(self.scenery)
        self.scenery.reparent_to(base.render)
        self._near_pass: Any = base.camNode.get_display_region(0)
        self._far_pass = self._make_far_pass()

    @contextmanager
    def short(self) -> Iterator[None]:
        yield

    @contextmanager
    def true(self) -> Iterator[None]:
        """With the far plane raised."""
        self.lens.set_far(self.subject.true_far)
        yield
        self.lens.set_far(self.subject.far)

    @contextmanager
    def second_camera(self, model: Node | None = None) -> Iterator[None]:
        """A first pass draws the level, or else `model`, from the far plane outward.

        Its depths are 500 times as fine as a raised far plane's, under which a far sign on a wall
        would flicker. So this is the picture that the others are held against.
        """
        if model is not None:
            model.reparent_to(self.base.render)
            model.hide(NEAR_PASS)
            self.scenery.hide(FAR_PASS)
        self._far_pass.set_active(True)
        self._near_pass.set_clear_depth_active(True)
        yield
        self._far_pass.set_active(False)
        self._near_pass.set_clear_depth_active(False)
        if model is not None:
            model.detach_node()
            self.scenery.show(FAR_PASS)

    def showing(self, horizon: Horizon) -> Mode:
        horizon.reparent_to(self.base.render)
        horizon.hide()

        @contextmanager
        def mode() -> Iterator[Horizon]:
            horizon.show()
            with without_drawing(self.base):
                settle(self.base, horizon)
            # The first frame after a draw callback may be drawn with a vertex column unbound.
            self.scenery.stash()
            draw(self.base)
            self.scenery.unstash()
            yield horizon
            horizon.hide()

        return mode

    def look_from(self, viewpoint: Viewpoint) -> None:
        self._move_to(viewpoint)
        if self.daylight:
            next_time = TIMES_OF_DAY[len(self._times) % len(TIMES_OF_DAY)]
            self.daylight.set_time(self._times.setdefault(viewpoint, next_time))

    def scenes(self, viewpoints: Iterable[Viewpoint], *, picky: bool) -> Iterator[Reference]:
        """If `picky`, a viewpoint that shows too little beyond the far plane is passed over."""
        for viewpoint in viewpoints:
            short, solid = self._short_from(viewpoint)
            if picky and solid.mean() > MOST_NEAR:
                continue
            scene = self._reference(viewpoint, short, solid)
            if not picky or scene.truth.outline >= LEAST_OUTLINE:
                yield scene

    def sampled_scenes(self, count: int, seed: int) -> Iterator[Reference]:
        """At least one, and `count` unless the level has hardly any view into the distance."""
        candidates = sample(self.subject, max(TRIES_PER_VIEW * count, LEAST_TRIES), seed)
        scenes = islice(self.scenes(candidates, picky=True), count)
        first = next(scenes, None)
        if first is None:
            raise TrompeError(
                f"{self.subject.level.source}: none of {len(candidates)} views shows an outline "
                f"beyond a far plane of {self.subject.far:g}; try a smaller --distance, or "
                "--exclude for anything that covers the sky"
            )
        yield first
        yield from scenes

    def clear_scene(self, viewpoints: Iterable[Viewpoint]) -> Reference | None:
        """From the first of them whose middle is not hidden by something near."""
        for viewpoint in viewpoints:
            self._times[viewpoint] = "noon"  # When colours differ the most.
            short, solid = self._short_from(viewpoint)
            rows, columns = (
                slice(side // 2 - TARGET_PIXELS, side // 2 + TARGET_PIXELS) for side in solid.shape
            )
            if solid[rows, columns].mean() <= MOST_HIDDEN:
                return self._reference(viewpoint, short, solid)
        return None

    def shoot(self, mode: Mode, *, timed: bool = True) -> Shot:
        with mode():
            draw(self.base)
            shot = self._last_frame()
            return replace(shot, seconds=self._frame_seconds()) if timed else shot

    def against(
        self, scene: Reference, mode: Mode, *, timed: bool = True
    ) -> tuple[Reference, Shot]:
        """A mast that is under a pixel wide is all there or all gone, by where it falls. So if a
        region looks wrong, both pictures get more samples in each pixel."""
        shot = self.shoot(mode, timed=timed)
        if scene.region(shot).error > DOUBTFUL_PCT:
            scene = replace(scene, true=self._resampled(scene.true, self.second_camera))
            shot = self._resampled(shot, mode)
        return scene, shot

    def timed(self, shot: Shot, mode: Mode) -> Shot:
        """With the counts and the time of this mode, all of which has been drawn before."""
        with mode():
            seconds = self._frame_seconds()
            return replace(shot, seconds=seconds, drawn=self.drawn())

    def drawn(self) -> Drawn:
        return drawn_by(*self.base.camera.find_all_matches("**/+Camera"))

    def processor_seconds(self, modes: Sequence[Mode], starts: Sequence[Viewpoint]) -> list[float]:
        """Of a mean frame in each mode, on all threads, driving on from these viewpoints.

        Nothing is drawn, since a software renderer would add a GPU's work. The modes take turns,
        so that a slow spell of the machine hits them all.
        """
        totals = [0.0] * len(modes)
        for start in islice(cycle(starts), DRIVES):
            route = driving(start, self.subject.far, DRIVE_FRAMES)
            for number, mode in enumerate(modes):
                self._move_to(start)
                with mode() as horizon, without_drawing(self.base):
                    draw(self.base)
                    began = time.process_time()
                    for viewpoint in route:
                        self._move_to(viewpoint)
                        draw(self.base)
                        if horizon is not None and horizon.pending:  # Its threads' work counts.
                            time.sleep(FRAME_SECONDS)
                    totals[number] += time.process_time() - began
        return [total / (DRIVES * DRIVE_FRAMES) for total in totals]

    def _resampled(self, shot: Shot, mode: Mode) -> Shot:
        total, pixel = shot.covered.astype("f4"), self.lens.get_film_size().y / SIZE[1]
        far_camera: Any = self._far_pass.get_camera().node()
        with mode():
            for x, y in (*SAMPLES, (0, 0)):
                for lens in (self.lens, far_camera.get_lens()):
                    lens.set_film_offset(x * pixel, y * pixel)
                if x or y:
                    draw(self.base)
                    total += self._last_frame().covered
        return replace(shot, resampled=total / (len(SAMPLES) + 1))

    def _move_to(self, viewpoint: Viewpoint) -> None:
        turn = p3d.LVecBase3f(viewpoint.heading, viewpoint.pitch, 0)
        self.base.camera.set_pos_hpr(p3d.LPoint3f(*viewpoint.eye), turn)

    def _short_from(self, viewpoint: Viewpoint) -> tuple[Shot, Mask]:
        """With the pixels that nothing farther can show in, which water and glass are not."""
        self.look_from(viewpoint)
        solid = draw_depths(self.base) < 1
        return self._last_frame(), solid

    def _reference(self, viewpoint: Viewpoint, short: Shot, solid: Mask) -> Reference:
        true = self.shoot(self.second_camera, timed=False)
        return Reference(viewpoint, short, true, solid, self.subject.error)

    def _last_frame(self) -> Shot:
        pixels = screenshot(self.base)
        if self.daylight:
            red, green, blue = (pixels[..., at] != self._sky[at] for at in range(3))
            return Shot(pixels, red | green | blue, self.drawn())
        return Shot(pixels[..., :1].copy(), pixels[..., 0] < 128, self.drawn())

    def _frame_seconds(self) -> float:
        """The quickest of a few frames, since other programs only ever add time."""
        times: list[float] = []
        while sum(times) < TIMED_SECONDS[len(times) < TIMED_FRAMES]:
            began = time.perf_counter()
            draw(self.base)
            times.append(time.perf_counter() - began)
        return min(times)

    def _make_far_pass(self) -> p3d.DisplayRegion:
        output: Any = self.base.win
        lens = self.lens.make_copy()
        lens.set_near_far((1 - OVERLAP) * self.subject.far, self.subject.true_far)
        camera = p3d.Camera("far pass", lens)
        camera.set_camera_mask(FAR_PASS)
        self.base.camNode.set_camera_mask(NEAR_PASS)
        region: p3d.DisplayRegion = output.make_display_region()
        region.set_camera(self.base.camera.attach_new_node(camera))
        region.set_sort(self._near_pass.get_sort() - 1)
        region.set_active(False)
        return region


def cull_by_default_bounds(scenery: Node) -> None:
    """Spheres, as in a game that sets none. The scenery's boxes would flatter the horizon."""
    cells: Any = scenery.find_all_matches("**/+GeomNode")
    for cell in (path.node() for path in cells):
        cell.set_bounds_type(p3d.BoundingVolume.BT_default)
        for geom in cell.modify_geoms():
            geom.set_bounds_type(p3d.BoundingVolume.BT_default)
