"""What a horizon holds: its trees of tiles, and the meshes that have been built for them."""

import logging
import math
import weakref
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from threading import Lock

from panda3d import core as p3d

from trompe.horizon_file.data import HorizonData
from trompe.runtime.horizon.buffers import BufferPool, upload
from trompe.runtime.horizon.look import Look
from trompe.runtime.horizon.mesh_builder import MeshBuilder
from trompe.runtime.horizon.meshes import Mesh
from trompe.runtime.horizon.names import Tints
from trompe.runtime.horizon.pages import PageTextures
from trompe.runtime.horizon.preloading import preloaded
from trompe.runtime.horizon.selection import Selection, Viewpoint, select
from trompe.runtime.horizon.tiles import Box, MeshSlot, Tile, TileSet, drawable

SPARE_BYTES = 16 << 20
"""Of meshes that no camera needs now: enough to walk a few tiles back without building again."""
SPARE_PAGE_BYTES = 20 << 20
"""Of the pages of meshes that were dropped. They are dearer to make again than vertices, and take
half the memory for their size, since the engine keeps no copy."""
GROWTH = 1.25
"""How much a tile of parts may grow by edits, and still fit the buffers that it had."""
log = logging.getLogger("trompe")


class Content:
    """`open`, `deferred` and `prepare` are for any thread, and the rest for the game's."""

    FILE = object()
    """The key of the trees that it starts with."""

    def __init__(self, source: HorizonData, look: Look, builder: type[MeshBuilder]) -> None:
        self.source, self.look, self.baked = source, look, builder is MeshBuilder
        self.origin = source.origin
        """Of every mesh."""
        self.roots: list[Tile] = []
        self.tints: Tints = {}
        self.changes = self.replacements = self.tiles_built = 0
        """Counts: of all that alters the picture, of `put`, and of meshes."""
        self.eye: tuple[float, ...] | None = None
        """The player's, as the tiles' boxes are."""
        self.context: p3d.GraphicsStateGuardian | None = None
        """The player's."""
        self.selections: dict[Hashable, Selection] = {}
        """Each camera's latest."""
        self._trees: dict[Hashable, tuple[Tile, ...]] = {}
        self._built: weakref.WeakSet[MeshSlot] = weakref.WeakSet()
        self._prepared = weakref.WeakValueDictionary[int, set[MeshSlot]]()
        self._built_lock = Lock()
        self._trims = 0
        self._spare_pages: dict[PageTextures, int] = {}
        """The oldest first, with their bytes."""
        self._thread = ThreadPoolExecutor(1, "trompe-tiles")  # It ends once this is dropped.
        self._building: Future[None] | None = None
        self._pool = BufferPool()
        self._builder_of = partial(_builder_of, builder, self.origin, look, self._pool)
        self.file = self.open(source)
        for tile, mesh in zip(self.file.tiles, preloaded(self.file.builder), strict=False):
            tile.slot.preloaded = True
            self._fill(tile.slot, mesh)
        self.send(self.prepare(self.file.roots), math.inf)
        self.put(self.FILE, self.file.roots)

    def open(self, data: HorizonData) -> TileSet:
        builder, content = self._builder_of(data), weakref.proxy(self)
        builder.table.tint(self.tints)
        return TileSet(builder, lambda: content.changed())

    def deferred(
        self, box: Box, start: float, children: Iterable[Tile], make: Callable[[], HorizonData]
    ) -> Tile:
        """A tile whose data is made only when it is built, on any thread. It is `make`'s first."""
        builder_of = self._builder_of

        def build() -> Mesh:
            data = make()
            return Mesh.assembled(builder_of(data), 0, GROWTH) if len(data.tile_box) else Mesh()

        low, high = (tuple(map(float, corner)) for corner in box)
        return Tile(MeshSlot(build), (low, high), start, children)

    def prepare(self, roots: Iterable[Tile]) -> set[MeshSlot]:
        """Build tiles that cover these trees: those that the cameras want, or else the roots.

        None is trimmed while the result is kept.
        """
        roots, views = drawable(roots), [each.viewpoint for each in self.selections.copy().values()]
        slots = {slot for view in views for slot in select(roots, view, set()).needed}
        slots = slots or {root.slot for root in roots}
        with self._built_lock:
            self._prepared[id(slots)] = slots
        for slot in slots:
            self._build(slot)
        return slots

    def send(self, prepared: set[MeshSlot], budget: float) -> bool:
        """Upload about so many bytes of them. Whether none is left, so that they can be `put`."""
        meshes = [mesh for mesh in map(self._build, prepared) if not mesh.ready]
        for mesh in sorted(meshes, key=lambda each: not each.unsent):
            budget = mesh.send(self.context, budget)
        if all(mesh.ready for mesh in meshes):
            prepared.clear()  # It has kept them from being trimmed.
        return not prepared

    def put(self, key: Hashable, roots: Iterable[Tile]) -> None:
        """Add or replace the trees of this key, once prepared. With no roots, remove them."""
        self._trees[key] = drawable(roots)
        if not self._trees[key]:
            del self._trees[key]
        self.roots = [root for roots in self._trees.values() for root in roots]
        self.replacements += 1
        self.changed()

    def tint(self, pattern: str, shade: tuple[int, ...]) -> None:
        earlier = {each: old for each, old in self.tints.items() if each != pattern}
        self.tints = earlier | {pattern: shade}
        self.file.table.tint(self.tints)
        self.changed()

    def changed(self) -> None:
        self.changes += 1

    @property
    def tinted(self) -> bool:
        """Whether a tint may show."""
        if self._trees.keys() == {self.FILE}:
            return self.file.table.tints
        return any(shade[3] for shade in self.tints.values())

    @property
    def memory(self) -> int:
        """The bytes of all meshes and pages."""
        meshes = [mesh for _, mesh in self._meshes() if mesh.indices]
        shared = {buffer for mesh in meshes for buffer in mesh.shared_buffers}
        spare = self._spare_pages.keys() - {mesh.own_page for mesh in meshes}
        sizes = [*(mesh.bytes for mesh in meshes), *(size for _, size in shared)]
        return sum(sizes) + sum(map(self._spare_pages.__getitem__, spare)) + self._pool.bytes

    def upload_all(self, context: p3d.GraphicsStateGuardian) -> None:
        """What was built before there was a context."""
        buffers = {
            each for _, mesh in self._meshes() for each in mesh.buffers + mesh.shared_buffers
        }
        upload(list(buffers), context, math.inf)

    def build_for(self, viewpoint: Viewpoint, context: p3d.GraphicsStateGuardian) -> None:
        """What is missing, on the calling thread."""
        for slot in select(self.roots, viewpoint, set()).missing:
            self._build(slot).send(context, math.inf)

    def build_soon(self) -> None:
        """What the cameras are missing, on the thread."""
        if (not self._building or self._building.done()) and self._next_job():
            self._building = self._thread.submit(self._build_missing)

    def trim(self) -> None:
        """Drop the meshes that have gone unneeded the longest, down to `SPARE_BYTES`."""
        self._trims += 1
        needed = (selection.needed for selection in self.selections.values())
        with self._built_lock:
            prepared = list(self._prepared.values())
        for slot in chain((root.slot for root in self.roots), *needed, *prepared):
            slot.last_used = self._trims
        spare = [each for each in self._meshes() if each[0].is_spare(self._trims)]
        room = SPARE_BYTES
        for slot, mesh in sorted(spare, key=lambda each: -each[0].last_used):
            room -= mesh.bytes
            if room < 0:
                slot.mesh = None
                with self._built_lock:
                    self._built.discard(slot)
                if mesh.indices:
                    self._keep(mesh.own_page)

    def release(self) -> None:
        self._trees, self.roots, self.selections = {}, [], {}
        self._thread.shutdown()
        for slot, _ in self._meshes():
            slot.mesh = None
        self._pool.clear()
        self._spare_pages, self.context = {}, None

    def _keep(self, page: PageTextures) -> None:
        pages = self._spare_pages
        pages.pop(page, None)
        if page.buffers:
            pages[page] = sum(size for _, size in page.buffers)
        while sum(pages.values()) > SPARE_PAGE_BYTES:
            del pages[next(iter(pages))]

    def _meshes(self) -> list[tuple[MeshSlot, Mesh]]:
        with self._built_lock:
            return [(slot, mesh) for slot in self._built if (mesh := slot.mesh)]

    def _next_job(self) -> MeshSlot | None:
        """Of the latest selections, so that nothing is built for a place that the eye has left."""
        for selection in self.selections.copy().values():
            for slot in selection.missing:
                if not slot.mesh:
                    return slot
        return None

    def _build_missing(self) -> None:
        while job := self._next_job():
            self._build(job)

    def _build(self, slot: MeshSlot) -> Mesh:
        if not (mesh := slot.mesh):
            slot.last_used = self._trims
            try:
                mesh = slot.build()
            except Exception:  # Or it would be asked for in every frame, and be pending for ever.
                log.exception("trompe: a tile of the horizon could not be built, and is left out")
                mesh = Mesh()
            self._fill(slot, mesh)
        return mesh

    def _fill(self, slot: MeshSlot, mesh: Mesh) -> None:
        slot.mesh = mesh
        with self._built_lock:
            self._built.add(slot)
            self.tiles_built += 1


def _builder_of(
    builder: type[MeshBuilder],
    origin: tuple[float, ...],
    look: Look,
    pool: BufferPool,
    data: HorizonData,
) -> MeshBuilder:
    linear = data.linear if look.color_space is None else look.color_space == "linear"
    return builder(data, origin, linear, look.projection == "shell", pool)
