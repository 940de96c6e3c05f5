"""Reads from the scene how it is lit and fogged, so that the horizon can be shaded to match."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

from panda3d import core as p3d

from trompe.runtime.horizon.gloss import Gloss, largest_surfaces, usual_gloss
from trompe.runtime.shaders import load_shader
from trompe.runtime.sights import Sight

Pipeline = Literal["fixed function", "atmosphere", "thin atmosphere", "pbr", "pbr without fog"]
MOST_LIGHTS = 8
"""As in fixed function."""
EMPTY_ENVIRONMENT = 2
"""The size in texels of the cube map that simplepbr uses when it is given none."""


class Fog(NamedTuple):
    """At distance d, clamp(offset - slope d) exp(-density d - (squared d)²) of a surface shows."""

    offset: float = 1.0
    slope: float = 0.0
    density: float = 0.0
    squared: float = 0.0
    radial: bool = False
    """Whether d is the distance from the eye, or else the depth."""
    strength: float = 1.0

    @classmethod
    def linear(cls, onset: float, opaque: float, radial: bool, strength: float = 1.0) -> "Fog":
        span = max(opaque - onset, 1e-6)
        return cls(1 + onset / span, 1 / span, radial=radial, strength=strength)


class Shading(NamedTuple):
    lights: p3d.RenderAttrib
    """The engine hands their colours and directions to the shader, so those are always current."""
    light_defines: tuple[str, ...]
    model_defines: tuple[str, ...]
    """Both kinds of define are for `lighting.glsl`."""
    glows: bool = True
    """Whether the game's shader shows emission."""
    glossy: bool = False


class Host:
    """Panda3D's own pipelines, and simplepbr."""

    def shading(self, state: p3d.RenderState, glossy: bool) -> Shading:
        found = state.get_attrib(p3d.LightAttrib)
        lights = lights_of(list(found.on_lights) if isinstance(found, p3d.LightAttrib) else [])
        pbr = pipeline_of(state).startswith("pbr")
        model = () if not pbr else ("PBR", "ENVIRONMENT") if _has_environment(state) else ("PBR",)
        return Shading(*lights, model, glossy=glossy)

    def fog_reader(self, sight: Sight) -> Callable[[], Fog | None]:
        """The game may change its fog in any frame, without the scene's state changing."""
        return partial(_fog, sight, pipeline_of(sight.state))


def gloss_of(scene: "p3d.NodePath[Any]") -> Gloss:
    """The level's highlights, where its pipeline is known to draw them."""
    matt, surfaces = p3d.RenderState.make_empty(), largest_surfaces(scene)
    return usual_gloss([(each if _has_highlights(each) else matt, area) for each, area in surfaces])


def pipeline_of(state: p3d.RenderState) -> Pipeline:
    """Generated shaders, and the game's own, count as fixed function."""
    return _pipeline(_shader_of(state))


def lights_of(lights: "list[p3d.NodePath[Any]]") -> tuple[p3d.RenderAttrib, tuple[str, ...]]:
    """Those that can reach past the far plane, and the defines for a shader that uses them."""
    reaching = [light for light in lights if not _fades(light.node())]
    kept: p3d.RenderAttrib = p3d.LightAttrib.make_all_off()
    # With no light at all the engine draws unlit, which is wrong where only lamps are on.
    for light in reaching or lights[:1]:
        kept = kept.add_on_light(light)  # type: ignore[attr-defined]
    direct = [light.node() for light in reaching if not light.node().is_ambient_light()]
    defines = (f"LIGHTS {min(len(direct), MOST_LIGHTS)}",) if direct else ()
    lamps = any(not isinstance(light, p3d.DirectionalLight) for light in direct)
    return kept, (*defines, "LAMPS") if lamps else defines


def _shader_of(state: p3d.RenderState) -> p3d.Shader | None:
    attrib = state.get_attrib(p3d.ShaderAttrib)
    return attrib.get_shader() if isinstance(attrib, p3d.ShaderAttrib) else None


def _has_highlights(state: p3d.RenderState) -> bool:
    return _shader_of(state) is None or pipeline_of(state).startswith("pbr")


def _fades(light: p3d.PandaNode) -> bool:
    """A lamp with no attenuation, which is the default, often stands in for the sun."""
    return isinstance(light, p3d.PointLight | p3d.Spotlight) and any(light.attenuation.get_yz())


@lru_cache(maxsize=16)
def _pipeline(shader: p3d.Shader | None) -> Pipeline:
    if shader is None:
        return "fixed function"
    if shader.get_filename(p3d.Shader.ST_none).get_basename() == "pbr":
        fogs = "#define ENABLE_FOG" in shader.get_text(p3d.Shader.ST_fragment)
        return "pbr" if fogs else "pbr without fog"
    if shader == load_shader("fogged", "EXPONENTIAL"):
        return "thin atmosphere"
    return "atmosphere" if shader == load_shader("fogged") else "fixed function"


def _has_environment(state: p3d.RenderState) -> bool:
    attrib = state.get_attrib(p3d.ShaderAttrib)
    assert isinstance(attrib, p3d.ShaderAttrib)
    found = attrib.get_shader_input("filtered_env_map")
    texture = found.get_texture() if found.get_value_type() == found.M_texture else None
    return texture is not None and texture.get_x_size() > EMPTY_ENVIRONMENT


def _fog(sight: Sight, pipeline: Pipeline) -> Fog | None:
    fog = sight.fog
    if fog is None or pipeline == "pbr without fog":
        return None
    if pipeline in ("pbr", "thin atmosphere"):
        return Fog(density=fog.get_exp_density(), radial=True)
    mode = fog.get_mode()
    if pipeline == "atmosphere" or mode == p3d.Fog.M_linear:
        ends: list[p3d.LVecBase3f] = [fog.get_linear_onset_point(), fog.get_linear_opaque_point()]
        if fog.get_num_parents():  # Such fog stays put in the scene as the camera moves.
            seen = sight.camera.invert_compose(p3d.NodePath.any_path(fog).get_net_transform())
            ends = [seen.get_mat().xform_point(end) for end in ends]
        onset, opaque = (p3d.LVector3f.forward().dot(end) for end in ends)
        return Fog.linear(onset, opaque, radial=pipeline == "atmosphere")
    if mode == p3d.Fog.M_exponential:
        return Fog(density=fog.get_exp_density())
    return Fog(squared=fog.get_exp_density())
