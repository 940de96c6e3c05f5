"""Sets up the cameras that take one shot of what lies behind a wall, in the coming frame."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
from panda3d.core import (
    BoundingHexahedron,
    BoundingPlane,
    Camera,
    ClipPlaneAttrib,
    ColorWriteAttrib,
    CullFaceAttrib,
    DepthOffsetAttrib,
    DisplayRegion,
    Geom,
    GeomNode,
    GeomTristrips,
    GeomVertexData,
    GeomVertexFormat,
    GraphicsOutput,
    IntersectionBoundingVolume,
    LPlane,
    LVector3,
    MatrixLens,
    NodePath,
    OmniBoundingVolume,
    PlaneNode,
    RenderState,
    Shader,
    ShaderAttrib,
    Texture,
)

from trompe.optics import framing
from trompe.optics.framing import Array, Shot
from trompe.runtime.backdrop import fog_of
from trompe.runtime.wall import buffers, hiding, scenery
from trompe.runtime.wall.darkroom import Frame
from trompe.runtime.wall.shape import Box, bare_copy
from trompe.runtime.wall.space import Node, to_matrix
from trompe.runtime.wall.view import Eye, eyes_of, scene_of

_DEPTH_ONLY = RenderState.make(
    ColorWriteAttrib.make(ColorWriteAttrib.C_off),
    CullFaceAttrib.make(CullFaceAttrib.M_cull_none),
)
_COLORLESS = RenderState.make(ColorWriteAttrib.make(ColorWriteAttrib.C_off), hiding.PRIORITY)


@dataclass(frozen=True)
class Picture:
    color: Texture
    depth: Texture | None
    """Of the wall alone, unless it is flat and so hides none of itself."""
    size: tuple[int, int]
    projector: Array
    """(4, 4): from the space of the player's camera, as it was, to the picture's clip space."""
    spot: Array
    """(4,): the eye, in the same space."""
    side: int


class Snapshot:
    """One painting of one wall. Everything is measured in the space of the player's camera."""

    def __init__(
        self, player: Node, pieces: list[Node], box: Box, absent: list[Node], frame: Frame
    ) -> None:
        self._player, self._pieces, self._box, self._frame = player, pieces, box, frame
        self._scene = scene_of(player)
        self._backdrops = scenery.backdrops(player, self._scene)
        self._absent = pieces + absent

    def take(self, aimed: bool) -> list[Picture]:
        up = np.array(self._player.get_relative_vector(self._scene, LVector3.up()))
        return [
            self._shoot(eye, shot)
            for eye in eyes_of(self._player)
            for shot in framing.frame_wall(
                self._box.corners,
                eye.projection,
                eye.screen,
                up=up,
                aimed=aimed,
                largest=buffers.largest_side(eye.output),
            )
        ]

    def _shoot(self, eye: Eye, shot: Shot) -> Picture:
        buffer, color = buffers.color_buffer(eye.output, shot.size, self._frame.release)
        self._frame.undo.callback(buffer.set_active, False)
        buffer.set_clear_color(eye.background)
        buffer.set_clear_color_active(True)
        buffer.set_clear_depth_active(True)
        buffer.set_clear_stencil_active(True)
        if self._backdrops:
            camera = self._camera(buffer, eye, shot, sort=0)
            hiding.show_only(camera, self._backdrops, self._scene, self._frame.undo)
            self._region(buffer, sort=1).set_clear_depth_active(True)
        self._draw_scene(buffer, eye, shot)
        projector = framing.fit_depth(shot.turn @ shot.projection, self._box.corners)
        depth = None if self._box.is_flat else self._draw_depth(eye, shot, projector)
        spot = framing.eye_of(eye.projection)
        return Picture(color, depth, shot.size, projector, spot, eye.side)

    def _draw_scene(self, buffer: GraphicsOutput, eye: Eye, shot: Shot) -> None:
        camera = self._camera(buffer, eye, shot, sort=3)
        # A sky that writes depth still hides what is beyond it.
        hiding.restyle(camera, self._backdrops, "trompe-drawn", _COLORLESS, self._frame.undo)
        # A horizon would not heed that, but keeps out of a lens that has no far plane.
        camera.get_lens().set_far(math.inf)
        hiding.leave_out(camera, self._absent, self._frame.undo)
        pixel = framing.pixel_angle(eye.projection, eye.screen)
        spot = framing.eye_of(eye.projection)
        plane = framing.front_plane(self._box.corners, self._box.axes, spot, pixel)
        if plane is None:
            return
        turned = np.linalg.solve(shot.turn, plane)
        behind = IntersectionBoundingVolume()
        behind.add_component(cast(BoundingHexahedron, camera.get_lens().make_bounds()))
        behind.add_component(BoundingPlane(LPlane(*-turned)))
        camera.set_cull_bounds(behind)
        if self._shaders_read_depth(eye):
            # Generated shaders discard by this plane. The driver must not know of it: with a
            # shader that says nothing of clipping, Mesa clips in the wrong space.
            cutter = PlaneNode("wall", LPlane(*turned))
            cutter.set_clip_effect(0)
            clip = ClipPlaneAttrib.make().add_on_plane(
                NodePath.any_path(camera).attach_new_node(cutter)
            )
            camera.set_initial_state(camera.get_initial_state().compose(RenderState.make(clip)))
        else:
            oblique, far_corners = framing.clip_obliquely(shot.projection, turned)
            cast(MatrixLens, camera.get_lens()).set_user_mat(to_matrix(oblique))
            self._draw_privately(buffer, [_curtain(far_corners)], np.eye(4))

    def _shaders_read_depth(self, eye: Eye) -> bool:
        """Tilting the near plane cuts under any shader, but spoils fog that goes by depth."""
        generated = eye.output.get_gsg().get_shader_generator() is not None
        for node in (self._scene, self._pieces[0]):
            state = self._player.node().get_initial_state().compose(node.get_net_state())
            attrib = state.get_attrib(ShaderAttrib)
            if isinstance(attrib, ShaderAttrib) and (shader := attrib.get_shader()):
                if "gl_FragCoord.z" in shader.get_text(Shader.ST_fragment):
                    return True
            elif generated and fog_of(state):
                return True
        return False

    def _draw_depth(self, eye: Eye, shot: Shot, projector: Array) -> Texture:
        buffer, depth = buffers.depth_buffer(eye.output, shot.size, self._frame.release)
        self._frame.undo.callback(buffer.set_active, False)
        copies = []
        for piece in self._pieces:
            if not piece.is_hidden():
                copies.append(copy := bare_copy(piece))
                copy.set_transform(piece.get_transform(self._player))
                copy.set_attrib(DepthOffsetAttrib.make(-2))
        self._draw_privately(buffer, copies, projector)
        return depth

    def _draw_privately(self, buffer: GraphicsOutput, nodes: list[GeomNode], lens: Array) -> None:
        """Depth only, and in a scene of their own, which no other camera sees."""
        root = NodePath("private")
        root.set_state(_DEPTH_ONLY)
        root.node().set_bounds(OmniBoundingVolume())
        root.node().set_final(True)
        for node in nodes:
            root.attach_new_node(node)
        self._region(buffer, sort=2).set_camera(root.attach_new_node(Camera("eye", _lens(lens))))

    def _camera(self, buffer: GraphicsOutput, eye: Eye, shot: Shot, sort: int) -> Camera:
        camera: Camera = self._player.node().make_copy()
        lens = _lens(shot.projection)
        lens.set_near_far(eye.lens.get_near(), eye.lens.get_far())
        camera.set_lens(lens)
        camera.set_active(True)
        path = self._player.attach_new_node(camera)
        path.set_mat(to_matrix(np.linalg.inv(shot.turn)))
        self._frame.release.callback(path.remove_node)
        region = self._region(buffer, sort)
        region.set_camera(path)
        region.set_tex_view_offset(eye.region.get_tex_view_offset())
        return camera

    def _region(self, buffer: GraphicsOutput, sort: int) -> DisplayRegion:
        region = buffer.make_mono_display_region()
        region.set_sort(sort)
        return region


def _lens(projection: Array) -> MatrixLens:
    lens = MatrixLens()
    lens.set_user_mat(to_matrix(projection))
    return lens


def _curtain(corners: Array) -> GeomNode:
    data = GeomVertexData("curtain", GeomVertexFormat.get_v3(), Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(np.ascontiguousarray(corners, np.float32))
    strip = GeomTristrips(Geom.UH_static)
    strip.add_next_vertices(4)
    strip.close_primitive()
    geom = Geom(data)
    geom.add_primitive(strip)
    node = GeomNode("curtain")
    node.add_geom(geom)
    return node
