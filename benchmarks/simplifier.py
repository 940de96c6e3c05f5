"""gltfpack as a rival: its input at its best, and a search for its best settings."""

import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np

from trompe import TrompeError
from trompe.silhouettes.data import to_z_up
from trompe.studio.scenery import placements_of

HALVINGS = 6
# Each turns a fineness from 0 to 1 into flags. -sp lets it cross seams.
RECIPES = {
    "ratio": lambda fineness: f"-si {500 ** (fineness - 1):.3g} -se 1 -sp",
    "error": lambda fineness: f"-si 0.001 -se {0.5 * 1e-4**fineness:.3g} -sp",
    "aggressive": lambda fineness: f"-si {500 ** (fineness - 1):.3g} -se 1 -sp -sa",
}
UNSIMPLIFIED = "-si 1"


def gltfpack(*arguments):
    program = shutil.which("gltfpack", path=Path(__file__).parents[1] / "node_modules" / ".bin")
    if program is None:
        raise TrompeError("gltfpack is missing: run `npm install` in the checkout")
    command = [program, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def simplify(welded, flags, out):
    # Unquantized, since 14 bits across a whole level would cost it accuracy.
    gltfpack("-i", welded, "-o", out, "-noq", *flags.split())


def bisect(recipe, too_fine):
    """Calls `too_fine(flags)` on flags ever closer to where its answer changes."""
    low, high = 0.0, 1.0
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if too_fine(RECIPES[recipe](middle)) else (middle, high)


def write_welded(level, origin, path):
    """A Y-up GLB of positions alone, relative to `origin`, with instances kept as instances."""
    document = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": [], "meshes": []}
    nodes, content = [], bytearray()

    def accessor(values, **facts):
        view = {"buffer": 0, "byteOffset": len(content), "byteLength": values.nbytes}
        content.extend(values.tobytes())
        number = len(document["accessors"])
        document["bufferViews"].append(view)
        document["accessors"].append({"bufferView": number, "count": len(values), **facts})
        return number

    for mesh, matrices in placements_of(level, origin):
        anchor = mesh.vertices[0]
        points, merged = np.unique(
            (mesh.vertices - anchor).astype("<f4"), axis=0, return_inverse=True
        )
        box = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        indices = merged.ravel().astype("<u4")[mesh.triangles.ravel()]
        primitive = {
            "attributes": {"POSITION": accessor(points, type="VEC3", componentType=5126, **box)},
            "indices": accessor(indices, type="SCALAR", componentType=5125),
        }
        placed = np.tile(np.eye(4), (len(matrices), 1, 1))
        placed[:, :3] = to_z_up("y").T @ matrices
        placed[:, :3, 3] += placed[:, :3, :3] @ anchor
        number = len(document["meshes"])
        nodes += [{"mesh": number, "matrix": matrix.T.ravel().tolist()} for matrix in placed]
        document["meshes"].append({"primitives": [primitive]})

    document |= {"nodes": nodes, "scenes": [{"nodes": list(range(len(nodes)))}], "scene": 0}
    text = json.dumps(document | {"buffers": [{"byteLength": len(content)}]}).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(content), b"BIN") + content
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
