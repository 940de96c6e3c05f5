"""Off-screen buffers that live for one frame, and leave a texture behind."""

import logging
from contextlib import ExitStack
from typing import Any

from panda3d.core import (
    ATS_none,
    FrameBufferProperties,
    GraphicsOutput,
    GraphicsPipe,
    SamplerState,
    Texture,
    WindowProperties,
)

from trompe.errors import TrompeError

_log = logging.getLogger("trompe")
_said: set[str] = set()


def largest_side(host: GraphicsOutput) -> int:
    limit = host.get_gsg().get_max_texture_dimension()
    return Texture.down_to_power_2(limit) if limit > 0 else 4096


def allowed_size(size: tuple[int, int]) -> tuple[int, int]:
    if Texture.get_textures_power_2() == ATS_none:
        return size
    return Texture.up_to_power_2(size[0]), Texture.up_to_power_2(size[1])


def color_buffer(
    host: GraphicsOutput, size: tuple[int, int], release: ExitStack
) -> tuple[GraphicsOutput, Texture]:
    """As like the host as can be had, so that a texel holds just what its pixel would have."""
    like = host.get_fb_properties()
    wanted = FrameBufferProperties()
    wanted.set_rgb_color(True)
    wanted.set_depth_bits(max(like.depth_bits, 24))
    wanted.set_float_depth(like.float_depth)
    wanted.set_stencil_bits(like.stencil_bits)
    wanted.set_rgba_bits(8, 8, 8, 8)
    choices = [("a plain buffer", FrameBufferProperties(wanted))]
    if like.float_color or like.red_bits > 8 or like.srgb_color:
        wanted.set_rgba_bits(*[max(like.red_bits, 16 if like.float_color else 8)] * 4)
        wanted.set_float_color(like.float_color)
        wanted.set_srgb_color(like.srgb_color)
        choices.append(("a buffer without multisampling", FrameBufferProperties(wanted)))
    if like.multisamples > 1:
        wanted.set_multisamples(like.multisamples)
        choices.append(("", wanted))
    for name, properties in reversed(choices):
        if buffer := _open(host, properties, size, release):
            if properties is not choices[-1][1]:
                warn_once(f"no buffer like the game's could be had: walls are painted in {name}")
            texture = _attach(buffer, GraphicsOutput.RTP_color)
            texture.set_minfilter(SamplerState.FT_linear)
            texture.set_magfilter(SamplerState.FT_linear)
            return buffer, texture
    raise TrompeError("the graphics driver gave no off-screen buffer to paint a wall in")


def depth_buffer(
    host: GraphicsOutput, size: tuple[int, int], release: ExitStack
) -> tuple[GraphicsOutput, Texture]:
    wanted = FrameBufferProperties()
    wanted.set_depth_bits(24)
    buffer = _open(host, wanted, size, release)
    if buffer is None:
        raise TrompeError("the graphics driver gave no depth buffer to paint a wall with")
    buffer.set_clear_depth_active(True)
    texture = _attach(buffer, GraphicsOutput.RTP_depth)
    texture.set_minfilter(SamplerState.FT_nearest)
    texture.set_magfilter(SamplerState.FT_nearest)
    return buffer, texture


def warn_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        _log.warning(message)


def _open(
    host: GraphicsOutput, wanted: FrameBufferProperties, size: tuple[int, int], release: ExitStack
) -> GraphicsOutput | None:
    engine = host.get_engine()
    # Just before the scene, and so after the shadow maps: of equal sorts, the newer is the later.
    buffer: GraphicsOutput | None = engine.make_output(
        host.get_pipe(),
        "trompe-wall",
        host.get_sort() - 1,
        wanted,
        WindowProperties(size=size),
        GraphicsPipe.BF_refuse_window,
        host.get_gsg(),
        host.get_host(),
    )
    if buffer is not None:
        release.callback(engine.remove_window, buffer)
        buffer.disable_clears()
    return buffer


def _attach(buffer: GraphicsOutput, plane: Any) -> Texture:
    texture = Texture("trompe-wall")
    texture.set_wrap_u(SamplerState.WM_clamp)
    texture.set_wrap_v(SamplerState.WM_clamp)
    buffer.add_render_texture(texture, GraphicsOutput.RTM_bind_or_copy, plane)
    return texture
