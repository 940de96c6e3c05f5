"""The public `Horizon`."""

import math
import os
from collections.abc import Hashable
from numbers import Real
from typing import TYPE_CHECKING

from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.runtime.backdrop import TAG, Color, every_frame, never_cull, rgba
from trompe.runtime.horizon.cameras import Cameras, Stats
from trompe.runtime.horizon.content import Content
from trompe.runtime.horizon.look import DEFAULT_SEA, ColorSpace, FogShape, Look, Projection
from trompe.runtime.horizon.source import (
    Source,
    file_to_watch,
    open_empty,
    open_kit,
    open_source,
    require_color,
)
from trompe.runtime.horizon.updates import Updates

if TYPE_CHECKING:
    from trompe.live.capture import Part, Transform


class Horizon(p3d.NodePath):
    """Draws the part of a level beyond the far plane. Parent it to `render`, like the level.

    `source` is a horizon file, the result of `trompe.bake`, or any model file or NodePath, which
    is drawn as it is. The far plane and the colour follow each camera and the scene's fog.

    - `distance`, in place of a source, is the far plane of an empty horizon that `set_part` fills.
      `error` is the pixels of outline that its parts may be off by, as in `trompe.bake`.
    - `kit` has models for `set_part` to place, from `trompe bake --kit`. It can also be the source.
    - `watch` picks the horizon file up again whenever it is saved.
    - `lit` draws it in its own colours, under the scene's lights and thin fog. Otherwise it is
      fog-coloured silhouettes, for thick fog.
    - `sea` is the height of a plane, of `sea_color`, that reaches the true horizon.
    - `color` replaces the fog's.
    - `haze`, from 0 to 1, is how much the farthest silhouettes fade toward the sky. `haze_color`
      is the sky's colour, for a sky that is neither the window's background nor a `trompe.Sky`.
    - `sky` is the game's skybox or dome, if it is not found by itself.
    - `projection` is "clip", which is exact, or "shell", which slides each vertex along its eye
      ray to `radius` (default: just inside the far plane) and hides any instance that comes within
      `guard` of the eye (default: a quarter of the radius).
    - `fog_shape` and `color_space` match the lit look to a game's own shaders: whether their fog
      goes by depth or by distance, and whether they get colours as linear or as sRGB values.

    `lit`, `sea`, `sea_color`, `color`, `haze`, `haze_color` and `radius` can be changed later.
    """

    def __init__(
        self,
        source: "Source | None" = None,
        *,
        distance: float | None = None,
        error: float | None = None,
        kit: "Source | None" = None,
        watch: bool = False,
        lit: bool = False,
        sea: float | None = None,
        sea_color: Color = DEFAULT_SEA,
        color: Color | None = None,
        haze: float = 0.0,
        haze_color: Color | None = None,
        sky: "p3d.NodePath | None" = None,
        projection: Projection = "clip",
        radius: float | None = None,
        guard: float | None = None,
        fog_shape: FogShape | None = None,
        color_space: ColorSpace | None = None,
    ) -> None:
        if projection not in ("clip", "shell"):
            raise TrompeError(f'projection is "clip" or "shell", not {projection!r}')
        if guard is not None and not (projection == "shell" and guard >= 0):
            raise TrompeError(f'guard is a distance, for projection="shell" only; got {guard}')
        if sky is not None and not (isinstance(sky, p3d.NodePath) and not sky.is_empty()):
            raise TrompeError("sky must be the NodePath of the game's skybox or dome")
        if fog_shape not in (None, "planar", "radial"):
            raise TrompeError(f'fog_shape is "planar" or "radial", not {fog_shape!r}')
        if color_space not in (None, "linear", "srgb"):
            raise TrompeError(f'color_space is "linear" or "srgb", not {color_space!r}')
        root = p3d.ModelNode("horizon")
        root.set_preserve_transform(p3d.ModelNode.PT_no_touch)  # There is nothing to flatten into.
        never_cull(root)
        super().__init__(root)
        self.set_tag(TAG, "")
        self._look = Look(projection, guard=guard, fog_shape=fog_shape, color_space=color_space)
        if source is None and distance is None and kit is not None:
            source, kit = kit, None
        if source is not None and (distance, error) != (None, None):
            raise TrompeError("distance and error are for an empty horizon; a source has its own")
        watched = file_to_watch(source) if watch else None
        data, builder = (
            open_empty(distance, error, lit) if source is None else open_source(source, lit)
        )
        self._content = Content(data, self._look, builder)
        self._cameras = cameras = Cameras(self._content)
        self._updates = updates = Updates(self._content, None if kit is None else open_kit(kit))
        self.color, self.haze, self.haze_color, self.radius = color, haze, haze_color, radius
        self.lit, self.sea, self.sea_color = lit, sea, sea_color
        if sky is not None:
            self._cameras.skies.hold(sky)
        self._cameras.per_camera.hook(root, self._cameras.on_cull)
        if watched or data.kit or kit is not None:
            updates.start(watched)
        elif source is None:
            updates.start().bakers.start(warm_up=True)

        def before_frame(horizon: p3d.PandaNode) -> None:
            updates.before_frame()
            cameras.before_frame(horizon)

        def release() -> None:
            updates.release()
            cameras.release()

        self._task, self._release = every_frame(root, before_frame, release), release

    @property
    def lit(self) -> bool:
        return self._look.lit

    @lit.setter
    def lit(self, lit: bool) -> None:
        if lit:
            self._need_clip("lit=True")
            require_color(self._content.source, self._content.baked)
            self._updates.require_color()
        self._look.lit = bool(lit)

    @property
    def sea(self) -> float | None:
        return self._look.sea

    @sea.setter
    def sea(self, height: float | None) -> None:
        if height is not None:
            if isinstance(height, bool) or not (isinstance(height, Real) and math.isfinite(height)):
                raise TrompeError(f"sea is the height of the water, such as 0.0, not {height!r}")
            self._need_clip("a sea")
        self._look.sea = None if height is None else float(height)

    @property
    def sea_color(self) -> Color:
        return p3d.LVecBase4f(self._look.sea_color)

    @sea_color.setter
    def sea_color(self, color: Color) -> None:
        self._look.sea_color = rgba(color)

    @property
    def color(self) -> Color | None:
        return self._look.color

    @color.setter
    def color(self, color: Color | None) -> None:
        self._look.color = None if color is None else rgba(color)

    @property
    def haze(self) -> float:
        return self._look.haze

    @haze.setter
    def haze(self, haze: float) -> None:
        if not 0 <= haze <= 1:
            raise TrompeError(f"haze runs from 0 to 1, not to {haze}")
        if haze:
            self._need_clip("haze")
        self._look.haze = float(haze)

    @property
    def haze_color(self) -> Color | None:
        return self._look.haze_color

    @haze_color.setter
    def haze_color(self, color: Color | None) -> None:
        self._look.haze_color = None if color is None else rgba(color)

    @property
    def radius(self) -> float | None:
        return self._look.radius

    @radius.setter
    def radius(self, radius: float | None) -> None:
        if radius is not None and not (self._look.projection == "shell" and 0 < radius < math.inf):
            raise TrompeError(f'radius is a distance, for projection="shell" only; got {radius}')
        self._look.radius = radius

    def tint(self, name: str, color: Color | None) -> None:
        """Colour the landmarks whose node, or an ancestor, has this name or matches this glob.

        A fourth number is the tint's strength. `None` takes the tint off.
        """
        self._need_clip("a tint")
        if not isinstance(name, str):
            raise TrompeError(f"a tint goes by a node's name or a glob, not by {name!r}")
        # A part may yet bring the name.
        if not (self._updates.started or self._content.file.table.matching(name).any()):
            raise TrompeError(f"nothing in the horizon is named {name!r}")
        shade = (0,) * 4 if color is None else tuple(rgba(color))
        self._content.tint(name, tuple(round(255 * min(max(0, part), 1)) for part in shade))

    def set_part(self, key: Hashable, part: "Part", transform: "Transform | None" = None) -> None:
        """Add a part, or replace the one of this key, or the baked file's node of this name.

        It returns at once. The part is taken as it stands, so the node may be changed or freed.
        A string is a model of the kit, to stand at `transform`, and a list holds such pairs.
        """
        self._updates.set_part(key, part, transform, self)

    def remove_part(self, key: Hashable) -> None:
        """Remove the part of this key, or the baked file's node of this name."""
        self._updates.remove_part(key)

    @property
    def pending(self) -> int:
        """How many tiles and parts the last frame was still waiting for, or fading in."""
        return self._updates.pending + self._cameras.pending

    @property
    def stats(self) -> Stats:
        """The last frame's `triangles` and `draw_calls`, `tiles_built` so far, and `memory`."""
        return self._cameras.stats

    def save(self, path: str | os.PathLike[str]) -> None:
        """Wait until every part is baked, and write a horizon file that remembers their keys."""
        self._updates.save(path)

    def add(self, model: p3d.NodePath, *, tint: Color | None = None) -> None:
        """Give a model that moves about the scene, such as a ship, a silhouette too."""
        if model.is_empty() or model.is_ancestor_of(self):
            raise TrompeError("a moving model must exist, and must not hold the horizon")
        if tint is not None:
            self._need_clip("a tint")
        self._cameras.moving.add(model, None if tint is None else rgba(tint))

    def remove(self, model: p3d.NodePath) -> None:
        """Undo `add`."""
        self._cameras.moving.remove(model)

    def destroy(self) -> None:
        """Remove the horizon, and leave the scene as it was found."""
        self._task.remove()
        self._release()
        if not self.is_empty():
            self.node().remove_all_children()
            super().remove_node()

    def remove_node(self, current_thread: object = None) -> None:
        self.destroy()

    removeNode = remove_node

    def _need_clip(self, feature: str) -> None:
        if self._look.projection != "clip":
            raise TrompeError(f'{feature} needs projection="clip": the shell has no layers')
