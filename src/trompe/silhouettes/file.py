"""The horizon file: a GLB whose `extras` name the buffer views that hold the baked arrays."""

import json
import math
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.silhouettes.data import Silhouettes, to_z_up
from trompe.silhouettes.preview import preview
from trompe.silhouettes.soundness import check

VERSION = 1
ARRAYS: dict[str, tuple[str, tuple[int, ...]]] = {
    "vertices": ("<f4", (3,)),
    "triangles": ("<u2", (3,)),
    "detail_ranges": ("<u4", (4,)),
    "detail_from": ("<f4", ()),
    "piece_details": ("<u4", (2,)),
    "piece_matrix": ("<f4", (3, 4)),
    "piece_scale": ("<f4", ()),
    "piece_box": ("<f4", (2, 3)),
    "piece_gates": ("<u4", (2,)),
    "piece_name": ("<u4", ()),
    "gate_box": ("<f4", (2, 3)),
    "gate_from": ("<f4", ()),
    "cell_edges_x": ("<f4", ()),
    "cell_edges_y": ("<f4", ()),
    "cell_edges_z": ("<f4", ()),
    "cell_starts": ("<u4", ()),
    "cell_steps": ("u1", ()),
}
"""Each array's element type, and the shape of one row."""

_HEADER = struct.Struct("<4sIII4s")
_CHUNK = struct.Struct("<I4s")
_FLOAT, _UNSIGNED_INT, _VERTEX_BUFFER, _INDEX_BUFFER = 5126, 5125, 34962, 34963


def is_horizon_file(path: str | os.PathLike[str]) -> bool:
    """False for any other file, such as a hand-made model."""
    return _document_of(_read(path)) is not None


def load(path: str | os.PathLike[str]) -> Silhouettes:
    return decode(_read(path), os.fspath(path))


def decode(content: bytes, name: str) -> Silhouettes:
    """The horizon in a file's bytes. `name` is for messages."""
    document = _document_of(content)
    if document is None:
        raise TrompeError(f"{name}: not a horizon file, or cut short; make one with `trompe bake`")
    try:
        facts = document["extras"]["trompe"]
        if facts["version"] > VERSION:
            raise TrompeError(
                f"{name}: horizon format {facts['version']} is newer than this trompe, which reads "
                f"up to format {VERSION}; upgrade panda3d-trompe"
            )
        _, _, total_length, json_length, _ = _HEADER.unpack_from(content)
        if len(content) < total_length:
            raise ValueError("it is cut short")
        binary = memoryview(content)[_HEADER.size + json_length + _CHUNK.size :]
        arrays: dict[str, Any] = {}
        for key, (element, row) in ARRAYS.items():
            index = facts["arrays"][key]
            view = {"byteLength": 0} if index is None else document["bufferViews"][index]
            start = view.get("byteOffset", 0)
            block = binary[start : start + view["byteLength"]]
            if key == "cell_steps":
                block = memoryview(_inflated(block, int(arrays["cell_starts"][-1])))
            arrays[key] = np.frombuffer(block, element).reshape(-1, *row)
        x, y, z = map(float, facts["origin"])
        baked = Silhouettes(
            distance=float(facts["distance"]),
            error=float(facts["error"]),
            up=facts["up"],
            origin=(x, y, z),
            level_name=str(facts["level_name"]),
            level_fingerprint=str(facts["level_fingerprint"]),
            names=[tuple(map(str, names)) for names in facts["names"]],
            common_pieces=int(facts["common_pieces"]),
            **arrays,
        )
        check(baked)
    except (LookupError, TypeError, ValueError, AttributeError, zlib.error) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise TrompeError(f"{name}: damaged horizon file ({cause}); bake it again") from error
    return baked


def encode(baked: Silhouettes) -> bytes:
    binary = bytearray()
    views: list[dict[str, int]] = []

    def add_view(array: NDArray[Any], **more: int) -> int | None:
        if not array.size:  # glTF forbids an empty view.
            return None
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": array.nbytes, **more})
        binary.extend(array.tobytes() + bytes(-array.nbytes % 4))
        return len(views) - 1

    vertices, triangles = preview(baked)
    own_frame = to_z_up(baked.up)
    vertices = (vertices @ own_frame).astype("<f4")
    accessors = [
        {
            "bufferView": add_view(vertices, target=_VERTEX_BUFFER),
            "componentType": _FLOAT,
            "type": "VEC3",
            "count": len(vertices),
            "min": vertices.min(axis=0).tolist(),
            "max": vertices.max(axis=0).tolist(),
        },
        {
            "bufferView": add_view(triangles.astype("<u4"), target=_INDEX_BUFFER),
            "componentType": _UNSIGNED_INT,
            "type": "SCALAR",
            "count": triangles.size,
        },
    ]
    arrays = {key: getattr(baked, key).astype(element) for key, (element, _) in ARRAYS.items()}
    # Neighbouring cells list nearly the same pieces.
    arrays["cell_steps"] = np.frombuffer(zlib.compress(arrays["cell_steps"]), np.uint8)
    facts = {
        "version": VERSION,
        "distance": baked.distance,
        "error": baked.error,
        "up": baked.up,
        "origin": baked.origin,
        "level_name": baked.level_name,
        "level_fingerprint": baked.level_fingerprint,
        "common_pieces": baked.common_pieces,
        "arrays": {key: add_view(array) for key, array in arrays.items()},
        "names": baked.names,
    }
    grey = {"baseColorFactor": [0.5, 0.55, 0.65, 1], "metallicFactor": 0}
    document = {
        "asset": {"version": "2.0", "generator": "trompe"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"name": "horizon", "mesh": 0, "translation": (baked.origin @ own_frame).tolist()}
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "materials": [{"name": "silhouette", "doubleSided": True, "pbrMetallicRoughness": grey}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
        "extras": {"trompe": facts},
    }
    text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    text = text.ljust(4 * math.ceil(len(text) / 4))
    length = _HEADER.size + len(text) + _CHUNK.size + len(binary)
    header = _HEADER.pack(b"glTF", 2, length, len(text), b"JSON")
    return b"".join([header, text, _CHUNK.pack(len(binary), b"BIN\0"), binary])


def _inflated(block: memoryview, size: int) -> bytes:
    inflater = zlib.decompressobj()
    content = inflater.decompress(block, size + 1)
    if not inflater.eof:
        raise ValueError("the cell lists do not end where they should")
    return content


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise TrompeError(f"{path}: {error.strerror}") from error


def _document_of(content: bytes) -> Any:
    """The JSON of a horizon file, or None."""
    try:
        magic, _, _, json_length, _ = _HEADER.unpack_from(content)
        if magic != b"glTF":
            return None
        document = json.loads(content[_HEADER.size : _HEADER.size + json_length])
        return document if "trompe" in document["extras"] else None
    except (struct.error, ValueError, LookupError, TypeError, RecursionError):
        return None
