"""Builds tiles while the horizon loads, into one vertex buffer and one page.

They are never missing. And the engine draws a run of them with no change of state or of vertices,
for a fifth of what as many separate meshes would cost it.
"""

import numpy as np

from trompe.horizon_file.atlas import Atlas
from trompe.horizon_file.data import NO_PAGE
from trompe.horizon_file.validation import LARGEST_PAGE
from trompe.runtime.horizon.buffers import vertex_buffer
from trompe.runtime.horizon.mesh_builder import MeshBuilder
from trompe.runtime.horizon.meshes import Mesh
from trompe.runtime.horizon.pages import textures_of

WHOLE_BYTES = 128 << 20
"""A level that takes no more memory is loaded whole. One that is streamed comes to hold as much, in
tiles that it has left behind and in buffers that wait to be filled again."""
PART_BYTES = 32 << 20
"""Of a larger level, the coarsest tiles are loaded up to this. Every view has some of them."""
COPIES = 2
"""Of vertices and indices: the engine's, and the driver's. Only the driver keeps texels."""
INDEX_BYTES = 4


def preloaded(builder: MeshBuilder) -> dict[int, Mesh]:
    data = builder.data
    if not len(data.instance_mesh):
        return {}
    layout = builder.geometry(slice(0, 1)).rows
    tiles, vertex_count = _chosen(builder, layout.stride)
    pages = {tile: data.pages[at] for tile in tiles if (at := data.tile_page[tile]) != NO_PAGE}
    atlas = Atlas(pages.values(), LARGEST_PAGE)
    if atlas.halvings:  # Only for very long pages. These tiles keep their own.
        pages = {}
    joined = textures_of(atlas, builder.variant.linear) if pages else None
    vertices, array = vertex_buffer(layout.columns, vertex_count)
    meshes, first = {}, 0
    for tile in tiles:
        place = atlas.place_of(pages[tile]) if tile in pages else None
        geometry = builder.geometry(data.instances_of(tile), place)
        words, mesh = geometry.rows.words, Mesh()
        if len(geometry.triangles):
            array.modify_handle().copy_subdata_from(first * layout.stride, words.nbytes, words)
            mesh.finish(builder, tile, geometry, vertices, first, builder.pages_of(tile, joined))
            mesh.shared_buffers += [(array, array.data_size_bytes), *mesh.own_page.buffers]
        meshes[tile], first = mesh, first + len(words)
    return meshes


def _chosen(builder: MeshBuilder, stride: int) -> tuple[list[int], int]:
    """The tiles, and how many vertices they have."""
    data = builder.data
    before = np.r_[[(0, 0)], data.mesh_ranges[data.instance_mesh][:, 1::2].cumsum(0, np.int64)]
    first, count = data.tile_instances.T
    vertices, triangles = (before[first + count] - before[first]).T
    tiles = np.argsort(-data.tile_from, kind="stable")
    sizes = COPIES * (stride * vertices + 3 * INDEX_BYTES * triangles)[tiles]
    texels = [4 * page.width * page.height * (1 + bool(page.emission)) for page in data.pages]
    pages, first_users = np.unique(data.tile_page[tiles], return_index=True)
    sizes[first_users] += np.array([*texels, 0])[pages]
    if sizes.sum() > WHOLE_BYTES:
        tiles = tiles[sizes.cumsum() <= PART_BYTES]
    return tiles.tolist(), int(vertices[tiles].sum())
