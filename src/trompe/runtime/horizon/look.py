"""The settings of a horizon, and the render states that carry them out."""

from dataclasses import dataclass
from typing import Literal

from panda3d import core as p3d

from trompe.runtime.backdrop import OVERRIDE, Gradient, fog_of, overriding, screen_triangle
from trompe.runtime.shaders import load_shader
from trompe.runtime.sky import DEFAULT_FOG, Palette

Projection = Literal["clip", "shell"]
BIN = "trompe-horizon"
AFTER_ANY_SKY = 1 << 30
_FARTHEST = p3d.DepthOffsetAttrib.make(0, 1, 1)
_NO_FOG = p3d.LVecBase4f(*DEFAULT_FOG, 1)


@dataclass
class Look:
    projection: Projection = "clip"
    radius: float | None = None
    guard: float | None = None
    color: p3d.LVecBase4f | None = None
    haze: float = 0.0
    haze_color: p3d.LVecBase4f | None = None
    tinted: bool = False
    overlap: float = 0.01

    @property
    def layered(self) -> bool:
        """Whether silhouettes differ in colour, so that their order matters."""
        return self.haze > 0 or self.tinted

    def start(self, near: float, far: float) -> float:
        """The depth at which silhouettes begin, or the shell's radius."""
        if self.projection == "shell":
            return 0.98 * far if self.radius is None else min(self.radius, 0.999 * far)
        # Overlap the real geometry, whose last stretch is lost if its depth rounds to the farthest.
        return far * (1 - min(max(self.overlap, far / near * 2**-23), 0.5))

    def color_in(self, state: p3d.RenderState) -> p3d.LVecBase4f:
        fog = fog_of(state)
        color = self.color if self.color is not None else fog.get_color() if fog else _NO_FOG
        return p3d.LVecBase4f(color.xyz, 1)

    def sky_in(
        self, state: p3d.RenderState, palette: Palette | None, region: p3d.DisplayRegion
    ) -> Gradient:
        """What haze fades toward."""
        if palette and self.haze_color is None:
            return palette.gradient(state)
        flat = (background_of(region) if self.haze_color is None else self.haze_color).xyz
        return Gradient(flat, flat, flat)

    def state(self) -> p3d.RenderState:
        if self.layered:
            # Layers need all of the depth buffer, so they go before the scene and then wipe it.
            return overriding(
                p3d.CullBinAttrib.make("background", AFTER_ANY_SKY),
                p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_less),
                p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_on),
                p3d.DepthOffsetAttrib.make(0),
            )
        # After the opaque scene and at the farthest depth, only pixels of sky are shaded.
        return overriding(
            p3d.CullBinAttrib.make(_bin(), 0),
            p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_less_equal),
            p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_off),
            _FARTHEST if self.projection == "clip" else p3d.DepthOffsetAttrib.make(0),
        )

    def shader(self, tint_per_vertex: bool) -> p3d.Shader:
        switches = {
            "SHELL": self.projection == "shell",
            "LAYERED": self.layered,
            "TINT_PER_VERTEX": tint_per_vertex,
        }
        return load_shader("horizon", *(name for name, on in switches.items() if on))


def background_of(region: p3d.DisplayRegion) -> p3d.LVecBase4f:
    return (region if region.get_clear_color_active() else region.get_window()).get_clear_color()


def depth_reset() -> p3d.GeomNode:
    node = screen_triangle("depth reset")
    node.set_state(
        overriding(
            p3d.ShaderAttrib.make(load_shader("depth_reset")),
            p3d.CullBinAttrib.make("background", AFTER_ANY_SKY + 1),
            p3d.ColorWriteAttrib.make(p3d.ColorWriteAttrib.C_off),
            p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_always),
            p3d.RenderModeAttrib.make(p3d.RenderModeAttrib.M_filled),
            _FARTHEST,
        )
    )
    return node


def set_inputs(node: p3d.PandaNode, shader: p3d.Shader | None, **inputs: object) -> None:
    attrib = p3d.ShaderAttrib.make(shader) if shader else p3d.ShaderAttrib.make()
    node.set_attrib(attrib.set_shader_inputs(**inputs), OVERRIDE)


def _bin() -> str:
    bins = p3d.CullBinManager.get_global_ptr()
    if bins.find_bin(BIN) < 0:
        after_opaque = bins.get_bin_sort("opaque") + 1
        bins.add_bin(BIN, p3d.CullBinManager.BT_unsorted, after_opaque)
    return BIN
