"""What one camera draws: the clusters of its batch that are in sight, in one draw call."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.runtime.backdrop import never_cull
from trompe.runtime.horizon.batch import Batch, rows_of
from trompe.runtime.horizon.following import Follower, Made
from trompe.runtime.horizon.look import Look, depth_reset, set_inputs
from trompe.runtime.horizon.model import Model
from trompe.runtime.sky import Palette
from trompe.silhouettes.choice import zoom_of

NO_TINT = p3d.LVecBase4f(0)
_SIDES_AND_DEPTH = np.array(
    [[1, 0, 0, 1], [-1, 0, 0, 1], [0, 1, 0, 1], [0, -1, 0, 1], [0, 0, 0, 1]]
)
_UNUSED = p3d.GeomTriangles(p3d.Geom.UH_static).modify_vertices()
"""`set_minmax` asks for the ranges of strips, of which there are none."""


class Sight(NamedTuple):
    """How one camera sees the horizon in this frame."""

    camera: p3d.TransformState
    horizon: p3d.TransformState
    state: p3d.RenderState
    lens: p3d.Lens
    region: p3d.DisplayRegion


class View:
    def __init__(
        self, supply: Follower | Model, origin: tuple[float, ...], look: Look, moving: p3d.PandaNode
    ) -> None:
        self.supply, self._look = supply, look
        self.root = p3d.PandaNode("view")
        self.root.set_state(look.state())
        never_cull(self.root)
        self._node = p3d.GeomNode("silhouettes")
        self._node.set_into_collide_mask(p3d.BitMask32.all_off())
        never_cull(self._node)
        axes = p3d.LMatrix4f.convert_mat(p3d.CS_zup_right, p3d.CS_default)
        self._node.set_transform(p3d.TransformState.make_mat(axes))
        self._to_horizon = _array(axes)
        self._to_horizon[3, :3] = origin @ self._to_horizon[:3, :3]
        self.root.add_child(self._node)
        self.root.add_child(moving)
        if look.layered:
            self.root.add_child(depth_reset())
        # Fresh memory costs more than filling it. Two, since the engine still holds last frame's.
        self._primitives = [_indexed_triangles(), _indexed_triangles()]
        self._batch: Batch | None = None
        self._shown = np.zeros(0, np.bool_)
        self._pose: object = None
        self._inputs: dict[str, object] = {}

    def update(self, sight: Sight, palette: Palette | None, others: Iterable[Made]) -> None:
        lens, look = sight.lens, self._look
        far = lens.get_far()
        start = look.start(lens.get_near(), far)
        projection = p3d.LMatrix4f(lens.get_projection_mat())
        pose = (sight.camera, sight.horizon, projection, lens.get_last_change().seq, start)
        if pose != self._pose or (isinstance(self.supply, Follower) and not self.supply.settled):
            self._pose = pose
            self._aim(sight, start, others)

        inputs: dict[str, object] = {"trompe_start": start}
        inputs["trompe_color"] = look.color_in(sight.state)
        if look.layered:
            inputs |= look.sky_in(sight.state, palette, sight.region)._asdict()
            inputs |= {"trompe_far": far, "trompe_haze": look.haze, "trompe_up": _up(sight.camera)}
        if inputs != self._inputs:
            self._inputs = inputs
            shader = look.shader(tint_per_vertex=False)
            set_inputs(self.root, shader, trompe_eye=NO_TINT, trompe_tint=NO_TINT, **inputs)

    def _aim(self, sight: Sight, start: float, others: Iterable[Made]) -> None:
        # In double precision: both transforms may be hundreds of kilometres long.
        to_scene = self._to_horizon @ _array(sight.horizon.get_mat())
        to_camera = to_scene @ np.linalg.inv(_array(sight.camera.get_mat()))
        from_camera = np.linalg.inv(to_camera)
        eye = from_camera[3, :3]
        units = math.sqrt(np.square(from_camera[:3, :3]).sum(axis=1).min())
        stereo = sight.region.get_stereo_channel() != p3d.Lens.SC_mono
        project = sight.lens.get_projection_mat
        eyes = [project(p3d.Lens.SC_left), project(p3d.Lens.SC_right)] if stereo else [project()]
        projections = [_array(matrix) for matrix in eyes]

        if isinstance(self.supply, Follower):
            zoom = _zoom(projections[0], sight.region)
            batch = self.supply.follow(eye, zoom, others)
        else:
            batch = self.supply.batch
        shell = self._look.projection == "shell"
        shown = np.zeros(batch.extents.shape[1], np.bool_)
        for projection in projections:
            shown |= _in_sight(batch.extents, to_camera @ projection, 0 if shell else start)
        if shell:
            guard = start / 4 if self._look.guard is None else self._look.guard
            shown &= _distances(batch.piece_extents, eye) > guard * units
        self._show(batch, shown)
        shader = self._look.shader(tint_per_vertex=batch.vertices.get_num_arrays() > 1)
        set_inputs(self._node, shader, trompe_eye=p3d.LVecBase4f(eye[0], eye[1], eye[2], 1))

    def _show(self, batch: Batch, shown: NDArray[np.bool_]) -> None:
        if batch is self._batch and np.array_equal(shown, self._shown):
            return
        self._batch, self._shown = batch, shown
        self._node.remove_all_geoms()
        edges = batch.starts[np.flatnonzero(np.diff(shown, prepend=False, append=False))]
        runs = [batch.triangles[first:last] for first, last in edges.reshape(-1, 2).tolist()]
        if not runs:
            return
        self._primitives.reverse()
        primitive = self._primitives[0]
        indices = primitive.modify_vertices()
        indices.set_num_rows(3 * int(edges[1::2].sum() - edges[::2].sum()))
        np.concatenate(runs, out=rows_of(indices, np.uint32, 3))
        # Told the range and the bounds, the engine does not read every index to find them.
        primitive.set_minmax(0, batch.vertices.get_num_rows() - 1, _UNUSED, _UNUSED)
        geom = p3d.Geom(batch.vertices)
        geom.add_primitive(primitive)
        geom.set_bounds(p3d.OmniBoundingVolume())
        self._node.add_geom(geom)


def _indexed_triangles() -> p3d.GeomTriangles:
    primitive = p3d.GeomTriangles(p3d.Geom.UH_dynamic)
    primitive.set_index_type(p3d.Geom.NT_uint32)
    return primitive


def _array(matrix: p3d.LMatrix4f) -> NDArray[np.float64]:
    """Like the engine's, it acts on row vectors."""
    return np.array([tuple(matrix.get_row(row)) for row in range(4)])


def _in_sight(
    extents: NDArray[np.float32], to_clip: NDArray[np.float64], start: float
) -> NDArray[np.bool_]:
    """The boxes that reach into the frustum's four sides, and deeper than `start`."""
    planes = (_SIDES_AND_DEPTH @ to_clip.T).astype(np.float32)
    planes[4, 3] -= start
    deepest = np.hstack([planes[:, :3], np.abs(planes[:, :3])]) @ extents
    inside: NDArray[np.bool_] = (deepest >= -planes[:, 3:]).all(axis=0)
    return inside


def _distances(extents: NDArray[np.float32], eye: NDArray[np.float64]) -> NDArray[np.float64]:
    gaps = np.maximum(np.abs(extents[:3] - eye[:, None]) - extents[3:], 0)
    distances: NDArray[np.float64] = np.linalg.norm(gaps, axis=0)
    return distances


def _zoom(projection: NDArray[np.float64], region: p3d.DisplayRegion) -> float:
    """By the size of its pixels, so that a cropped picture gets the same detail as the whole."""
    rise, forward = projection[:3, 1], projection[:3, 3]
    focal_length = math.sqrt(max(float(rise @ rise - (rise @ forward) ** 2), 1e-12))
    share = region.get_pixel_height() / max(region.get_window().get_host().get_y_size(), 1)
    return zoom_of(2 * math.atan2(1, focal_length * share))


def _up(camera: p3d.TransformState) -> p3d.LVecBase3f:
    """The scene's up, in the frame that shaders see from."""
    up = camera.get_inverse().get_mat().xform_vec(p3d.LVector3f.up()).normalized()
    return p3d.LMatrix4f.convert_mat(p3d.CS_default, p3d.CS_yup_right).xform_vec(up)
