"""A tile's textures. Their texels are kept in memory only while a GL context lacks them."""

from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.horizon_file.atlas import Atlas
from trompe.horizon_file.data import LAST_MIP, Page
from trompe.runtime.backdrop import OVERRIDE

_STAGES = [
    p3d.TextureStage(name)
    for name in ("names", "shared color", "own color", "shared emission", "own emission")
]
"""In this order they are `p3d_Texture0` to `p3d_Texture4`. Unlike shader inputs, they can differ
between tiles without the engine sending every uniform again."""
for _sort, _stage in enumerate(_STAGES):
    _stage.sort = _sort


def textures_state(*textures: p3d.Texture) -> p3d.RenderState:
    attrib: Any = p3d.TextureAttrib.make_all_off()
    for stage, texture in zip(_STAGES, textures, strict=False):
        attrib = attrib.add_on_stage(stage, texture)
    return p3d.RenderState.make(attrib, OVERRIDE)


def texture_of(texels: NDArray[np.uint8], srgb: bool = False, last_mip: int = 0) -> p3d.Texture:
    """From (height, width, 4) RGBA. The engine takes that for BGRA, so shaders read `.bgra`."""
    texture, sampler = p3d.Texture("horizon"), p3d.SamplerState()
    layout = p3d.Texture.F_srgb_alpha if srgb else p3d.Texture.F_rgba8
    texture.setup_2d_texture(texels.shape[1], texels.shape[0], texture.T_unsigned_byte, layout)
    texture.set_auto_texture_scale(p3d.ATS_none)
    texture.set_compression(p3d.Texture.CM_off)
    sampler.wrap_u = sampler.wrap_v = sampler.WM_clamp
    sampler.minfilter = sampler.FT_linear_mipmap_linear if last_mip else sampler.FT_linear
    sampler.magfilter, sampler.max_lod = sampler.FT_linear, last_mip
    texture.default_sampler = sampler
    texture.set_ram_image(texels)
    return texture


BLACK, WHITE = (texture_of(np.full((1, 1, 4), each, np.uint8)) for each in (0, 255))


class PageTextures:
    def __init__(self, color: p3d.Texture = BLACK, emission: p3d.Texture = BLACK) -> None:
        self.color, self.emission = color, emission
        self.own = [each for each in (color, emission) if each not in (BLACK, WHITE)]
        self.buffers = [(each, each.get_ram_image_size()) for each in self.own]


_pages: WeakValueDictionary[tuple[Page | Atlas, bool], PageTextures] = WeakValueDictionary()
"""Each lives as long as a mesh that uses it, whichever `HorizonData` that came from."""


class Inflated:
    def __init__(self, page: Page | Atlas) -> None:
        self.images = page.images()


_inflated: WeakValueDictionary[Page | Atlas, Inflated] = WeakValueDictionary()


def inflate(page: Page | Atlas, linear: bool) -> PageTextures | Inflated:
    """On any thread. While the result is kept, `textures_of` has little left to do."""
    found = _pages.get((page, linear)) or _inflated.get(page)
    return found or _inflated.setdefault(page, Inflated(page))


def textures_of(page: Page | Atlas, linear: bool) -> PageTextures:
    if isinstance(found := inflate(page, linear), PageTextures):
        return found
    made = PageTextures(*(texture_of(each, linear, LAST_MIP) for each in found.images))
    return _pages.setdefault((page, linear), made)


def keep_only_unsent_texels() -> None:
    """The engine would keep a copy of each page. For a later window they are inflated anew."""
    contexts = (each.get_gsg() for each in p3d.GraphicsEngine.get_global_ptr().get_windows())
    queues = {each.get_prepared_objects() for each in contexts if each}
    for (page, _), textures in _pages.copy().items():
        own = textures.own
        if not any(each.was_image_modified(queue) for each in own for queue in queues):
            for texture in own:
                texture.clear_ram_image()
        elif not all(each.has_ram_image() for each in own):
            for texture, image in zip(own, page.images(), strict=True):
                texture.set_ram_image(image)
