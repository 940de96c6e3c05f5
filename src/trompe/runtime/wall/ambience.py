"""The fog and the light around a wall, and how its picture follows them after the painting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from panda3d import core as p3d

from trompe.runtime.backdrop import every_frame, fog_of
from trompe.runtime.shaders import has_fixed_function
from trompe.runtime.wall.space import Node

Rgb = tuple[float, float, float]
_DARK = 1e-4  # A light this weak cannot be divided by.


class Fog(NamedTuple):
    """Any host's fog. Of a surface `x` away there is left, with `ramp` clamped to 0..1:

    (1 - strength * ramp) * exp(-density * x - (squared_density * x) ** 2),
    where ramp = (x - start) * slope.
    """

    color: Rgb = (0.0, 0.0, 0.0)
    planar: bool = False
    """Whether `x` is depth along the view axis, rather than distance."""
    strength: float = 0.0
    start: float = 0.0
    slope: float = 0.0
    density: float = 0.0
    squared_density: float = 0.0


@dataclass
class Lighting:
    """A wall's settings, which outlast its paintings."""

    read_fog: Callable[[Node], Fog]
    dim_with_lights: bool
    brightness: float = 1.0


def scene_fog(piece: Node) -> Fog:
    """The fog that the wall's own material is drawn with."""
    state = piece.get_net_state()
    fog = fog_of(state)
    if fog is None:
        return Fog()
    attrib = state.get_attrib(p3d.ShaderAttrib)
    shader = attrib.get_shader() if isinstance(attrib, p3d.ShaderAttrib) else None
    mode = fog.get_mode()
    if shader:
        # Shaders are not told the mode, so each has its own.
        linear, exponential = _fog_read_by(shader)
        if not (linear or exponential):
            return Fog()
        if linear != exponential:
            mode = p3d.Fog.M_linear if linear else p3d.Fog.M_exponential
    elif not has_fixed_function():
        return Fog()
    red, green, blue, _ = fog.get_color()
    plain = Fog((red, green, blue), planar=not shader)
    if mode == p3d.Fog.M_exponential:
        return plain._replace(density=fog.get_exp_density())
    if mode == p3d.Fog.M_exponential_squared:
        return plain._replace(squared_density=fog.get_exp_density())
    start, end = fog.get_linear_onset_point().length(), fog.get_linear_opaque_point().length()
    return plain._replace(strength=1.0, start=start, slope=1 / max(end - start, 1e-6))


def light_on(piece: Node) -> Rgb:
    """The sum of the lights that reach the middle of a mesh, times the colour scale above it."""
    state = piece.get_net_state()
    lights = state.get_attrib(p3d.LightAttrib)
    total = p3d.LVector3f(1)
    if isinstance(lights, p3d.LightAttrib) and not lights.has_all_off():
        total = sum((_reaching(piece, light) for light in lights.on_lights), p3d.LVector3f(0))
    scale = state.get_attrib(p3d.ColorScaleAttrib)
    if isinstance(scale, p3d.ColorScaleAttrib):
        total.componentwise_mult(scale.get_scale().xyz)
    return total.x, total.y, total.z


def follow(
    piece: Node, lighting: Lighting, fog: Fog, light: Rgb, uniforms: p3d.PTA_LVecBase4f
) -> p3d.PythonTask:
    """Keep `trompe_ambience` of wall.frag up to date. `fog` and `light` are the painting's."""
    shown: tuple[Fog, list[float]] | None = None

    def update(node: p3d.PandaNode) -> None:
        nonlocal shown
        mesh = p3d.NodePath.any_path(node)
        # Out of the scene there is no fog to read, though the wall's shards may be on show.
        if shown and mesh.get_top_node() != top:
            return
        tint = [lighting.brightness] * 3
        if lighting.dim_with_lights:
            pairs = zip(light_on(mesh), light, strict=True)
            tint = [tint[0] * (min(now / then, 1) if then > _DARK else 1) for now, then in pairs]
        now = lighting.read_fog(mesh)
        if (now, tint) != shown:
            shown = now, tint
            rows = [
                (*tint, any((now.strength, now.density, now.squared_density))),
                (*now.color, now.planar),
                (now.strength, fog.strength, now.start, fog.start),
                (now.slope, fog.slope, now.density, fog.density),
                (now.squared_density, fog.squared_density, 0, 0),
            ]
            for index, row in enumerate(rows):
                uniforms[index] = p3d.UnalignedLVecBase4f(*row)

    top = piece.get_top_node()
    update(piece.node())
    return every_frame(piece.node(), update)


def new_uniforms() -> p3d.PTA_LVecBase4f:
    """Shared with the shader, so that a change makes no new render state."""
    return p3d.PTA_LVecBase4f.empty_array(5)


@lru_cache(maxsize=8)
def _fog_read_by(shader: p3d.Shader) -> tuple[bool, bool]:
    """Whether it reads the fog's range, and whether its density."""
    text = shader.get_text(p3d.Shader.ST_vertex) + shader.get_text(p3d.Shader.ST_fragment)
    if "#ifdef ENABLE_FOG" in text and "#define ENABLE_FOG" not in text:  # simplepbr's switch.
        return False, False
    return any(f"_Fog.{name}" in text for name in ("start", "end")), "_Fog.density" in text


def _reaching(piece: Node, light: Node) -> p3d.LVector3f:
    lamp = light.node()
    color = p3d.LVector3f(lamp.get_color().xyz)
    if not isinstance(lamp, p3d.PointLight | p3d.Spotlight):
        return color
    bounds = piece.node().get_internal_bounds()
    middle = light.get_relative_point(piece, bounds.get_approx_center())
    if isinstance(lamp, p3d.Spotlight) and not lamp.is_in_view(middle):
        return p3d.LVector3f(0)
    distance = middle.length()
    return color / max(lamp.get_attenuation().dot((1, distance, distance**2)), _DARK)
