"""The looks that a Panda3D RenderState gives."""

from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.level.looks import AlphaMode, Material

Attrib = TypeVar("Attrib", bound=p3d.RenderAttrib)
COLOR_MODES = (
    p3d.TextureStage.M_modulate,
    p3d.TextureStage.M_replace,
    p3d.TextureStage.M_decal,
    p3d.TextureStage.M_modulate_glow,
    p3d.TextureStage.M_modulate_gloss,
)
CHANNELS_WITH_ALPHA = {2, 4}


class Materials:
    def __init__(self) -> None:
        self._materials: dict[p3d.RenderState, Material] = {}
        self._images: dict[p3d.Texture, bytes | Path | None] = {}

    def of(self, state: p3d.RenderState) -> Material:
        state = state.get_unique()
        if state not in self._materials:
            texture, culling = _texture(state)[1], _attrib(state, p3d.CullFaceAttrib)
            if texture and texture not in self._images:
                self._images[texture] = _image(texture)
            self._materials[state] = Material(
                color=_color(state),
                image=self._images[texture] if texture else None,
                alpha_mode=_alpha_mode(state),
                double_sided=bool(culling and culling.get_actual_mode() == culling.M_cull_none),
            )
        return self._materials[state]


def cutout(state: p3d.RenderState, node_name: str) -> str | None:
    """The texture's name, or else the node's, if one can see through it."""
    if _alpha_mode(state) == "opaque":
        return None
    texture = _texture(state)[1]
    # Games and engines switch transparency on for whole scenes that never use it.
    if texture and texture.get_num_components() in CHANNELS_WITH_ALPHA:
        return texture.name or node_name
    return node_name if _color(state)[3] < 1 else None


def shows_vertex_colors(state: p3d.RenderState) -> bool:
    color = _attrib(state, p3d.ColorAttrib)
    return color is None or color.get_color_type() == color.T_vertex


def uv_source(state: p3d.RenderState) -> tuple[str, NDArray[np.float64] | None]:
    """The texture's column, and its 4×4 transform for row vectors."""
    stage, matrices = _texture(state)[0], _attrib(state, p3d.TexMatrixAttrib)
    if stage is None:
        return "texcoord", None
    transform = np.array(matrices.get_mat(stage), np.float64) if matrices else None
    return stage.get_texcoord_name().get_name(), transform


def _attrib(state: p3d.RenderState, kind: type[Attrib]) -> Attrib | None:
    found = state.get_attrib(kind)
    return found if isinstance(found, kind) else None


def _texture(state: p3d.RenderState) -> tuple[p3d.TextureStage | None, p3d.Texture | None]:
    if textures := _attrib(state, p3d.TextureAttrib):
        for stage in textures.get_on_stages():
            if stage.get_mode() in COLOR_MODES:
                return stage, textures.get_on_texture(stage)
    return None, None


def _color(state: p3d.RenderState) -> tuple[float, ...]:
    color = np.ones(4)
    flat, surface = _attrib(state, p3d.ColorAttrib), _attrib(state, p3d.MaterialAttrib)
    material = surface.get_material() if surface else None
    if material and (material.has_base_color() or material.has_diffuse()):
        color = np.array(material.get_base_color())
    elif flat and flat.get_color_type() == flat.T_flat:
        color = np.array(flat.get_color())
    if scale := _attrib(state, p3d.ColorScaleAttrib):
        color = color * np.array(scale.get_scale())
    return tuple(np.clip(np.nan_to_num(color), 0, 1).tolist())


def _alpha_mode(state: p3d.RenderState) -> AlphaMode:
    test, blend = _attrib(state, p3d.AlphaTestAttrib), _attrib(state, p3d.TransparencyAttrib)
    if test and test.get_mode() not in (test.M_none, test.M_always):
        return "mask"
    if blend is None or blend.get_mode() == blend.M_none:
        return "opaque"
    return "mask" if blend.get_mode() == blend.M_binary else "blend"


def _image(texture: p3d.Texture) -> bytes | Path | None:
    path = Path(texture.get_fullpath().to_os_specific())
    common = path.suffix.lower() in (".png", ".jpg", ".jpeg") and not texture.has_alpha_filename()
    if common and path.is_file():
        return path
    # Embedded, made in code, in a multifile, or in a format that only Panda3D reads.
    picture, encoded = p3d.PNMImage(), p3d.StringStream()
    if not texture.might_have_ram_image() or texture.get_texture_type() != texture.TT_2d_texture:
        return None
    if texture.get_uncompressed_ram_image() and texture.store(picture):
        return encoded.data if picture.write(encoded, "image.png") else None
    return None
