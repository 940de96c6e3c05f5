"""Keeps one camera's tiles in step with it, as they are built and as they cross-fade."""

import math
from collections.abc import Callable

from panda3d import core as p3d

from trompe.runtime.backdrop import set_inputs
from trompe.runtime.horizon.content import Content
from trompe.runtime.horizon.drawlist import DrawList
from trompe.runtime.horizon.meshes import Mesh
from trompe.runtime.horizon.selection import SLIGHT_ZOOM, Selection, Viewpoint, select

FADE_SECONDS = 0.25
STOPPED_CLOCK = 1 / 60
"""The seconds that a frame counts for while the game's clock stands, so that fades still end."""
RADIUS = 0.05
"""In far planes: how far the eye goes on one selection."""
JUMP = 5
"""An eye that goes this many radii in a frame has jumped: there is nothing to fade from."""
UPLOAD_BYTES, JUMP_UPLOADS = 256 << 10, 8
"""A frame sends buffers until it has sent this much, or so many times as much after a jump."""
HURRY_SECONDS = 1.0
"""An eye that goes a radius in less is in a hurry. A walker takes twice as long."""
ZOOM_STEP, ZOOM_JUMP = 1.01, 1.3
MARGINS = math.radians(5), math.radians(30)
"""The least and the most by which a zoomed view is widened, so that tiles are ready as it turns."""
InView = Callable[[p3d.BoundingBox], int]


class Fade:
    """Each pixel shows one set of tiles or the other. The shader reads the time for itself."""

    def __init__(self, leaving: dict[Mesh, int | None], coming: set[Mesh], now: float) -> None:
        self.leaving, self.coming, self.progress = leaving, coming, 0.0
        self.lists = DrawList("leaving"), DrawList("coming")
        for each, way in zip(self.lists, (-1, 1), strict=True):
            set_inputs(each.node, trompe_fade=(now, 1 / FADE_SECONDS, way))


class Stream:
    def __init__(self, content: Content) -> None:
        self._content = content
        self.selection: Selection | None = None
        self.fades: list[Fade] = []
        self._changes = self._replacements = -1
        self._jumped = False
        self._built = 0
        self._chord = 0.0
        """How far a zoomed view's unit direction may move on one selection."""
        self._clock = p3d.ClockObject.get_global_clock()
        self._milestone: tuple[tuple[float, ...], float] = (0, 0, 0), -math.inf
        """Where and when the eye had last gone a radius."""

    @property
    def pending(self) -> int:
        missing = len(self.selection.missing) if self.selection else 0
        return missing + sum(len(fade.coming) or 1 for fade in self.fades)

    def covers(
        self, eye: tuple[float, ...], forward: Callable[[], tuple[float, ...]], zoom: float
    ) -> bool:
        """Whether the last selection was made for such an eye, and for these tiles."""
        if not self.selection or self._changes != self._content.changes:
            return False
        last = self.selection.viewpoint
        return (
            math.dist(eye, last.eye) <= last.radius
            and last.zoom / ZOOM_STEP < zoom < last.zoom * ZOOM_STEP
            and (zoom <= SLIGHT_ZOOM or math.dist(forward(), last.forward) < self._chord)
            and not (last.hurried and self._has_rested())
        )

    def receive(self, context: p3d.GraphicsStateGuardian) -> bool:
        """Upload a frame's share of what is missing. Whether any of it has become ready."""
        assert self.selection
        self._content.build_soon()
        budget, arrived = float(UPLOAD_BYTES * (JUMP_UPLOADS if self._jumped else 1)), False
        for slot in self.selection.missing:
            if mesh := slot.mesh:
                budget = mesh.send(context, budget)
                arrived |= mesh.ready
        return arrived

    def select(
        self, viewpoint: Viewpoint, in_view: InView, wait: p3d.GraphicsStateGuardian | None
    ) -> bool:
        """Whether there is something else to draw. With `wait`, nothing is left missing."""
        content, last = self._content, self.selection
        margin = min(max(viewpoint.spread, MARGINS[0]), MARGINS[1])
        self._jumped |= last is None or _is_jump(last.viewpoint, viewpoint)
        hurried = bool(last and last.viewpoint.hurried)
        rested = self._has_rested()
        if math.dist(viewpoint.eye, self._milestone[0]) > viewpoint.radius:
            self._milestone, hurried = (viewpoint.eye, self._clock.frame_time), True
        hurried &= not (rested or self._jumped)
        viewpoint = viewpoint._replace(spread=viewpoint.spread + margin, hurried=hurried)
        self._chord = 2 * math.sin(margin / 6)
        if wait:
            content.build_for(viewpoint, wait)
        selection = select(content.roots, viewpoint, last.refined if last else set())
        self.selection = content.selections[id(self)] = selection

        changed = not last or last.drawn != selection.drawn or self._changes != content.changes
        if last and not self._jumped and self._replacements == content.replacements:
            self._fade(last.drawn, selection.drawn, in_view)
        else:
            changed |= bool(self.fades)
            self.fades = []
        self._changes, self._replacements = content.changes, content.replacements
        self._jumped &= bool(selection.missing)
        if selection.missing:
            content.build_soon()
        if changed and self._built != content.tiles_built:
            if not selection.missing:  # Until then, stand-ins have yet to be let go.
                self._built = content.tiles_built
            content.trim()
        return changed

    def advance(self) -> bool:
        """Whether a fade has ended."""
        for fade in self.fades:
            fade.progress += (self._clock.dt or STOPPED_CLOCK) / FADE_SECONDS
        count, self.fades = len(self.fades), [fade for fade in self.fades if fade.progress < 1]
        return len(self.fades) < count

    def release(self) -> None:
        self._content.selections.pop(id(self), None)

    def _has_rested(self) -> bool:
        return self._clock.frame_time > self._milestone[1] + HURRY_SECONDS

    def _fade(
        self, before: dict[Mesh, int | None], after: dict[Mesh, int | None], in_view: InView
    ) -> None:
        if switched := before.keys() ^ after.keys():
            leaving = {mesh: sector for mesh, sector in before.items() if mesh not in after}
            # A tile has one dither pattern, so one that leaves as it comes ends its first fade.
            self.fades = [fade for fade in self.fades if fade.coming.isdisjoint(leaving)]
            if any(in_view(mesh.bounds) for mesh in switched):
                now = self._clock.frame_time
                self.fades.append(Fade(leaving, after.keys() - before.keys(), now))


def _is_jump(before: Viewpoint, after: Viewpoint) -> bool:
    zoomed = max(before.zoom / after.zoom, after.zoom / before.zoom) > ZOOM_JUMP
    return zoomed or math.dist(before.eye, after.eye) > JUMP * after.radius
