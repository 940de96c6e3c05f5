"""The silhouettes as plain blocks of numbers, which any engine reads with no glTF parser.

The file is `TRMP`, a version, then blocks: each is its length in bytes, its content, and zeros up
to a multiple of four. Everything is little-endian, and the version and lengths are 32-bit.

The first block is six doubles: the baked distance, `common_pieces`, the origin's x, y and z, and
the share of the far plane by which silhouettes reach inside it. The others are the arrays of
`Silhouettes`, flattened, in the order of `BLOCKS`.
"""

import struct

import numpy as np

from trompe.silhouettes.choice import overlap_of
from trompe.silhouettes.data import Silhouettes

MAGIC = b"TRMP"
VERSION = 1
# GDScript turns bytes into 32-bit arrays in one call, and into 16-bit ones not at all.
BLOCKS = {
    "vertices": "<f4",
    "triangles": "<i4",
    "detail_ranges": "<i4",
    "detail_from": "<f4",
    "piece_details": "<i4",
    "piece_matrix": "<f4",
    "piece_scale": "<f4",
    "piece_box": "<f4",
    "piece_gates": "<i4",
    "gate_box": "<f4",
    "gate_from": "<f4",
    "cell_edges_x": "<f4",
    "cell_edges_y": "<f4",
    "cell_edges_z": "<f4",
    "cell_starts": "<i4",
    "cell_steps": "u1",
}


def pack(baked: Silhouettes) -> bytes:
    facts = np.array([baked.distance, baked.common_pieces, *baked.origin, overlap_of(baked)], "<f8")
    arrays = [facts, *(getattr(baked, key).astype(element) for key, element in BLOCKS.items())]
    parts = [MAGIC, struct.pack("<I", VERSION)]
    for array in arrays:
        parts += [struct.pack("<I", array.nbytes), array.tobytes(), bytes(-array.nbytes % 4)]
    return b"".join(parts)
