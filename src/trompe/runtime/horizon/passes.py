"""The render state of each thing that a view draws, in the order that they are drawn.

All but beacons come after the sky and before the scene. So whatever the game draws is on top, even
if it writes no depth. Layered looks use the whole depth buffer, and then reset it.
"""

from typing import NamedTuple

from panda3d import core as p3d

from trompe.runtime.backdrop import OVERRIDE, overriding, screen_triangle
from trompe.runtime.horizon.mesh_builder import Variant
from trompe.runtime.horizon.shading import MOST_LIGHTS, Shading
from trompe.runtime.shaders import load_shader

AFTER_ANY_SKY = 1 << 30
BEYOND, SEA_BEYOND, BLENDED, DEPTH_RESET, SEA_INSIDE = range(AFTER_ANY_SKY, AFTER_ANY_SKY + 5)
BEACON_BIN = "trompe-beacons"

_FARTHEST = p3d.DepthOffsetAttrib.make(0, 1, 1)
_ANY_DEPTH = p3d.DepthOffsetAttrib.make(0)
_DEPTH_TEST = p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_less_equal)
_DEPTH_WRITE = p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_on)
_NO_DEPTH_WRITE = p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_off)
_BLENDED = p3d.TransparencyAttrib.make(p3d.TransparencyAttrib.M_alpha)


class Style(NamedTuple):
    """All of a look that render states depend on. Haze and tints share a shader."""

    shell: bool
    layered: bool
    lit: bool
    opaque_sea: bool
    shading: Shading | None
    """None if nothing is drawn under the scene's lights."""


def tile(style: Style, fading: bool, variant: Variant) -> p3d.RenderState:
    """All but its textures."""
    defines = _tile_defines(variant, style.lit, fading) + _defines(SEE_THROUGH=variant.blended)
    attribs = _depth(style, BLENDED if variant.blended else BEYOND)
    attribs += [_BLENDED, _NO_DEPTH_WRITE] * variant.blended
    if style.lit and (shading := style.shading):
        emission = variant.vertex_emission or variant.emission_pages
        defines += _defines(
            LINEAR=variant.linear,
            NORMALS=variant.normals,
            EMISSION=emission,
            VERTEX_EMISSION=variant.vertex_emission,
            EMISSION_PAGES=variant.emission_pages,
            NO_GLOW=emission and not shading.glows,
        )
        shader = _lit(shading, *shading.light_defines, *defines)
        attribs += [shading.lights, shader.set_shader_input("trompe_glow", variant.emission_scale)]
    else:
        attribs.append(_silhouette(style, *defines))
    return _state(*attribs).remove_attrib(p3d.TextureAttrib)


def moving(style: Style) -> p3d.RenderState:
    """A model keeps its own sides, texture, material, lights and transparency."""
    if not (style.lit and (shading := style.shading)):
        return _only(*_depth(style, BEYOND), _silhouette(style, "MODEL"))
    lights = (f"LIGHTS {MOST_LIGHTS}", "LAMPS") if shading.light_defines else ()
    shader = _lit(shading, *lights, *_defines(MODEL=True, NORMALS=True, EMISSION=shading.glows))
    return _only(*_depth(style, BEYOND), shader, *([] if lights else [shading.lights]))


def sea(style: Style) -> list[p3d.RenderState]:
    """Beyond the far plane, and inside it, where only the game can blend a see-through sea."""
    if not (shading := style.shading):
        return []
    defines, beyond = (*shading.light_defines, "SEA", "NORMALS"), _depth(style, SEA_BEYOND)
    if not style.lit:
        beyond += [_silhouette(style)]
    elif style.opaque_sea:
        beyond += [shading.lights, _lit(shading, *defines)]
    else:
        beyond += [shading.lights, _lit(shading, *defines, "SEE_THROUGH"), _BLENDED]
    inside = _background(SEA_INSIDE), _DEPTH_TEST, _NO_DEPTH_WRITE, _FARTHEST, shading.lights
    near = [_state(*inside, _lit(shading, *defines, "INSIDE"))] if style.opaque_sea else []
    return [_state(*beyond), *near]


def depth_reset() -> p3d.GeomNode:
    node = screen_triangle("depth reset")
    attribs = (
        p3d.ColorWriteAttrib.make(p3d.ColorWriteAttrib.C_off),
        p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_always),
        p3d.RenderModeAttrib.make(p3d.RenderModeAttrib.M_filled),
    )
    shader = _shader("depth_reset")
    node.set_state(overriding(shader, _background(DEPTH_RESET), _DEPTH_WRITE, _FARTHEST, *attribs))
    return node


def beacons(variant: Variant | None) -> p3d.RenderState:
    """Tinted tiles, or moving models, inside the far plane: over the opaque scene, under glass."""
    bins = p3d.CullBinManager.get_global_ptr()
    if bins.find_bin(BEACON_BIN) < 0:
        bins.add_bin(BEACON_BIN, p3d.CullBinManager.BT_unsorted, bins.get_bin_sort("opaque") + 1)
    defines = _tile_defines(variant, False, True) if variant else ("MODEL", "CUTOFF 0.5")
    attribs = p3d.CullBinAttrib.make(BEACON_BIN, 0), _DEPTH_TEST, _NO_DEPTH_WRITE, _ANY_DEPTH
    state = _state(*attribs, _BLENDED, _shader("beacon", *defines))
    state = state.remove_attrib(p3d.TextureAttrib)
    return state if variant else state.remove_attrib(p3d.CullFaceAttrib)


def _tile_defines(variant: Variant, lit: bool, fading: bool) -> tuple[str, ...]:
    painted = variant.is_painted(lit)
    return (f"CUTOFF {variant.cutoff:.3f}",) * bool(variant.cutoff) + _defines(
        TILE=True,
        DISCARDS=fading or variant.one_sided,
        COLORED=painted and variant.colored,
        ALBEDOS=painted and variant.albedos,
        PAGES=painted and variant.pages,
        TEXTURED=painted and variant.textured,
    )


def _depth(style: Style, order: int) -> list[p3d.RenderAttrib]:
    """Flat silhouettes lie at the farthest depth, behind any of the scene that is drawn early."""
    solid = style.layered or style.shell
    depth = (_DEPTH_WRITE, _ANY_DEPTH) if solid else (_NO_DEPTH_WRITE, _FARTHEST)
    return [_background(order), _DEPTH_TEST, *depth]


def _background(order: int) -> p3d.RenderAttrib:
    return p3d.CullBinAttrib.make("background", order)


def _state(*attribs: p3d.RenderAttrib) -> p3d.RenderState:
    """The game's clip planes still cut it, as a reflection's camera needs."""
    return overriding(*attribs).remove_attrib(p3d.ClipPlaneAttrib)


def _only(*attribs: p3d.RenderAttrib) -> p3d.RenderState:
    state = p3d.RenderState.make_empty()
    for attrib in attribs:
        state = state.set_attrib(attrib, OVERRIDE)
    return state


def _silhouette(style: Style, *defines: str) -> p3d.RenderAttrib:
    return _shader("horizon", *_defines(SHELL=style.shell, LAYERED=style.layered), *defines)


def _lit(shading: Shading, *defines: str) -> p3d.ShaderAttrib:
    glossy = shading.glossy and "MODEL" not in defines
    return _shader("lit", *shading.model_defines, *_defines(GLOSS=glossy), *defines)


def _shader(name: str, *defines: str) -> p3d.ShaderAttrib:
    attrib = p3d.ShaderAttrib.make(load_shader(name, *defines), OVERRIDE)
    # A host that skins on the GPU would leave a moving model in its bind pose.
    return attrib.set_flag(p3d.ShaderAttrib.F_hardware_skinning, False)


def _defines(**switches: bool) -> tuple[str, ...]:
    return tuple(name for name, on in switches.items() if on)
