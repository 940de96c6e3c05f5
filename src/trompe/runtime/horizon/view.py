"""What one camera draws: its tiles that are in sight, the moving models and the sea."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import chain, product
from typing import cast

from panda3d import core as p3d

from trompe.runtime.backdrop import Palette, fog_refresher, never_cull, set_inputs
from trompe.runtime.horizon import passes
from trompe.runtime.horizon.content import Content
from trompe.runtime.horizon.drawlist import Batch, Draw, DrawList
from trompe.runtime.horizon.frustum import Frustum
from trompe.runtime.horizon.mesh_builder import Variant
from trompe.runtime.horizon.meshes import Mesh
from trompe.runtime.horizon.pages import keep_only_unsent_texels
from trompe.runtime.horizon.sea import Sea
from trompe.runtime.horizon.selection import Viewpoint
from trompe.runtime.horizon.streaming import RADIUS, Stream
from trompe.runtime.sights import Sight

FAR_OUT = 100
"""In far planes from the scene's origin. Beyond, the engine's single-precision matrices would make
the horizon jitter by over a thirtieth of a pixel, and the shader is given the eye instead."""
FARTHEST = 1e5
"""In far planes: where the frustum ends. Farther still, its planes would lose their precision."""
SECTORS_AT_ONCE = 2
"""Index lists that a frame makes, if it picks no tiles. Each costs about eight draw calls."""


class View:
    """A frame in which nothing changes costs a few comparisons."""

    def __init__(self, content: Content, moving: p3d.PandaNode) -> None:
        self._content, self._look, self.stream = content, content.look, Stream(content)
        self.frame = -1
        """The last that it was drawn in."""
        self.eye: tuple[float, ...] = (0, 0, 0)
        self._steady, self._beacons = DrawList("tiles"), DrawList("beacons")
        self._lists = [self._steady]
        self._moving, self._moving_beacons = _group(moving), _group(moving)
        self._sea, self._refresher, self._reset = Sea(), fog_refresher(), passes.depth_reset()
        self._tiles, self.root = _group(), _group()
        axes = p3d.LMatrix4d.convert_mat(p3d.CS_zup_right, p3d.CS_default)
        self._to_horizon = p3d.LMatrix4d.translate_mat(p3d.LVector3d(*content.origin)) * axes
        self._tiles.set_transform(p3d.TransformState.make_mat(_single(self._to_horizon)))
        self._has_eye = self._flat = False
        # What each step last worked from.
        self._settings: object = None
        self._state: object = None
        self._style: object = None
        self._optics: tuple[object, ...] = ()
        self._node: object = None
        self._camera: object = None
        self._air: object = None

    def update(self, sight: Sight, frame: int, palette: Palette | None, wait: bool) -> None:
        look, stream, restyled = self._look, self.stream, False
        if (settings := (sight, look.changes, self._content.changes)) != self._settings:
            self._settings, restyled = settings, self._set_up(sight)
        if (air := self._read_air(palette)) != self._air:
            self._air = air
            set_inputs(self.root, **look.inputs(air, self._start, self._far))
        if moved := sight.camera != self._camera:
            self._aim(sight.camera)

        refill = restyled
        if stream.fades and frame != self.frame:
            refill |= stream.advance()
        missing = stream.selection and stream.selection.missing and frame != self.frame
        arrived = missing and stream.receive(sight.context)
        if restyled or arrived or not stream.covers(self.eye, self._forward, self._frustum.zoom):
            radius, frustum = RADIUS * self._far * self._units(), self._frustum
            viewpoint = Viewpoint(
                self.eye, radius, frustum.zoom, self._forward(), frustum.spread, self._flat
            )
            context = sight.context if wait else None
            refill |= stream.select(viewpoint, self._in_view.contains, context)
        elif frame != self.frame and self._steady.lacking:
            self._steady.add_sectors(SECTORS_AT_ONCE)
            moved = True
        self.frame = frame
        if refill:
            self._refill()
        if refill or moved:
            self._cull()
        if wait and self._steady.lacking:
            self._steady.add_sectors(len(self._steady.lacking))
            self._cull()

    @property
    def pending(self) -> int:
        return self.stream.pending + len(self._steady.lacking)

    def warm_up(self, sight: Sight) -> None:
        """Compile and upload what a fade, a tint or another look would, so that none stalls."""
        look, file = self._look, self._content.file
        style = look.style(sight.state, look.shaded or file.data.lit)
        layered = style._replace(layered=not style.shell, lit=False)
        styles = {layered, layered._replace(layered=False)}
        styles.add(layered._replace(lit=file.data.lit and not style.shell))
        variants = set(map(file.builder.variant_of, range(len(file.tiles))))
        fades = {False, len(file.tiles) > len(file.roots)}
        states = [passes.tile(*each) for each in product(styles, fades, variants)]
        states += [passes.beacons(each) for each in variants if not each.blended]
        if look.sea is not None:
            states += [state for each in styles for state in passes.sea(each)]
        if look.moving:
            states += map(passes.moving, styles)
        every_state = p3d.GeomNode("warm up")
        for state in (*states, self._reset.state):
            every_state.add_geom(self._reset.modify_geom(0), state)
        p3d.NodePath(every_state).prepare_scene(sight.context)
        self._content.upload_all(sight.context)

    def index_lists(self) -> list[p3d.GeomPrimitive]:
        """Those of the last frame, one for each draw call, but for moving models."""
        lists = self._lists + [self._beacons] * self._look.has_beacons
        nodes = [*(each.node for each in lists), *[self._reset] * self._look.layered]
        geoms = [*(geom for node in nodes for geom in node.get_geoms()), *self._sea.geoms()]
        return [indices for geom in geoms for indices in geom.get_primitives()]

    def _set_up(self, sight: Sight) -> bool:
        """Whether the tiles' states have changed."""
        look, lens, restyled = self._look, sight.lens, False
        self._read_air = look.air_reader(sight)
        if (state := (sight.state, look.changes)) != self._state:
            self._state, self._air, self._camera = state, None, None
            restyled = self._restyle(look.style(sight.state, look.shaded))
        rows, overlap = sight.region.get_pixel_height(), self._content.source.overlap
        optics = sight.region, lens, lens.get_last_change().seq, rows, overlap, look.radius
        if optics != self._optics:
            if not self._optics or sight.region != self._optics[0]:
                keep_only_unsent_texels()
            self._optics, self._air, self._camera = optics, None, None
            self._focus(sight)
        if sight.node != self._node:
            self._node, self._from_scene, self._camera = sight.node, p3d.LMatrix4d(), None
            self._from_scene.invert_from(self._to_horizon * _double(sight.node.get_mat()))
            self._from_scene_single = _single(self._from_scene)
            self._offset = self._from_scene.get_row3(3).length()
        return restyled

    def _restyle(self, style: passes.Style) -> bool:
        look, shading = self._look, style.shading
        if (wanted := (style, look.tinted, look.sea is None, look.moving)) == self._style:
            return False
        self._style, self._flat = wanted, not (style.layered or style.shell)
        self._tile_state = cache(partial(passes.tile, style))
        self._beacon_state = cache(passes.beacons)
        self._moving.set_state(passes.moving(style))
        self._moving_beacons.set_state(passes.beacons(None))
        self._sea.restyle(*passes.sea(style))
        # Even an empty node costs half a draw call.
        children = [self._tiles, *[self._moving] * look.moving, *[self._reset] * look.layered]
        children += [self._moving_beacons] * (look.moving and look.has_beacons)
        if shading and "PBR" in shading.model_defines:  # Or the level would keep its old fog.
            children.append(self._refresher)
        _set_children(self.root, children)
        return True

    def _focus(self, sight: Sight) -> None:
        self._far = far = sight.lens.get_far()
        self._start = self._look.start(sight.lens.get_near(), far, self._content.source.overlap)
        self._frustum = Frustum(sight)
        # Even a tile that is all but at the eye may reach the shell.
        nearest = far / 1000 if self._look.projection == "shell" else self._start
        self._beyond = self._frustum.between(nearest, FARTHEST * far)

    def _aim(self, pose: p3d.TransformState) -> None:
        self._camera, camera = pose, pose.get_mat()
        self._to_tiles = to_tiles = camera * self._from_scene_single
        self._in_view = cast(p3d.GeometricBoundingVolume, self._beyond.make_copy())
        self._in_view.xform(to_tiles)
        # Cell by cell, since unpacking a vector is slow.
        look, cell = self._look, to_tiles.get_cell
        x, y, z = cell(3, 0), cell(3, 1), cell(3, 2)
        far_out = abs(x) + abs(y) + abs(z) + self._offset > FAR_OUT * self._far
        if far_out or look.projection == "shell":
            x, y, z = (_double(camera) * self._from_scene).get_row3(3)
            guard = (self._start / 4 if look.guard is None else look.guard) * self._units()
            set_inputs(self._tiles, trompe_eye=(x, y, z, 1), trompe_guard=guard)
            self._has_eye = True
        elif self._has_eye:
            self._has_eye = False
            set_inputs(self._tiles)
        origin = self._content.origin
        self.eye = x + origin[0], y + origin[1], z + origin[2]
        if look.sea is not None:
            self._sea.place(self.eye[2] - look.sea, self._far * self._units(), self._start)

    def _units(self) -> float:
        """A unit of the camera's, in the tiles'."""
        return self._to_tiles.xform_vec(self._frustum.middle).length()

    def _forward(self) -> tuple[float, ...]:
        return tuple(self._to_tiles.xform_vec(self._frustum.middle).normalized())

    def _refill(self) -> None:
        stream, tints = self.stream, self._content.tints
        assert stream.selection
        drawn = stream.selection.drawn
        fading = set().union(*(fade.coming for fade in stream.fades))
        steady, faded = (partial(self._tile_state, each) for each in (False, True))
        for table in {mesh.table for mesh in drawn}:
            table.tint(tints)
        self._steady.fill(
            self._draws((each for each in drawn.items() if each[0] not in fading), steady)
        )
        for fade in stream.fades:
            fade.lists[0].fill(self._draws(fade.leaving.items(), faded))
            fade.lists[1].fill(self._draws(((mesh, drawn[mesh]) for mesh in fade.coming), faded))
        self._lists = [self._steady, *(each for fade in stream.fades for each in fade.lists)]
        tinted = [
            (mesh, None)
            for mesh in (drawn if self._look.has_beacons else ())
            if not mesh.variant.blended and mesh.table.tinted[mesh.names].any()
        ]
        self._beacons.fill(self._draws(tinted, self._beacon_state))
        nodes = [each.node for each in self._lists] + [self._beacons.node] * bool(tinted)
        _set_children(self._tiles, nodes + [self._sea.node] * (self._look.sea is not None))

    def _cull(self) -> None:
        for each in self._lists:
            each.cull(self._in_view)
        if self._look.has_beacons:
            frustum = self._frustum.between(self._far / 1000, self._far)
            frustum.xform(self._to_tiles)
            self._beacons.cull(frustum)

    def _draws(
        self,
        meshes: Iterable[tuple[Mesh, int | None]],
        state_of: Callable[[Variant], p3d.RenderState],
    ) -> list[Draw]:
        """Of meshes that come nearest first: by shader and batch, then the blended, reversed."""
        batches: dict[Batch, list[Draw]] = {}
        blended: list[Draw] = []
        for mesh, sector in meshes:
            # Tiles that read no page share one state, which makes their draw calls cheaper.
            paged = mesh.variant.pages and mesh.variant.is_painted(self._look.lit)
            state = state_of(mesh.variant).compose(mesh.textures if paged else mesh.table.state)
            batch = mesh.vertices, state
            draws = blended if mesh.variant.blended else batches.setdefault(batch, [])
            draws.append((batch, mesh, sector))
        opaque = sorted(batches.values(), key=lambda draws: draws[0][1].variant)
        return [*chain.from_iterable(opaque), *reversed(blended)]


def _group(*children: p3d.PandaNode) -> p3d.PandaNode:
    group = p3d.PandaNode("view")
    never_cull(group)
    _set_children(group, children)
    return group


def _set_children(node: p3d.PandaNode, children: Iterable[p3d.PandaNode]) -> None:
    children = list(children)
    if children != list(node.children):
        node.remove_all_children()
        for child in children:
            node.add_child(child)


def _double(matrix: p3d.LMatrix4f) -> p3d.LMatrix4d:
    return p3d.LMatrix4d(*(cell for row in matrix.rows for cell in row))


def _single(matrix: p3d.LMatrix4d) -> p3d.LMatrix4f:
    return p3d.LMatrix4f(*(cell for row in matrix.rows for cell in row))
