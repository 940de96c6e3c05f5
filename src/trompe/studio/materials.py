"""How scenery is coloured: its shader, its light and its textures."""

from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from panda3d import core as p3d

from trompe.level import Material, Opacity, Texture
from trompe.level.textures import decode
from trompe.runtime.shaders import PREAMBLES

WRAPS: dict[str, Any] = {
    "repeat": p3d.SamplerState.WM_repeat,
    "clamp": p3d.SamplerState.WM_clamp,
    "mirror": p3d.SamplerState.WM_mirror,
}
Triple = tuple[float, float, float]


class Lighting(NamedTuple):
    """A sun, and soft light that runs from `ground` on undersides to `sky` on roofs."""

    toward_sun: Triple = (-0.5, -0.35, 0.65)
    sun: Triple = (0.62, 0.56, 0.46)
    sky: Triple = (0.52, 0.57, 0.66)
    ground: Triple = (0.34, 0.33, 0.34)

    def shine_on(self, scenery: "p3d.NodePath[p3d.PandaNode]") -> None:
        scenery.set_shader_inputs(
            toward_sun=p3d.LVector3f(*self.toward_sun).normalized(),
            sun_light=self.sun,
            sky_light=self.sky,
            ground_light=self.ground,
        )


class SceneLights(NamedTuple):
    """Matt, in linear light, under a `Daylight`. It needs an sRGB window."""

    exact: bool = False
    """For measuring: a base colour that may be an atlas has no mipmaps, which bleed across it."""


Shading = Lighting | SceneLights | None
"""`None` is black, and as cheap as can be."""


class BatchKey(NamedTuple):
    """What is left of a material once its colour is in the vertices. Equal ones share a batch."""

    image: Texture | None
    cutoff: float
    blended: bool
    image_alpha: bool
    """Whether the image's alpha counts. In glass that is clear by transmission it does not."""
    two_sided: bool
    emission: tuple[float, ...] = (0.0, 0.0, 0.0)
    emission_image: Texture | None = None
    unlit: bool = False

    @property
    def solid(self) -> bool:
        return not (self.cutoff or self.blended)


def key_of(material: Material, opacity: Opacity, columns: set[str], shading: Shading) -> BatchKey:
    """`columns` are those that the mesh has.

    Black scenery is split by textures that it does not show, so that it has a game's draw calls.
    """
    key = BatchKey(
        material.image if "texcoord" in columns else None,
        opacity.cutoff,
        opacity.kind == "blended",
        opacity.kind != "opaque" and material.alpha_mode != "opaque",
        material.double_sided,
    )
    if isinstance(shading, Lighting):
        return key
    glow = material.emission_image if "emission_uv" in columns else None
    return key._replace(emission=material.emission, emission_image=glow, unlit=material.unlit)


def state_of(key: BatchKey, shading: Shading, tiled: bool) -> p3d.RenderState:
    node = p3d.NodePath("material")
    if key.two_sided:
        node.set_two_sided(True)
    linear = isinstance(shading, SceneLights)
    # Mipmaps thin a cut-out with distance, so that it would not cover what it should.
    mipmaps = not key.cutoff and (tiled or shading != SceneLights(exact=True))
    image = _texture(key.image, linear, mipmaps) if shading or key.image_alpha else None
    glow = _texture(key.emission_image, linear, mipmaps=True) if linear else None
    switches = {
        "COLORED": shading or not key.solid,
        "HEMISPHERE": isinstance(shading, Lighting),
        "SCENE_LIGHTS": linear,
        "UNLIT": linear and key.unlit,
        "CUT_OUT": key.cutoff,
        "BLENDED": key.blended,
        "TEXTURED": image,
        "TEXTURE_ALPHA": key.image_alpha,
        "EMISSION_MAP": glow,
    }
    node.set_shader(studio_shader("scenery", *(name for name, on in switches.items() if on)))
    if switches["COLORED"]:
        node.set_shader_inputs(alpha_cutoff=key.cutoff, emission=key.emission)
        node.set_attrib(p3d.ColorAttrib.make_vertex())
    if image:
        node.set_texture(image)
    if glow:
        node.set_shader_input("emission_map", glow)
    if key.blended:
        node.set_transparency(p3d.TransparencyAttrib.M_alpha)
        node.set_depth_write(False)
    return node.get_state()


@cache
def studio_shader(name: str, *defines: str) -> p3d.Shader:
    switches = "".join(f"#define {define}\n" for define in defines)
    vertex, fragment = (
        f"#version 120\n{PREAMBLES['120'][stage]}{switches}"
        + resources.files("trompe.studio").joinpath(f"shaders/{name}.{stage}").read_text("utf-8")
        for stage in ("vert", "frag")
    )
    return p3d.Shader.make(p3d.Shader.SL_GLSL, vertex, fragment)


def _texture(source: Texture | None, linear: bool, mipmaps: bool) -> p3d.Texture | None:
    """`None` for an image that cannot be decoded: the surface then shows its plain colour."""
    pixels = decode(source)
    if source is None or pixels is None:
        return None
    height, width, _ = pixels.shape
    texture, layout = p3d.Texture(), p3d.Texture.F_srgb_alpha if linear else p3d.Texture.F_rgba8
    texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, layout)
    texture.set_ram_image(pixels[::-1, :, [2, 1, 0, 3]].tobytes())
    texture.wrap_u, texture.wrap_v = (WRAPS[mode] for mode in source.wrap)
    filters = p3d.SamplerState
    texture.set_minfilter(filters.FT_linear_mipmap_linear if mipmaps else filters.FT_nearest)
    return texture
