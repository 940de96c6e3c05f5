"""The horizon as an Ursina entity."""

import glob
from pathlib import Path
from typing import Any

from panda3d import core as p3d
from ursina import Entity, application, scene

from trompe.runtime import horizon as runtime
from trompe.runtime.backdrop import Color
from trompe.runtime.horizon.advice import thin_fog
from trompe.runtime.horizon.look import Projection
from trompe.runtime.horizon.source import Source

DEFAULT_FOG_RANGE = (10, 100)
"""What Ursina's shader uses until `scene.fog_density` is set to a pair."""


class Horizon(Entity):  # type: ignore[misc]
    """`trompe.Horizon`, with Ursina's axes, fog and `destroy`. Give it its level's transform.

    Like a model, `source` may be a name to look for in the asset folder: "city" finds
    `city.horizon.glb`. Other keywords go to `Entity`.
    """

    def __init__(
        self,
        source: Source,
        *,
        color: Color | None = None,
        haze: float = 0.0,
        haze_color: Color | None = None,
        sky: p3d.NodePath | None = None,
        projection: Projection = "clip",
        radius: float | None = None,
        guard: float | None = None,
        **entity: Any,
    ) -> None:
        self._horizon = runtime.Horizon(
            _asset(source) if isinstance(source, str) else source,
            color=color,
            haze=haze,
            haze_color=haze_color,
            sky=sky,
            projection=projection,
            radius=radius,
            guard=guard,
        )
        super().__init__(**{"name": "horizon", "shader": None, **entity})
        self._horizon.reparent_to(self)
        cameras = self._horizon._cameras
        cameras.fog_advice = _fog_advice
        # Ursina mirrors an OBJ file's x, where it mirrors a glTF file's z.
        if cameras.content.level_name.lower().endswith(".obj"):
            self._horizon.set_h(180)

    @property
    def color(self) -> Color | None:
        return self._horizon.color

    @color.setter
    def color(self, color: Color | None) -> None:
        self._horizon.color = color

    @property
    def haze(self) -> float:
        return self._horizon.haze

    @haze.setter
    def haze(self, haze: float) -> None:
        self._horizon.haze = haze

    @property
    def haze_color(self) -> Color | None:
        return self._horizon.haze_color

    @haze_color.setter
    def haze_color(self, color: Color | None) -> None:
        self._horizon.haze_color = color

    @property
    def radius(self) -> float | None:
        return self._horizon.radius

    @radius.setter
    def radius(self, radius: float | None) -> None:
        self._horizon.radius = radius

    def tint(self, name: str, color: Color | None) -> None:
        self._horizon.tint(name, color)

    def add(self, entity: p3d.NodePath, *, tint: Color | None = None) -> None:
        self._horizon.add(entity, tint=tint)

    def remove(self, entity: p3d.NodePath) -> None:
        self._horizon.remove(entity)

    def on_destroy(self) -> None:
        self._horizon.destroy()


def _asset(name: str) -> str | Path:
    if Path(name).is_absolute():
        return name
    for pattern in (f"**/{glob.escape(name)}.horizon.glb", f"**/{glob.escape(name)}"):
        for path in Path(application.asset_folder).glob(pattern):
            if path.is_file():
                return path
    return name


def _fog_advice(state: p3d.RenderState, far: float) -> str | None:
    fix = f"scene.fog_density = (0, {0.95 * far:g})"
    strength = scene.fog_color[3]
    if strength < 1:
        fix = f"scene.fog_color to a colour whose alpha is 1, and {fix}"
    start, end = scene.fog_density if isinstance(scene.fog_density, tuple) else DEFAULT_FOG_RANGE
    # Ursina's fog begins at the eye, and is complete at `end - start`.
    thickness = strength * min(far / max(end - start, 1e-9), 1)
    return thin_fog(1 - thickness, far, f"After making the level's entities, set {fix}")
