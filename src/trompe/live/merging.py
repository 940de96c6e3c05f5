"""The instances of many parts, joined into tiles. Nothing is simplified here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from trompe.horizon_file.atlas import Atlas
from trompe.horizon_file.data import NO_PAGE, TILE_PAGE, UNTEXTURED, HorizonData, Page
from trompe.horizon_file.file import ARRAYS
from trompe.horizon_file.validation import LARGEST_PAGE
from trompe.live.cropping import SHARED_PAGE, on_page
from trompe.live.pieces import Box, Instances, Meshes, Names, Piece, middle_of

PAGE_SIDE = 2048
"""Texels along the page of a merged tile, which then takes 16 MB, unless a part's is larger."""
_BLANKS = {"vertex_uv": UNTEXTURED, "vertex_color": 255, "instance_color": 255}
"""What stands for a column that is absent, if it is not zero."""

_dimmed_pages: WeakKeyDictionary[Page, dict[float, Page]] = WeakKeyDictionary()


class Merged(NamedTuple):
    data: HorizonData
    """With all but its tiles. It has the instances of each group in turn."""
    own_pages: list[int]
    """For each group."""
    first_meshes: dict[Meshes, int]


def tile_of(pieces: Sequence[Piece], box: Box, like: HorizonData) -> HorizonData:
    """One tile that draws them all."""
    group = [piece.instances() for piece in pieces if piece.triangles]
    origin = middle_of(box, like.distance)
    data, [page], _ = merged([group], [], replace(like, origin=origin), deflation=0)
    # Copies of a mesh are placed fastest if they follow each other.
    order = data.instance_mesh.argsort(kind="stable")
    instances: dict[str, Any] = {
        name: rows[order]
        for name, rows in vars(data).items()
        if name.startswith("instance_") and len(rows)
    }
    return replace(
        data,
        **instances,
        tile_box=(np.reshape(box, (1, 2, 3)) - origin).astype(np.float32),
        tile_from=np.zeros(1, np.float32),
        tile_children=np.zeros((1, 2), np.uint32),
        tile_instances=np.array([[0, len(order)]], np.uint32),
        tile_page=np.array([page], np.int32),
        tile_flags=np.array([flags_of(pieces)], np.uint8),
    )


def flags_of(pieces: Iterable[Piece]) -> int:
    return reduce(or_, (piece.flags for piece in pieces), 0)


def merged(
    groups: Sequence[Sequence[Instances]], common: list[Meshes], like: HorizonData, deflation: int
) -> Merged:
    """Each group gets one page of its own. The `common` meshes are kept, on the shared page.

    `like` gives the origin, and the facts of the bake.
    """
    sources = list(dict.fromkeys([*common, *(each.meshes for group in groups for each in group)]))
    scale = max((each.data.emission_scale for each in sources if _glows(each)), default=1.0)
    dimmed = {each: _dimmed(each, scale) for each in sources}
    pages = [page for each in common if (page := dimmed[each].shared_page)]
    others = [each.shared_page for each in dimmed.values() if each.shared_page]
    largest = sorted(others, key=lambda page: page.width * page.height)[-1:]
    shared = Atlas(pages or largest, LARGEST_PAGE, deflation)

    # Meshes are kept once, unless they are on the pages of several groups.
    blocks: dict[tuple[Meshes, Atlas | None], HorizonData] = {
        (each, None): _repaged(dimmed[each], shared, None) for each in common
    }
    block_of, own_pages, pages = [], [], [shared.page] if shared.page else []
    for group in groups:
        unshared = {each.meshes: _unshared(dimmed[each.meshes], shared) for each in group}
        wanted = [page for some in unshared.values() for page in some]
        side = max([PAGE_SIDE, *(max(page.width, page.height) for page in wanted)])
        own = Atlas(wanted, side, deflation)
        own_pages.append(len(pages) if own.page else NO_PAGE)
        pages += [own.page] if own.page else []
        for each in group:
            block_of.append(key := (each.meshes, own if unshared[each.meshes] else None))
            if key not in blocks:
                blocks[key] = _repaged(dimmed[each.meshes], shared, key[1])

    firsts = dict(
        zip(blocks, _starts(len(each.mesh_ranges) for each in blocks.values()), strict=True)
    )
    instances = [each for group in groups for each in group]
    data = HorizonData(
        distance=like.distance,
        error=like.error,
        reached_error=max((each.data.reached_error for each in sources), default=0.0),
        up=like.up,
        origin=like.origin,
        level_name=like.level_name,
        level_fingerprint=like.level_fingerprint,
        lit=like.lit or any(each.data.lit for each in sources),
        linear=next((each.data.linear for each in sources if len(each.data.vertices)), like.linear),
        emission_scale=scale,
        roughness=like.roughness,
        metallic=like.metallic,
        pages=tuple(pages),
        shared_page=0 if shared.page else NO_PAGE,
        **_meshes(list(blocks.values())),
        **_instances(instances, [firsts[key] for key in block_of], like.origin),
    )
    return Merged(data, own_pages, {each: firsts[each, None] for each in common})


def dimmed_page(page: Page, share: float) -> Page:
    """With this share of its emission."""
    if share == 1 or not page.emission:
        return page
    known = _dimmed_pages.setdefault(page, {})
    if share not in known:
        emission = Page.of(_dimming(share)[page.texels(page.emission)], deflation=1).color
        known[share] = replace(page, emission=emission)
    return known[share]


def _meshes(blocks: list[HorizonData]) -> dict[str, Any]:
    vertices = [len(each.vertices) for each in blocks]
    arrays = {
        name: _joined(name, [getattr(each, name) for each in blocks], vertices)
        for name in ARRAYS
        if name.startswith("vertex_")
    }
    for name in ("vertices", "triangles", "mesh_ranges"):
        arrays[name] = _joined(name, [getattr(each, name) for each in blocks])
    counts = [len(each.mesh_ranges) for each in blocks]
    for column, sizes in ((0, vertices), (2, [len(each.triangles) for each in blocks])):
        arrays["mesh_ranges"][:, column] += np.array(_starts(sizes), np.uint32).repeat(counts)
    return arrays


def _instances(
    instances: list[Instances], first_meshes: list[int], origin: tuple[float, ...]
) -> dict[str, Any]:
    lists = {id(each.names): each.names for each in instances}
    first_names = dict(zip(lists, _starts(map(len, lists.values())), strict=True))
    counts = [len(each.mesh) for each in instances]
    names: Names = [trail for each in lists.values() for trail in each]

    def column(name: str, offsets: list[int]) -> NDArray[Any]:
        rows = _joined(f"instance_{name}", [getattr(each, name) for each in instances])
        rows += np.array(offsets, np.uint32).repeat(counts)
        return rows

    matrices = _joined("instance_matrix", [each.matrix for each in instances])
    shifts = np.reshape([each.origin for each in instances], (-1, 3)) - origin
    matrices[:, :, 3] += shifts.repeat(counts, 0)
    return {
        "names": names,
        "instance_mesh": column("mesh", first_meshes),
        "instance_name": column("name", [first_names[id(each.names)] for each in instances]),
        "instance_matrix": matrices,
        "instance_color": _joined("instance_color", [each.color for each in instances], counts),
    }


def _joined(name: str, arrays: list[NDArray[Any]], counts: list[int] | None = None) -> NDArray[Any]:
    """With `counts`, a column that some have and others lack is filled in."""
    empty = ARRAYS[name]
    if counts and any(map(len, arrays)):
        arrays = [
            rows
            if len(rows)
            else np.full((count, *empty.shape[1:]), _BLANKS.get(name, 0), empty.dtype)
            for rows, count in zip(arrays, counts, strict=True)
        ]
    return np.concatenate([empty, *arrays], dtype=empty.dtype, casting="unsafe")


def _starts(sizes: Iterable[int]) -> list[int]:
    starts: list[int] = np.cumsum([0, *sizes])[:-1].tolist()
    return starts


def _unshared(meshes: Meshes, shared: Atlas) -> list[Page]:
    pages = [meshes.own_page] if meshes.own_page else []
    if (page := meshes.shared_page) and not shared.place_of(page):
        pages += [page] if on_page(meshes.data.vertex_uv, SHARED_PAGE).any() else []
    return pages


def _repaged(meshes: Meshes, shared: Atlas, own: Atlas | None) -> HorizonData:
    before = meshes.data.vertex_uv
    if not len(before) or (own is None and meshes.shared_page in (None, shared.page)):
        return meshes.data
    uv = before.copy()
    for page, offset in ((meshes.shared_page, SHARED_PAGE), (meshes.own_page, TILE_PAGE)):
        rows = on_page(before, offset)
        for atlas, target in ((own, TILE_PAGE), (shared, SHARED_PAGE)):
            if page and atlas and (place := atlas.place_of(page)):
                within = (before[rows] - (offset, 0)).clip(0, 1)
                uv[rows] = within * place.size + place.corner + (target, 0)
                break
    return replace(meshes.data, vertex_uv=uv)


def _glows(meshes: Meshes) -> bool:
    pages = meshes.shared_page, meshes.own_page, *meshes.data.pages
    return len(meshes.data.vertex_emission) > 0 or any(page and page.emission for page in pages)


def _dimmed(meshes: Meshes, scale: float) -> Meshes:
    """As bright as before, under this larger emission scale."""
    data = meshes.data
    if data.emission_scale == scale or not _glows(meshes):
        return meshes
    share = data.emission_scale / scale
    return Meshes(
        replace(data, vertex_emission=_dimming(share)[data.vertex_emission]),
        *(page and dimmed_page(page, share) for page in (meshes.shared_page, meshes.own_page)),
    )


def _dimming(share: float) -> NDArray[np.uint8]:
    """For each sRGB byte, the one with this share of its light."""
    shades = np.arange(256) / 255
    light = np.where(shades > 0.04045, ((shades + 0.055) / 1.055) ** 2.4, shades / 12.92)
    return np.asarray(((light[1:] + light[:-1]) / 2).searchsorted(light * share), np.uint8)
