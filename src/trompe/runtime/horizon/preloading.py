"""Builds all of a level's tiles while the horizon loads, into one vertex buffer and one page.

None is ever missing. And the engine draws them with no change of state or of vertices, which is
most of what a separate mesh costs it.
"""

import numpy as np

from trompe.horizon_file.assembly import runs
from trompe.horizon_file.atlas import Atlas
from trompe.horizon_file.data import NO_PAGE
from trompe.horizon_file.validation import LARGEST_PAGE
from trompe.runtime.horizon.buffers import vertex_buffer
from trompe.runtime.horizon.mesh_builder import MeshBuilder
from trompe.runtime.horizon.meshes import Mesh
from trompe.runtime.horizon.pages import textures_of

MOST_BYTES = 128 << 20
"""Of memory. With the shared page and the file's own arrays, a horizon then takes about 200 MB."""
COPIES = 2
"""Of vertices and indices: the engine's, and the driver's. Only the driver keeps texels."""
TRIANGLE_BYTES = 12


def preloaded(builder: MeshBuilder) -> list[Mesh]:
    """One for each tile, or none if the level is too large and must be streamed."""
    data = builder.data
    if not len(data.instance_mesh):
        return []
    layout = builder.geometry(slice(0, 1)).rows
    ranges = data.mesh_ranges[data.instance_mesh[runs(*data.tile_instances.T)]]
    _, vertex_count, _, triangle_count = ranges.sum(axis=0, dtype=np.int64).tolist()
    pages = {tile: data.pages[at] for tile, at in enumerate(data.tile_page) if at != NO_PAGE}
    size = COPIES * (layout.stride * vertex_count + TRIANGLE_BYTES * triangle_count)
    size += sum(page.texel_bytes for page in set(pages.values()))
    if size > MOST_BYTES or (atlas := Atlas(pages.values(), LARGEST_PAGE)).halvings:
        return []
    own_page = textures_of(atlas, builder.variant.linear) if pages else None
    vertices, array = vertex_buffer(layout.columns, vertex_count)
    meshes, first = [Mesh() for _ in data.tile_box], 0
    for tile, mesh in enumerate(meshes):
        place = atlas.place_of(pages[tile]) if tile in pages else None
        geometry = builder.geometry(data.instances_of(tile), place)
        words = geometry.rows.words
        if len(geometry.triangles):
            array.modify_handle().copy_subdata_from(first * layout.stride, words.nbytes, words)
            mesh.finish(builder, tile, geometry, vertices, first, builder.pages_of(tile, own_page))
            mesh.shared_buffers += [(array, array.data_size_bytes), *mesh.own_page.buffers]
        first += len(words)
    return meshes
