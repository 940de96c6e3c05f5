"""Small glTF levels for tests.

write_glb(path, [box((0, 0, 0), (1, 5, 1))], [{"mesh": 0, "name": "tower", "scale": [1, 2, 1]}])
"""

import json
import struct
from pathlib import Path

import numpy as np

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def box(low=(0, 0, 0), high=(1, 1, 1)):
    """The (vertices, triangles) of a box whose faces point outwards."""
    vertices = np.array(np.meshgrid(*zip(low, high, strict=True), indexing="ij"), float)
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return vertices.reshape(3, 8).T, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def write_glb(path, meshes, nodes=None, **fields):
    """Write (vertices, triangles) pairs and glTF node dictionaries; by default a node a mesh.

    A node's "matrix" may be a 4×4 array that acts on column vectors. Returns the path.
    """
    return Gltf(meshes, nodes, **fields).write(path)


class Gltf:
    """A file in the making. Change `json` freely before writing it."""

    def __init__(self, meshes=(), nodes=None, **fields):
        self.binary = b""
        self.json = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": [], **fields}
        self.json["meshes"] = [{"primitives": [self.primitive(*mesh)]} for mesh in meshes]
        if nodes is None:
            nodes = [{"mesh": index, "name": f"mesh{index}"} for index in range(len(meshes))]
        self.json["nodes"] = [dict(node) for node in nodes]
        for node in self.json["nodes"]:
            if np.ndim(node.get("matrix")) == 2:
                node["matrix"] = np.transpose(node["matrix"]).ravel().tolist()
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]
        self.json.setdefault("scenes", [{"nodes": roots}])
        self.json.setdefault("scene", 0)

    def view(self, content, **fields):
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(content), **fields}
        self.binary += content + bytes(-len(content) % 4)
        self.json["bufferViews"].append(view)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, values, kind="float32", **fields):
        rows = np.asarray(values, kind).reshape(len(values), -1)
        self.json["accessors"].append(
            {
                "bufferView": self.view(rows.tobytes()),
                "componentType": COMPONENTS.get(kind, 5126),
                "count": len(rows),
                "type": TYPES[rows.shape[1]],
                "min": rows.min(axis=0).tolist(),
                "max": rows.max(axis=0).tolist(),
                **fields,
            }
        )
        return len(self.json["accessors"]) - 1

    def primitive(self, vertices, triangles):
        return {
            "attributes": {"POSITION": self.accessor(vertices)},
            "indices": self.accessor(np.ravel(triangles), "uint32"),
        }

    def glb(self):
        document = {"buffers": [{"byteLength": len(self.binary)}], **self.json}
        text = json.dumps(document, default=lambda array: array.tolist()).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def write(self, path):
        Path(path).write_bytes(self.glb())
        return Path(path)
