"""Gives each camera that sees the horizon a view of its own."""

import logging
from typing import Any, NamedTuple

from panda3d import core as p3d

from trompe.runtime.backdrop import STILL_TAG
from trompe.runtime.horizon import advice
from trompe.runtime.horizon.content import Content
from trompe.runtime.horizon.look import background_of
from trompe.runtime.horizon.moving import MovingModels
from trompe.runtime.horizon.pages import keep_only_unsent_texels
from trompe.runtime.horizon.shading import gloss_of
from trompe.runtime.horizon.view import View
from trompe.runtime.sights import PerCamera, Sight, sights_of
from trompe.runtime.skies import Skies

FRAMES_KEPT = 300
"""A camera that has not drawn for this long loses its view."""
SEARCH_FRAMES = 60
"""Between two searches of the windows for cameras, unless a new one has drawn."""
log = logging.getLogger("trompe")


class Stats(NamedTuple):
    """What the last frame drew for all cameras together, less moving models, and what is held."""

    triangles: int
    draw_calls: int
    tiles_built: int
    """Since the horizon was made."""
    memory: int
    """Bytes of meshes and textures that the graphics driver has been given."""


class Cameras:
    """It holds no path to the horizon, which can therefore be dropped like any other node."""

    def __init__(self, content: Content) -> None:
        self.content, self.look = content, content.look
        self.moving, self.skies, self.per_camera = MovingModels(), Skies(), PerCamera()
        self.fog_advice: advice.FogAdvice = advice.fog_advice
        self._clock = p3d.ClockObject.get_global_clock()
        self._views: dict[tuple[int, int], View] = {}
        self._player: tuple[int, int] | None = None
        self._drawing: list[View] = []
        """Those of the last frame."""
        self._first_frame: int | None = None
        self._next_search = self._shaded_frames = 0
        self._changes = -1
        self._advised = self._refused_lens = False

    @property
    def pending(self) -> int:
        return sum(view.pending for view in self._drawing)

    @property
    def stats(self) -> Stats:
        drawn = [each for view in self._drawing for each in view.index_lists()]
        triangles = sum(each.get_num_faces() for each in drawn)
        return Stats(triangles, len(drawn), self.content.tiles_built, self.content.memory)

    def on_cull(self, event: Any) -> None:
        self.per_camera.serve_now(event, self._serve)

    def before_frame(self, node: p3d.PandaNode) -> None:
        frame, threaded = self._clock.frame_count, self.per_camera.threaded
        if threaded or frame >= self._next_search or not self._drawing:
            self._next_search, horizon = frame + SEARCH_FRAMES, p3d.NodePath.any_path(node)
            sights = self._search(horizon)
        else:
            self.skies.before_frame()
        if frame % SEARCH_FRAMES == 0:
            keep_only_unsent_texels()
        # Ever more seldom, since the level may come after the horizon but rarely changes.
        if self._player and (self.content.source.lit or self.look.shaded):
            self._shaded_frames += 1
            if self._shaded_frames.bit_count() == 1:
                self.look.gloss = gloss_of(p3d.NodePath.any_path(node).get_top())
        self._drawing = []
        if threaded:
            self.per_camera.serve_ahead(horizon, sights, self._serve)

    def release(self) -> None:
        self.skies.release()
        self.moving.clear()
        self._views, self._drawing = {}, []
        self.per_camera.release()
        self.content.release()

    def _search(self, horizon: p3d.NodePath) -> list[Sight]:
        # Counted from the newest, so that a horizon that is hidden for a while keeps its own.
        oldest = max((view.frame for view in self._views.values()), default=0) - FRAMES_KEPT
        for key in [key for key, view in self._views.items() if view.frame < oldest]:
            self._views.pop(key).stream.release()
        sights = list(sights_of(horizon))
        seeing = [each for each in sights if each.has_far_plane]
        self.skies.watch([each.region.get_camera() for each in seeing])
        if largest := max(seeing, key=_pixels, default=None):
            self._player = largest.key
        if sights and not self._advised:
            self._advise(horizon, sights, largest)
        return sights

    def _serve(self, horizon: p3d.NodePath, sight: Sight) -> p3d.PandaNode:
        content, look, key, frame = self.content, self.look, sight.key, self._clock.frame_count
        if content.changes != self._changes or self.moving.changed:
            self._changes, self.moving.changed = content.changes, False
            look.tinted = content.tinted or self.moving.tinted
            look.moving = self.moving.root.get_num_children() > 0
        view, wait = self._views.get(key), False
        if view is None:
            view = self._views[key] = View(content, self.moving.root)
            self._first_frame = frame if self._first_frame is None else self._first_frame
            # Loading may take a moment, and a still picture cannot wait for a later frame.
            wait = frame == self._first_frame or sight.region.get_camera().has_net_tag(STILL_TAG)
            self._next_search = 0
            if frame == self._first_frame:
                view.warm_up(sight)
        if view.frame != frame:
            # Frames that are drawn without the task manager have not emptied it.
            if self._drawing and self._drawing[0].frame != frame:
                self._drawing = []
            self._drawing.append(view)
        if look.moving:
            self.moving.place(horizon)
        view.update(sight, frame, self.skies.palette(horizon) if look.haze else None, wait)
        if key == self._player:
            content.eye, content.context = view.eye, sight.context
        return view.root

    def _advise(self, horizon: p3d.NodePath, sights: list[Sight], sight: Sight | None) -> None:
        if sight is None:
            if not self._refused_lens and any(each.lens.is_orthographic() for each in sights):
                self._refused_lens = True
                log.error("trompe: the horizon needs a perspective lens, not an orthographic one")
            return
        self._advised = True
        far, look, palette = sight.lens.get_far(), self.look, self.skies.palette(horizon)
        knows_fog = look.lit or look.color is None
        problems = [self.fog_advice(sight.state, far, look.lit) if knows_fog else None]
        if look.lit:
            problems.append(advice.light_advice(horizon, sight.state))
        own_sky = self.skies.any_on_show(horizon)
        if not own_sky and not look.lit:
            flat = background_of(sight.region).xyz
            sky = palette.gradient(sight.fog).trompe_skyline if palette else flat
            problems.append(advice.contrast_advice(look.color_in(sight.fog), sky))
        elif own_sky and look.haze and look.haze_color is None and palette is None:
            problems.append(advice.HAZE_ON_OWN_SKY)
        if self.content.baked:
            scale = horizon.get_scale(sight.region.get_camera())
            baked_for = self.content.source.distance
            problems.append(advice.distance_advice(baked_for, far / abs(scale[0])))
        if any(problems):
            log.warning("trompe: %s", ". Also, ".join(filter(None, problems)))


def _pixels(sight: Sight) -> int:
    return sight.region.get_pixel_width() * sight.region.get_pixel_height()
