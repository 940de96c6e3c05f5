"""Says why a set-up cannot look right, and what would fix it."""

import math
from collections.abc import Callable

from panda3d import core as p3d

from trompe.runtime.backdrop import fog_of
from trompe.runtime.sky import OPAQUE

VISIBLE_SEAM = 0.03
"""The share of a surface's own colour that may be left at the far plane."""
LEAST_CONTRAST = 8 / 255

FogAdvice = Callable[[p3d.RenderState, float], str | None]


def fog_advice(state: p3d.RenderState, far: float) -> str | None:
    fog = fog_of(state)
    if fog is None:
        return (
            f"the scene has no fog, so the level ends in a seam at the far plane, {far:g}. "
            f"Call trompe.Atmosphere({far:g}), or set a Fog on render with "
            f"set_linear_range({far / 4:g}, {0.95 * far:g}); if your shaders make their own fog, "
            "pass its colour as color="
        )
    mode, pbr = fog.get_mode(), _simplepbr_source(state)
    if pbr and "#define ENABLE_FOG" not in pbr:
        return "simplepbr ignores the scene's fog unless it is started with enable_fog=True"
    if mode == p3d.Fog.M_linear and not pbr:
        onset, opaque = (
            fog.get_linear_onset_point().length(),
            fog.get_linear_opaque_point().length(),
        )
        left = min((opaque - far) / max(opaque - onset, 1e-9), 1)
        fix = f"set_linear_range({min(onset, far / 2):g}, {0.95 * far:g})"
    else:
        power = 2 if mode == p3d.Fog.M_exponential_squared and not pbr else 1
        left = math.exp(-((fog.get_exp_density() * far) ** power))
        fix = f"set_exp_density({OPAQUE ** (1 / power) / far:.3g})"
    return thin_fog(left, far, f"Call the fog's {fix}")


def thin_fog(left: float, far: float, fix: str) -> str | None:
    if left <= VISIBLE_SEAM:
        return None
    return (
        f"the fog is only {1 - left:.0%} thick at the far plane, {far:g}, so there is a seam where "
        f"the horizon begins. {fix}"
    )


def contrast_advice(color: p3d.LVecBase4f, sky: p3d.LVecBase3f) -> str | None:
    if max(abs(color[i] - sky[i]) for i in range(3)) >= LEAST_CONTRAST:
        return None
    shift = 0.2 if max(sky) < 0.8 else -0.2
    better = ", ".join(f"{max(part + shift, 0):.2f}" for part in sky)
    return (
        "the sky has the colour of the fog, so the horizon cannot be seen. "
        f"Make the sky ({better}), or add a trompe.Sky()"
    )


HAZE_ON_OWN_SKY = "haze cannot see the colour of the game's own sky. Pass it as haze_color="


def distance_advice(baked_distance: float, far: float) -> str | None:
    if far >= 0.8 * baked_distance:
        return None
    return (
        f"the horizon was baked for a far plane of {baked_distance:g}, not {far:g}, "
        f"so it is coarser than it could be. Bake it with --distance {far:g}"
    )


def _simplepbr_source(state: p3d.RenderState) -> str | None:
    attrib = state.get_attrib(p3d.ShaderAttrib)
    shader = attrib.get_shader() if isinstance(attrib, p3d.ShaderAttrib) else None
    if shader and shader.get_filename(p3d.Shader.ST_none).get_basename() == "pbr":
        return shader.get_text(p3d.Shader.ST_fragment)
    return None
