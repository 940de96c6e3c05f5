"""A gradient sky, and one call that sets far plane, fog and sky so that they suit each other."""

import builtins
import math

from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.runtime.backdrop import (
    DEFAULT_FOG,
    FOG_RANGE,
    OVERRIDE,
    PALETTE_TAG,
    TAG,
    Color,
    Gradient,
    Palette,
    every_frame,
    fog_of,
    fog_refresher,
    overriding,
    rgba,
    screen_triangle,
)
from trompe.runtime.shaders import load_shader
from trompe.runtime.skies import Skies

OPAQUE = math.log(255)
"""Density times distance at which exponential fog leaves 1/255 of a surface."""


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

        def follow_fog(sky: p3d.PandaNode) -> None:
            nonlocal shown
            gradient = palette.gradient(fog_of(p3d.NodePath.any_path(sky).get_net_state()))
            if gradient is not shown:
                shown = gradient
                sky.set_attrib(shader.set_shader_inputs(**gradient._asdict()), OVERRIDE)

        follow_fog(self.node())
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

    - `visibility` is a distance at which the fog is complete instead: thin fog, for the lit look.
    - `sky=False` adds no `Sky`, and keeps the game's own clear of the fog and the far plane. If
      that sky is not found by itself, pass its node.
    - Fixed-function fog is wrong on huge triangles, so a scene with no shader gets a plain one
      that fogs each pixel, unless `shader` is false.
    - `scene` and `camera` default to `base.render` and `base.cam`.

    `far`, `color` and `visibility` can be changed at any time.
    """

    def __init__(
        self,
        far: float,
        *,
        color: Color = DEFAULT_FOG,
        visibility: float | None = None,
        sky: "bool | p3d.NodePath" = True,
        shader: bool = True,
        scene: "p3d.NodePath[p3d.PandaNode] | None" = None,
        camera: "p3d.NodePath[p3d.Camera] | None" = None,
    ) -> None:
        base = getattr(builtins, "base", None)
        if base is None and (scene is None or camera is None):
            raise TrompeError(
                "start ShowBase before making an Atmosphere, or pass scene and camera"
            )
        if not (isinstance(sky, bool) or (isinstance(sky, p3d.NodePath) and not sky.is_empty())):
            raise TrompeError("sky is True, False, or the NodePath of the game's skybox or dome")
        self._scene = base.render if scene is None else scene  # type: ignore[union-attr]
        camera = base.cam if camera is None else camera  # type: ignore[union-attr]
        self._lens = camera.node().get_lens()
        self._found_far, self._found_state = self._lens.get_far(), self._scene.get_state()
        self._fog = p3d.Fog("atmosphere")
        self._fog.set_color(rgba(color))
        self._visibility = _checked_visibility(visibility)
        self.far = far
        found = self._scene.get_attrib(p3d.ShaderAttrib)
        self._shader: p3d.Shader | None = None
        if shader and not (
            isinstance(found, p3d.ShaderAttrib) and (found.auto_shader() or found.get_shader())
        ):
            self._set_shader()
        self.sky = Sky()
        """With a sky of the game's own, it is not in the scene."""
        self.sky._palette.contrast = visibility is None
        self._refresher = self._scene.attach_new_node(fog_refresher())
        self._skies = skies = Skies(unfogged=True, unshaded=self._shader is not None)
        self._task = None
        if sky is True:
            self.sky.reparent_to(self._scene)
        else:
            if sky is not False:
                skies.hold(sky)
            node = self._refresher.node()
            self._task = every_frame(node, lambda _: skies.watch([camera]), skies.release)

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

    @property
    def visibility(self) -> float | None:
        return self._visibility

    @visibility.setter
    def visibility(self, visibility: float | None) -> None:
        self._visibility = _checked_visibility(visibility)
        self.sky._palette.contrast = visibility is None
        self._renew_fog(self._fog.get_color())
        if self._shader_is_ours():
            self._set_shader()

    def destroy(self) -> None:
        """Put the far plane, the fog, the shader and the game's sky back as they were."""
        if self._refresher.is_empty():
            return
        if self._task:
            self._task.remove()
        self._skies.release()
        self._refresher.remove_node()
        self.sky.destroy()
        self._lens.set_far(self._found_far)
        self._restore(p3d.FogAttrib)
        if self._shader_is_ours():
            self._scene.clear_shader()
            if self._scene.get_attrib(p3d.ShaderAttrib) == p3d.ShaderAttrib.make():
                self._restore(p3d.ShaderAttrib)

    def _set_shader(self) -> None:
        """A shader is not told the fog's mode."""
        self._shader = load_shader("fogged", *(() if self._visibility is None else ["EXPONENTIAL"]))
        self._scene.set_shader(self._shader)

    def _shader_is_ours(self) -> bool:
        return self._shader is not None and self._scene.get_shader() == self._shader

    def _renew_fog(self, color: p3d.LVecBase4f) -> None:
        """A new one each time, since shaders are not told when the old one changes."""
        fog, far = p3d.Fog("atmosphere"), self.far
        fog.set_color(color)
        # simplepbr reads only the density; everything else goes by the mode that was set last.
        fog.set_exp_density(OPAQUE / (self._visibility or far))
        if self._visibility is None:
            fog.set_linear_range(FOG_RANGE[0] * far, FOG_RANGE[1] * far)
        else:
            fog.set_mode(p3d.Fog.M_exponential)
        self._fog = fog
        self._scene.set_fog(fog)

    def _restore(self, kind: type[p3d.FogAttrib] | type[p3d.ShaderAttrib]) -> None:
        self._scene.clear_attrib(kind)
        if found := self._found_state.get_attrib(kind):
            self._scene.set_attrib(found, self._found_state.get_override(kind))


def _checked_visibility(visibility: float | None) -> float | None:
    if visibility is not None and not visibility > 0:
        raise TrompeError(f"visibility is the distance at which fog is complete, not {visibility}")
    return visibility
