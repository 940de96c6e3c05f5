"""Says why a set-up cannot look right, and what would fix it."""

import math
from collections.abc import Callable

from panda3d import core as p3d

from trompe.runtime.backdrop import fog_of
from trompe.runtime.horizon.shading import pipeline_of
from trompe.runtime.sky import OPAQUE

VISIBLE_SEAM = 0.03
"""The share of a surface's own colour that may be left at the far plane."""
LEAST_CONTRAST = 8 / 255
"""Between fog and sky, in any channel, for silhouettes to be seen."""
THIN_VISIBILITY = 20
"""In far planes: where the fog that is suggested for the lit look is complete."""

FogAdvice = Callable[[p3d.RenderState, float, bool], str | None]
"""From the scene's state, the far plane, and whether the look is lit."""


def fog_advice(state: p3d.RenderState, far: float, lit: bool) -> str | None:
    fog, pipeline = fog_of(state), pipeline_of(state)
    if lit and (fog is None or pipeline == "pbr without fog"):
        return None
    if fog is None:
        return (
            f"the scene has no fog, so the level ends in a seam at the far plane, {far:g}. "
            f"Call trompe.Atmosphere({far:g}), or set a Fog on render with "
            f"set_linear_range({far / 4:g}, {0.95 * far:g}); if your shaders make their own fog, "
            "pass its colour as color=. A game with no fog needs lit=True"
        )
    if pipeline == "pbr without fog":
        return "simplepbr ignores the scene's fog unless it is started with enable_fog=True"
    mode, pbr = fog.get_mode(), pipeline == "pbr"
    complete = THIN_VISIBILITY * far if lit else far
    if mode == p3d.Fog.M_linear and not pbr:
        onset, opaque = (
            fog.get_linear_onset_point().length(),
            fog.get_linear_opaque_point().length(),
        )
        left = min((opaque - far) / max(opaque - onset, 1e-9), 1)
        fix = f"Call the fog's set_linear_range({min(onset, far / 2):g}, {0.95 * complete:g})"
    else:
        power = 2 if mode == p3d.Fog.M_exponential_squared and not pbr else 1
        left = math.exp(-((fog.get_exp_density() * far) ** power))
        fix = f"Call the fog's set_exp_density({OPAQUE ** (1 / power) / complete:.3g})"
    if fog.name == "atmosphere":
        fix = f"Give the Atmosphere visibility={f'{complete:g}' if lit else None}"
    return thickness_advice(left, far, lit, fix)


def thickness_advice(left: float, far: float, lit: bool, fix: str) -> str | None:
    """`left` is the share of a surface that shows through the fog at the far plane."""
    if lit and left <= VISIBLE_SEAM:
        return f"the fog is complete at the far plane, {far:g}, and hides all that is lit. {fix}"
    if not lit and left > VISIBLE_SEAM:
        return (
            f"the fog is only {1 - left:.0%} thick at the far plane, {far:g}, so there is a seam "
            f"where the horizon begins. {fix}, or keep the fog thin and use lit=True"
        )
    return None


def light_advice(horizon: p3d.NodePath, state: p3d.RenderState) -> str | None:
    lights = state.get_attrib(p3d.LightAttrib)
    if lights is not None:  # Also where the game has turned them off on purpose.
        return None
    sun = horizon.get_top().find("**/+DirectionalLight")
    if sun.is_empty():
        return None
    return (
        f"the light {sun.name!r} does not shine on the horizon. Set the level's lights on render, "
        "or on the horizon too, with set_light()"
    )


def contrast_advice(color: p3d.LVecBase3f, sky: p3d.LVecBase3f) -> str | None:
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
