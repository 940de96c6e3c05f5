"""The horizon as an Ursina entity."""

import glob
import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from panda3d import core as p3d
from ursina import Entity, application, scene
from ursina.shaders.lit_with_shadows_shader import lit_with_shadows_shader

from trompe.runtime import horizon as runtime
from trompe.runtime.backdrop import Color
from trompe.runtime.horizon.advice import THIN_VISIBILITY, thickness_advice
from trompe.runtime.horizon.look import DEFAULT_SEA, ColorSpace, FogShape, Projection
from trompe.runtime.horizon.shading import Fog, Host, Shading, lights_of
from trompe.runtime.horizon.source import Source
from trompe.runtime.sights import Sight

if TYPE_CHECKING:
    from trompe.live.capture import Part, Transform

DEFAULT_FOG_RANGE = (10, 100)
"""What Ursina's shader uses until `scene.fog_density` is set to a pair."""


class _Forwarded:
    """An attribute of the `trompe.Horizon` inside."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, entity: "Horizon | None", owner: type) -> Any:
        return self if entity is None else getattr(entity._horizon, self._name)

    def __set__(self, entity: "Horizon", value: object) -> None:
        setattr(entity._horizon, self._name, value)


class Horizon(Entity):  # type: ignore[misc]
    """`trompe.Horizon`, with Ursina's axes, fog and `destroy`. Give it its level's transform.

    Like a model, `source` may be a name to look for in the asset folder: "city" finds
    `city.horizon.glb`. `shader` is the level's, which the lit look copies. Other keywords go to
    `Entity`.
    """

    lit = _Forwarded()
    sea = _Forwarded()
    sea_color = _Forwarded()
    color = _Forwarded()
    haze = _Forwarded()
    haze_color = _Forwarded()
    radius = _Forwarded()
    pending = _Forwarded()
    stats = _Forwarded()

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
        sky: p3d.NodePath | None = None,
        projection: Projection = "clip",
        radius: float | None = None,
        guard: float | None = None,
        fog_shape: FogShape | None = None,
        color_space: ColorSpace | None = None,
        **entity: Any,
    ) -> None:
        self._horizon = runtime.Horizon(
            _asset(source) if isinstance(source, str) else source,
            distance=distance,
            error=error,
            kit=_asset(kit) if isinstance(kit, str) else kit,
            watch=watch,
            lit=lit,
            sea=sea,
            sea_color=sea_color,
            color=color,
            haze=haze,
            haze_color=haze_color,
            sky=sky,
            projection=projection,
            radius=radius,
            guard=guard,
            fog_shape=fog_shape,
            # Ursina hands its shaders a texture's sRGB numbers, even those of a glTF file.
            color_space=color_space or ("srgb" if application.gltf_no_srgb else None),
        )
        default = source.shader if isinstance(source, Entity) else Entity.default_shader
        shader = entity.pop("shader", default)
        super().__init__(**{"name": "horizon", "shader": None, **entity})
        self._horizon.reparent_to(self)
        cameras = self._horizon._cameras
        cameras.fog_advice = _fog_advice
        if shader is not None:
            cameras.look.host = _UrsinaShaders(shader)
        # Ursina mirrors an OBJ file's x, where it mirrors a glTF file's z.
        if cameras.content.source.level_name.lower().endswith(".obj"):
            self._horizon.set_h(180)
            self._horizon._updates.scene = self._horizon.get_transform().get_inverse()

    def tint(self, name: str, color: Color | None) -> None:
        self._horizon.tint(name, color)

    def add(self, entity: p3d.NodePath, *, tint: Color | None = None) -> None:
        self._horizon.add(entity, tint=tint)

    def remove(self, entity: p3d.NodePath) -> None:
        self._horizon.remove(entity)

    def set_part(self, key: Hashable, part: "Part", transform: "Transform | None" = None) -> None:
        self._horizon.set_part(key, part, transform)

    def remove_part(self, key: Hashable) -> None:
        self._horizon.remove_part(key)

    def save(self, path: str | os.PathLike[str]) -> None:
        self._horizon.save(path)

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


class _UrsinaShaders(Host):
    """The default shader ignores lights, and `lit_with_shadows_shader` all but the first."""

    def __init__(self, shader: object) -> None:
        self._has_light = shader in (lit_with_shadows_shader, lit_with_shadows_shader.name)
        self._unlit = lights_of([])

    def shading(self, state: p3d.RenderState, glossy: bool) -> Shading:
        lights, defines = self._unlit
        found = state.get_attrib(p3d.LightAttrib)
        if self._has_light and isinstance(found, p3d.LightAttrib):
            direct = [light for light in found.on_lights if not light.node().is_ambient_light()]
            lights, defines = lights_of(direct[:1])
        model = ("URSINA",) if defines else ()
        return Shading(lights, defines, model, glows=False)

    def fog_reader(self, sight: Sight) -> Callable[[], Fog]:
        return _fog


def _fog() -> Fog:
    start, end = scene.fog_density if isinstance(scene.fog_density, tuple) else DEFAULT_FOG_RANGE
    # Ursina's fog begins at the eye, and is complete at `end - start`.
    return Fog.linear(0, end - start, radial=True, strength=scene.fog_color[3])


def _fog_advice(state: p3d.RenderState, far: float, lit: bool) -> str | None:
    fog = _fog()
    fix = f"scene.fog_density = (0, {0.95 * far * (THIN_VISIBILITY if lit else 1):g})"
    if fog.strength < 1:
        fix = f"scene.fog_color to a colour whose alpha is 1, and {fix}"
    left = 1 - fog.strength * min(far * fog.slope, 1)
    return thickness_advice(left, far, lit, f"After making the level's entities, set {fix}")
