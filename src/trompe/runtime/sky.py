"""A gradient sky, and one call that sets far plane, fog and sky so that they suit each other."""

import builtins
import math

from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.runtime.backdrop import (
    OVERRIDE,
    TAG,
    Color,
    Gradient,
    every_frame,
    fog_of,
    overriding,
    rgba,
    screen_triangle,
)
from trompe.runtime.shaders import load_shader

DEFAULT_FOG = (0.42, 0.5, 0.6)
PALE = 0.75
PALETTE_TAG = "trompe-sky"
OPAQUE = math.log(255)
"""Density times distance at which exponential fog leaves 1/255 of a surface."""


class Palette:
    """A sky's colours. Those left open are worked out from the fog's."""

    zenith: p3d.LVecBase3f | None = None
    skyline: p3d.LVecBase3f | None = None

    def gradient(self, state: p3d.RenderState) -> Gradient:
        scene_fog = fog_of(state)
        fog = p3d.LVector3f((scene_fog.get_color() if scene_fog else rgba(DEFAULT_FOG)).xyz)
        brightness = fog.dot((0.3, 0.6, 0.1))
        # The whole sky is lighter than the fog, or else darker: where it crossed over,
        # silhouettes would vanish.
        if brightness < PALE:
            skyline = fog + (p3d.LVector3f(1.0, 0.98, 0.94) - fog) * (0.12 + 0.9 * brightness)
        else:
            skyline = fog * 0.5 + p3d.LVector3f(0.15, 0.25, 0.45)
        bluer = p3d.LVector3f(0.6 * skyline.x, 0.8 * skyline.y, min(1.12 * skyline.z, 1))
        return Gradient(
            bluer if self.zenith is None else self.zenith,
            skyline if self.skyline is None else self.skyline,
            fog,
        )


class Sky(p3d.NodePath):
    """A gradient behind everything, against which fog-coloured silhouettes show.

    Parent it to `render`. It runs from `zenith` overhead to `skyline` at eye level, and to the
    fog's colour below. Colours that are not given follow the scene's fog.
    """

    def __init__(self, *, zenith: Color | None = None, skyline: Color | None = None) -> None:
        super().__init__(screen_triangle("sky"))
        self._palette = palette = Palette()
        self.zenith, self.skyline = zenith, skyline
        self.set_tag(TAG, "")
        self.set_python_tag(PALETTE_TAG, palette)
        self.set_state(
            overriding(
                p3d.CullBinAttrib.make("background", 0),
                p3d.DepthTestAttrib.make(p3d.RenderAttrib.M_none),
                p3d.DepthWriteAttrib.make(p3d.DepthWriteAttrib.M_off),
            )
        )
        shader = p3d.ShaderAttrib.make(load_shader("sky"))
        shader = shader.set_shader_input("trompe_up", p3d.LVector3f.up())
        shown: Gradient | None = None

        def follow_fog(sky: p3d.NodePath) -> None:
            nonlocal shown
            gradient = palette.gradient(sky.get_net_state())
            if gradient != shown:
                shown = gradient
                sky.set_attrib(shader.set_shader_inputs(**gradient._asdict()), OVERRIDE)

        follow_fog(self)
        self._task = every_frame(self.node(), follow_fog)

    @property
    def zenith(self) -> Color | None:
        return self._palette.zenith

    @zenith.setter
    def zenith(self, color: Color | None) -> None:
        self._palette.zenith = None if color is None else rgba(color).xyz

    @property
    def skyline(self) -> Color | None:
        return self._palette.skyline

    @skyline.setter
    def skyline(self, color: Color | None) -> None:
        self._palette.skyline = None if color is None else rgba(color).xyz

    def destroy(self) -> None:
        self._task.remove()
        self.remove_node()


class Atmosphere:
    """Gives a game that has none a far plane, fog that is complete just inside it, and a `Sky`.

    `scene` and `camera` default to `base.render` and `base.cam`. Fixed-function fog is wrong on
    huge triangles, so a scene with no shader gets a plain one that fogs each pixel, unless
    `shader` is false. `far` and `color` can be changed at any time.
    """

    def __init__(
        self,
        far: float,
        *,
        color: Color = DEFAULT_FOG,
        shader: bool = True,
        scene: "p3d.NodePath[p3d.PandaNode] | None" = None,
        camera: "p3d.NodePath[p3d.Camera] | None" = None,
    ) -> None:
        base = getattr(builtins, "base", None)
        if base is None and (scene is None or camera is None):
            raise TrompeError(
                "start ShowBase before making an Atmosphere, or pass scene and camera"
            )
        self._scene = base.render if scene is None else scene  # type: ignore[union-attr]
        self._lens = (base.cam if camera is None else camera).node().get_lens()  # type: ignore[union-attr]
        self._found_far, self._found_state = self._lens.get_far(), self._scene.get_state()
        self._fog = p3d.Fog("atmosphere")
        self._fog.set_color(rgba(color))
        self.far = far
        found = self._scene.get_attrib(p3d.ShaderAttrib)
        self._shaded = shader and not (
            isinstance(found, p3d.ShaderAttrib) and (found.auto_shader() or found.get_shader())
        )
        if self._shaded:
            self._scene.set_shader(load_shader("fogged"))
        self.sky = Sky()
        self.sky.reparent_to(self._scene)
        # If the game alters the Fog itself, a shader hears of it only after something unfogged.
        self._refresher = self._scene.attach_new_node(screen_triangle("fog refresher", size=0))
        self._refresher.set_fog_off()

    @property
    def far(self) -> float:
        return float(self._lens.get_far())

    @far.setter
    def far(self, far: float) -> None:
        near = self._lens.get_near()
        if not near < far < math.inf:
            raise TrompeError(f"the far plane must lie beyond the near plane, {near:g}, not {far}")
        self._lens.set_far(far)
        self._renew_fog(self._fog.get_color())

    @property
    def color(self) -> Color:
        return p3d.LVecBase4f(self._fog.get_color())

    @color.setter
    def color(self, color: Color) -> None:
        self._renew_fog(rgba(color))

    def destroy(self) -> None:
        """Put the far plane, the fog and the shader back as they were."""
        if self._refresher.is_empty():
            return
        self._refresher.remove_node()
        self.sky.destroy()
        self._lens.set_far(self._found_far)
        self._restore(p3d.FogAttrib)
        if self._shaded and self._scene.get_shader() == load_shader("fogged"):
            self._scene.clear_shader()
            if self._scene.get_attrib(p3d.ShaderAttrib) == p3d.ShaderAttrib.make():
                self._restore(p3d.ShaderAttrib)

    def _renew_fog(self, color: p3d.LVecBase4f) -> None:
        """A new one each time, since shaders are not told when the old one changes."""
        fog, far = p3d.Fog("atmosphere"), self.far
        fog.set_color(color)
        # simplepbr reads only the density; everything else goes by the mode that was set last.
        fog.set_exp_density(OPAQUE / far)
        fog.set_linear_range(0.25 * far, 0.95 * far)
        self._fog = fog
        self._scene.set_fog(fog)

    def _restore(self, kind: type[p3d.FogAttrib] | type[p3d.ShaderAttrib]) -> None:
        self._scene.clear_attrib(kind)
        if found := self._found_state.get_attrib(kind):
            self._scene.set_attrib(found, self._found_state.get_override(kind))
