"""What the sky and the horizon share: colours, the scene's fog, and a place behind everything."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from panda3d import core as p3d

from trompe.errors import TrompeError

Color = Sequence[float] | p3d.LVecBase3f | p3d.LVecBase4f
OVERRIDE = 1 << 20
"""A priority that no game's or pipeline's own attribute outranks."""
TAG = "trompe-backdrop"
"""Marks a node that stands for something far away, wherever its vertices are."""
STILL_TAG = "trompe-still"
"""Marks a camera that draws only one frame, in which nothing may stand in for a tile."""
LAST_TASK = 49
"""After the game has moved its cameras, and before ShowBase draws at 50."""
DEFAULT_FOG = (0.42, 0.5, 0.6)
FOG_RANGE = (0.25, 0.95)
"""In far planes: where thick fog begins, and where it is complete."""
PALE = 0.75
"""The brightness of fog above which no sky could be clearly lighter."""
PALETTE_TAG = "trompe-sky"


class Gradient(NamedTuple):
    """The inputs of `gradient.glsl`."""

    trompe_zenith: p3d.LVecBase3f
    trompe_skyline: p3d.LVecBase3f
    trompe_nadir: p3d.LVecBase3f


class Palette:
    """A sky's colours. Those left open are worked out from the fog's."""

    zenith: p3d.LVecBase3f | None = None
    skyline: p3d.LVecBase3f | None = None
    contrast: bool = True
    """Whether the skyline stands out from the fog, as silhouettes need, or is the fog's colour."""
    _last: tuple[object, Gradient] | None = None

    def gradient(self, scene_fog: p3d.Fog | None) -> Gradient:
        """The same object until something changes, since it is asked for in every frame."""
        fog = scene_fog.get_color().get_xyz() if scene_fog else DEFAULT_FOG
        setting = fog, self.zenith, self.skyline, self.contrast
        if not self._last or self._last[0] != setting:
            self._last = setting, self._over(p3d.LVector3f(*fog))
        return self._last[1]

    def _over(self, fog: p3d.LVector3f) -> Gradient:
        brightness = fog.dot((0.3, 0.6, 0.1))
        # The whole sky is lighter than the fog, or else darker: where it crossed over,
        # silhouettes would vanish.
        if not self.contrast:
            skyline = fog
        elif brightness < PALE:
            skyline = fog + (p3d.LVector3f(1.0, 0.98, 0.94) - fog) * (0.12 + 0.9 * brightness)
        else:
            skyline = fog * 0.5 + p3d.LVector3f(0.15, 0.25, 0.45)
        bluer = p3d.LVector3f(0.6 * skyline.x, 0.8 * skyline.y, min(1.12 * skyline.z, 1))
        return Gradient(
            bluer if self.zenith is None else self.zenith,
            skyline if self.skyline is None else self.skyline,
            fog,
        )


def rgba(color: Color) -> p3d.LVecBase4f:
    try:
        parts = [float(color[index]) for index in range(len(color))]
    except (TypeError, ValueError):
        parts = []
    if len(parts) not in (3, 4) or isinstance(color, str):
        raise TrompeError(f"a colour is three or four numbers from 0 to 1, not {color!r}")
    return p3d.LVecBase4f(*[*parts, 1.0][:4])


def fog_of(state: p3d.RenderState) -> p3d.Fog | None:
    attrib = state.get_attrib(p3d.FogAttrib)
    return attrib.get_fog() if isinstance(attrib, p3d.FogAttrib) else None


def every_frame(
    node: p3d.PandaNode,
    action: Callable[[p3d.PandaNode], None],
    when_dropped: Callable[[], None] = lambda: None,
) -> p3d.PythonTask:
    """Call `action` with the node before each frame, for as long as anything else holds it."""

    def step(task: p3d.PythonTask) -> int:
        # A WeakNodePath would not do: it dies with the game's handle, though the node is on show.
        if node.get_ref_count() == 1:
            when_dropped()
            return task.DS_done
        action(node)
        return task.DS_cont

    task = p3d.PythonTask(step, f"trompe {node.name}")
    task.set_sort(LAST_TASK)
    p3d.AsyncTaskManager.get_global_ptr().add(task)
    return task


def overriding(*attribs: p3d.RenderAttrib) -> p3d.RenderState:
    """These attributes, and none of the game's that would alter a flat, two-sided fill."""
    state = p3d.RenderState.make_empty()
    for attrib in (
        p3d.CullFaceAttrib.make(p3d.CullFaceAttrib.M_cull_none),
        p3d.TransparencyAttrib.make(p3d.TransparencyAttrib.M_none),
        p3d.AlphaTestAttrib.make(p3d.RenderAttrib.M_none, 0),
        p3d.ColorBlendAttrib.make_off(),
        p3d.TextureAttrib.make_all_off(),
        p3d.LightAttrib.make_all_off(),
        p3d.ClipPlaneAttrib.make_all_off(),
        *attribs,
    ):
        state = state.set_attrib(attrib, OVERRIDE)
    return state


def set_inputs(node: p3d.PandaNode, **inputs: object) -> None:
    """Replace the node's shader inputs. No shader or input of the game's below it outranks them."""
    node.set_attrib(p3d.ShaderAttrib.make().set_shader_inputs(**inputs), OVERRIDE)


def never_cull(node: p3d.PandaNode) -> None:
    node.set_bounds(p3d.OmniBoundingVolume())
    node.set_final(True)


def screen_triangle(name: str, size: float = 1) -> p3d.GeomNode:
    """Covers the screen, for a shader that takes its vertices as clip coordinates."""
    data = p3d.GeomVertexData(name, p3d.GeomVertexFormat.get_v3(), p3d.Geom.UH_static)
    writer = p3d.GeomVertexWriter(data, "vertex")
    for corner in ((-1, -1, 0), (3, -1, 0), (-1, 3, 0)):
        writer.add_data3(p3d.LVector3f(*corner) * size)
    triangle = p3d.GeomTriangles(p3d.Geom.UH_static)
    triangle.add_vertices(0, 1, 2)
    geom = p3d.Geom(data)
    geom.add_primitive(triangle)
    node = p3d.GeomNode(name)
    node.add_geom(geom)
    node.set_into_collide_mask(p3d.BitMask32.all_off())
    never_cull(node)
    return node


def fog_refresher() -> p3d.GeomNode:
    """Draws nothing, with fog off. The shader that it inherits hears of a change to the scene's Fog
    only after it has drawn something in other fog."""
    node = screen_triangle("fog refresher", size=0)
    node.set_attrib(p3d.FogAttrib.make_off())
    node.set_attrib(p3d.CullBinAttrib.make("background", 0))
    return node
