"""A baked file, less what the game has removed, with the game's parts added."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.data import EVERY_SECTOR, NO_PAGE, HorizonData, Kit
from trompe.live.cropping import SHARED_PAGE, cropped
from trompe.live.keys import label_in
from trompe.live.kits import Models
from trompe.live.merging import dimmed_page, flags_of, merged
from trompe.live.pieces import Instances, Meshes, Part, gathered, over_meshes, page_of, parts_in
from trompe.live.quadtree import Node, Quadtree

DEFLATION = 6
"""zlib's level, for the pages of a saved file."""


class World:
    """For one thread. What it hands out never changes, and so is for any."""

    def __init__(self, file: HorizonData, models: Models | None = None) -> None:
        """`models` is the file's own kit."""
        self.tree = Quadtree(file.distance)
        self._parts: dict[str, Part] = {}
        """Those that the game has given since the start."""
        self._outdated: set[str] = set()
        """Saved parts that the game has replaced or removed."""
        saved = np.array([bool(label_in(trail)) for trail in file.names], np.bool_)
        self.scenery = without(file, saved) if saved.any() else file
        """The file, less its saved parts, which are in `tree`."""
        parts = parts_in(file, models.library if models else None)
        self._saved = set(parts)
        for label, part in parts.items():
            self.tree.put(label, part)

    def put(self, label: str, part: Part | None) -> bool:
        """None removes. It tells whether there was such a part."""
        self.tree.put(label, part or ())
        known = self._parts.pop(label, None) is not None or label in self._saved
        if label in self._saved:
            self._saved.remove(label)
            self._outdated.add(label)
        if part is not None:
            self._parts[label] = part
        return known

    def on(self, file: HorizonData, models: Models | None = None) -> "World":
        """The same changes, made to another file."""
        world = World(file, models)
        for label, part in (dict.fromkeys(self._outdated) | self._parts).items():
            world.put(label, part)
        world._outdated |= self._outdated
        return world

    def as_file(self, removed: Set[str], models: Models | None) -> HorizonData:
        """Less the scenery's `removed` nodes, and with this kit."""
        gone = np.array([not removed.isdisjoint(trail) for trail in self.scenery.names], np.bool_)
        scenery = without(self.scenery, gone)
        page, uv = page_of(scenery, scenery.shared_page), scenery.vertex_uv
        if page and models and models.library.meshes.shared_page is not page:
            page, uv = cropped(page, uv, SHARED_PAGE)  # An earlier save may have put a kit on it.
        baked = Meshes(replace(scenery, vertex_uv=uv), page)
        columns = (
            getattr(scenery, f"instance_{name}") for name in ("mesh", "matrix", "name", "color")
        )
        whole = Instances(baked, scenery.origin, scenery.names, *columns)
        tiles, children = _breadth_first(scenery, self.tree.roots())
        nodes = [tile for tile in tiles if isinstance(tile, Node)]
        groups = [[piece.instances() for piece in each.pieces if piece.triangles] for each in nodes]
        common = [baked, *([models.library.meshes] if models else [])]
        data, own_pages, first_meshes = merged([[whole], *groups], common, scenery, DEFLATION)

        rows: dict[int | Node, tuple[Any, ...]] = {}
        first = len(scenery.instance_mesh)
        for node, group, index in zip(nodes, groups, own_pages[1:], strict=True):
            count = sum(len(each.mesh) for each in group)
            box = np.reshape(node.box, (2, 3)) - data.origin
            rows[node] = box, node.start, (first, count), index, flags_of(node.pieces)
            first += count
        pages, share = list(data.pages), scenery.emission_scale / data.emission_scale
        for tile, index in enumerate(scenery.tile_page.tolist()):
            pages += [] if index == NO_PAGE else [dimmed_page(scenery.pages[index], share)]
            rows[tile] = (
                scenery.tile_box[tile],
                scenery.tile_from[tile],
                scenery.tile_instances[tile],
                NO_PAGE if index == NO_PAGE else len(pages) - 1,
                scenery.tile_flags[tile],
            )
        arrays: dict[str, Any] = {"tile_children": np.array(children, np.uint32).reshape(-1, 2)}
        for at, name in enumerate(("box", "from", "instances", "page", "flags")):
            empty = getattr(data, f"tile_{name}")
            column = np.array([rows[tile][at] for tile in tiles], empty.dtype)
            arrays[f"tile_{name}"] = column.reshape(-1, *empty.shape[1:])
        if len(sectors := scenery.instance_sectors):
            rest = (0, first - len(sectors))
            arrays["instance_sectors"] = np.pad(sectors, rest, constant_values=EVERY_SECTOR)
        kit = _moved(models.kit, first_meshes[models.library.meshes]) if models else None
        return replace(data, pages=tuple(pages), kit=kit, **arrays)


def without(data: HorizonData, gone: NDArray[np.bool_]) -> HorizonData:
    """Less the triangles of these names, the meshes that no tile uses, and its kit."""
    has_names = over_meshes(data, np.maximum, data.vertex_name)[data.instance_mesh] > 0
    kept = np.flatnonzero(has_names | ~gone[data.instance_name])
    # A mesh of several names loses other triangles under each name that it is placed with.
    first_names = (data.instance_name * has_names)[kept].astype(np.intp)
    pairs = data.instance_mesh[kept].astype(np.intp) << 32 | first_names
    pairs, mesh_of = np.unique(pairs, return_inverse=True)
    rest = gathered(data, pairs >> 32)
    triangles, ranges = rest.triangles, rest.mesh_ranges.copy()
    if has_names.any():
        owners = np.arange(len(pairs)).repeat(ranges[:, 3])
        offsets = rest.vertex_name[triangles[:, 0] + ranges[owners, 0]].astype(np.intp)
        mixed = over_meshes(rest, np.maximum, rest.vertex_name)[owners] > 0
        stay = ~(mixed & gone[(pairs & 0xFFFFFFFF)[owners] + offsets])
        ranges[:, 3] = np.bincount(owners[stay], minlength=len(pairs))
        ranges[:, 2] = ranges[:, 3].cumsum() - ranges[:, 3]
        triangles = triangles[stay]
        drawn = ranges[mesh_of, 3] > 0
        kept, mesh_of = kept[drawn], mesh_of[drawn]

    first, count = data.tile_instances.astype(np.intp).T
    first, stop = kept.searchsorted(first), kept.searchsorted(first + count)
    arrays: dict[str, Any] = {
        name: rows[kept]
        for name, rows in vars(data).items()
        if name.startswith("instance_") and len(rows)
    }
    arrays |= {name: rows for name, rows in vars(rest).items() if name.startswith("vert")}
    arrays |= {"instance_mesh": mesh_of.astype(np.uint32), "triangles": triangles}
    if any(not label_in(data.names[at]) for at in np.flatnonzero(gone).tolist()):
        arrays["instance_sectors"] = rest.instance_sectors  # What was behind may now meet the sky.
    names = [() if lost else trail for trail, lost in zip(data.names, gone.tolist(), strict=True)]
    spans = over_meshes(rest, np.maximum, rest.vertex_name)[mesh_of].astype(np.intp)
    return _pruned(
        replace(
            data,
            **arrays,
            names=names[: (data.instance_name[kept] + spans).max(initial=-1) + 1],
            mesh_ranges=ranges,
            tile_instances=np.stack([first, stop - first], 1).astype(np.uint32),
            shared_page=data.shared_page if len(kept) else NO_PAGE,
            kit=None,
        )
    )


def _pruned(data: HorizonData) -> HorizonData:
    """Less the tiles that draw nothing, and have nothing below them."""
    alive = data.tile_instances[:, 1] > 0
    for tile in reversed(range(len(alive))):
        alive[tile] |= alive[data.children_of(tile)].any()
    before, (first, count) = np.r_[0, alive.cumsum()], data.tile_children[alive].astype(np.intp).T
    first, stop = before.take(first, mode="clip"), before.take(first + count, mode="clip")
    arrays: dict[str, Any] = {
        name: rows[alive] for name, rows in vars(data).items() if name.startswith("tile_")
    }
    arrays["tile_children"] = np.stack([first, stop - first], 1).astype(np.uint32)
    return replace(data, **arrays)


def _breadth_first(
    scenery: HorizonData, roots: list[Node]
) -> tuple[list[int | Node], list[tuple[int, int]]]:
    """The tiles of both in the order of a file, and the range of each one's children."""
    tiles: list[int | Node] = [*scenery.roots, *roots]
    ranges = []
    for tile in tiles:
        children = tile.children if isinstance(tile, Node) else scenery.children_of(tile)
        ranges.append((len(tiles), len(children)))
        tiles += children
    return tiles, ranges


def _moved(kit: Kit, first_mesh: int) -> Kit:
    shapes = (
        each._replace(meshes=tuple(first_mesh + at for at in each.meshes)) for each in kit.shapes
    )
    return Kit(tuple(shapes), kit.models)
