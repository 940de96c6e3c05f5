"""Blender's dump as a glTF file, so that one reader judges the materials and nodes of both."""

import io
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trompe.level.motion import changes_between

Json = dict[str, Any]
FLOAT, UNSIGNED_INT = 5126, 5125
TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (16,): "MAT4"}
# Motions are the same if no number differs by this much; the latest so many are compared.
SAME_MOTION, DRIVERS_COMPARED = 0.01, 32
HIDDEN = {"extensions": {"KHR_node_visibility": {"visible": False}}}


def write_gltf(scene: Json, folder: Path) -> Path:
    """`scene` and `folder` are as `launch.dump` leaves them. The axes stay Blender's."""
    with (folder / "level.bin").open("wb") as buffer:
        document = _Converter(scene, (folder / "arrays.bin").read_bytes(), buffer).document()
    path = folder / "level.gltf"
    path.write_text(json.dumps(document), "ascii")
    return path


class _Converter:
    def __init__(self, scene: Json, arrays: bytes, buffer: IO[bytes]) -> None:
        self._scene, self._arrays, self._buffer = scene, memoryview(arrays), buffer
        self._tables: dict[str, list[Json]] = {}
        self._textures: dict[Any, int] = {}
        self._channels: list[Json] = []
        self._samplers: list[Json] = []
        self._drivers: list[NDArray[Any]] = []
        self._materials = {
            name: self._add("materials", self._material(material))
            for name, material in scene["materials"].items()
        }

    def document(self) -> Json:
        for mesh in self._scene["meshes"]:
            self._add("meshes", {"primitives": self._primitives(mesh)})
        roots = self._nodes()
        if self._channels:
            self._add("animations", {"channels": self._channels, "samplers": self._samplers})
        return {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": roots}],
            "buffers": [{"uri": "level.bin", "byteLength": self._buffer.tell()}],
            **self._tables,
        }

    def _nodes(self) -> list[int]:
        """Groups only carry names: each placement has its world matrix."""
        roots: list[int] = []
        children: dict[tuple[Any, ...], list[int]] = {(None,): roots}
        placements = self._array(self._scene["placements"], "i4", 3).tolist()
        matrices = self._array(self._scene["matrices"], "f4", 4, 4)
        for at, ((mesh, trail, seen), matrix) in enumerate(zip(placements, matrices, strict=True)):
            *groups, name = self._scene["trails"][trail]
            path = (driver := self._driver(at, matrix), *groups)
            if driver is not None and (driver,) not in children:
                roots.append(self._add("nodes", {"children": children.setdefault((driver,), [])}))
                self._animate(roots[-1], "matrix", self._drivers[driver].mT.reshape(-1, 16))
            for depth in range(2, len(path) + 1):
                if (key := path[:depth]) not in children:
                    group = {"name": key[-1], "children": children.setdefault(key, [])}
                    children[key[:-1]].append(self._add("nodes", group))
            node = {"name": name, "mesh": mesh, "matrix": matrix.T.ravel().tolist()}
            children[path].append(self._add("nodes", node if seen else node | HIDDEN))
            if poses := self._poses(at, self._scene["meshes"][mesh]):
                primitives = self._primitives(self._scene["meshes"][mesh], poses)
                self._tables["nodes"][-1]["mesh"] = self._add("meshes", {"primitives": primitives})
                self._animate(children[path][-1], "weights", np.eye(len(poses)))
        return roots

    def _driver(self, placement: int, rest: NDArray[Any]) -> int | None:
        """The number of its motion. What moves as one, such as a rotor's blades, shares it."""
        block = self._scene["motions"].get(str(placement))
        if block is None or not np.isfinite(rest).all():
            return None
        changes = changes_between(rest.astype("f8"), self._array(block, "f4", 4, 4).astype("f8"))
        for number in range(len(self._drivers))[: -DRIVERS_COMPARED - 1 : -1]:
            if np.abs(changes - self._drivers[number]).max() < SAME_MOTION:
                return number
        self._drivers.append(changes)
        return len(self._drivers) - 1

    def _poses(self, placement: int, mesh: Json) -> list[NDArray[Any]]:
        """The points of a mesh that bends, at other frames."""
        blocks = dict.fromkeys(map(tuple, self._scene["poses"].get(str(placement), ())))
        start, size = mesh["points"]
        return [
            self._array([*each], "f4", 3) for each in blocks if each[0] != start and each[1] == size
        ]

    def _animate(self, node: int, path: str, rows: NDArray[Any]) -> None:
        times = self._accessor(np.arange(len(rows), dtype="f4"))
        values = self._accessor((rows.ravel() if path == "weights" else rows).astype("f4"))
        self._channels.append(
            {"sampler": len(self._samplers), "target": {"node": node, "path": path}}
        )
        self._samplers.append({"input": times, "output": values})

    def _primitives(self, mesh: Json, poses: Sequence[NDArray[Any]] = ()) -> list[Json]:
        points = self._array(mesh["points"], "f4", 3)
        corner_points = self._array(mesh["corner_points"], "i4")
        triangles = self._array(mesh["triangles"], "i4", 3)
        slot_of = self._array(mesh["slot_of"], "i4").clip(0, len(mesh["slots"]) - 1)
        primitives = []
        for number in np.unique(slot_of).tolist():
            slot, corners = mesh["slots"][number], triangles[slot_of == number].ravel()
            columns = {"POSITION": points[corner_points[corners]]}
            if "uvs" in slot:
                uvs = self._array(slot["uvs"], "f4", 2)[corners]
                columns["TEXCOORD_0"] = (uvs * (1, -1) + (0, 1)).astype("f4")
            for use, channels in (("color_attribute", slice(3)), ("alpha_attribute", slice(3, 4))):
                if use in slot:
                    domain, block = slot[use]
                    rows = corner_points[corners] if domain == "POINT" else corners
                    colors = columns.setdefault("COLOR_0", np.ones((len(corners), 4), "f4"))
                    colors[:, channels] = self._array(block, "f4", 4)[rows, channels]
            vertices = np.hstack(list(columns.values()))
            keys = vertices.view(f"V{4 * vertices.shape[1]}").ravel()
            _, first, indices = np.unique(keys, return_index=True, return_inverse=True)
            primitive: Json = {
                "attributes": {name: self._accessor(rows[first]) for name, rows in columns.items()},
                "indices": self._accessor(indices.astype("u4")),
            }
            if poses:
                own = corner_points[corners[first]]
                offsets = (each[own] - points[own] for each in poses)
                primitive["targets"] = [{"POSITION": self._accessor(each)} for each in offsets]
            if slot["material"] is not None:
                primitive["material"] = self._materials[slot["material"]]
            primitives.append(primitive)
        return primitives

    def _material(self, material: Json) -> Json:
        base, alpha = material["base"], material["alpha"]
        opacity = min(alpha["factor"][0], 1)
        surface: Json = {"baseColorFactor": [*base["factor"], opacity], "metallicFactor": 0}
        entry: Json = {"name": material["name"]}
        if "cutoff" in alpha:
            entry |= {"alphaMode": "MASK", "alphaCutoff": alpha["cutoff"]}
        elif opacity < 1 or "image" in alpha or "alpha_attribute" in alpha:
            entry["alphaMode"] = "BLEND"
        entry["doubleSided"] = not self._scene["always_culled"] and not material["culled"]
        if "image" in base or "image" in alpha:
            surface["baseColorTexture"] = self._texture(base, alpha)
        extensions = {}
        if (emission := material.get("emission")) and (strength := max(emission["factor"])) > 0:
            entry["emissiveFactor"] = [each / max(strength, 1) for each in emission["factor"]]
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": max(strength, 1)}
            if "image" in emission:
                entry["emissiveTexture"] = self._texture(emission, {})
        transmission = material.get("transmission", {"image": None})
        if "image" not in transmission and (share := transmission["factor"][0]):
            extensions["KHR_materials_transmission"] = {"transmissionFactor": share}
        return entry | {"pbrMetallicRoughness": surface, "extensions": extensions}

    def _texture(self, color: Json, alpha: Json) -> Json:
        names = color.get("image"), alpha.get("image")
        key = (*names, alpha.get("output"))
        if key not in self._textures:
            apart = names[1] and (names[0] != names[1] or alpha["output"] != "Alpha")
            merged = self._with_alpha(names[0], alpha["image"], alpha["output"]) if apart else None
            source = self._scene["images"][names[0] or names[1]]
            if merged or "block" in source:
                image: Json = {"bufferView": self._view(merged or self._bytes(source["block"]))}
            else:
                image = {"uri": quote(source["path"].replace("\\", "/"), errors="surrogateescape")}
            self._textures[key] = self._add("textures", {"source": self._add("images", image)})
        reference: Json = {"index": self._textures[key]}
        if transform := (color if names[0] else alpha).get("transform"):
            # Blender's V runs up the image, and glTF's down.
            wide, high, angle, u, v = transform
            offset = [u - high * math.sin(angle), 1 - v - high * math.cos(angle)]
            placed = {"scale": [wide, high], "rotation": angle, "offset": offset}
            reference["extensions"] = {"KHR_texture_transform": placed}
        return reference

    def _with_alpha(self, color: str | None, alpha: str, output: str) -> bytes | None:
        """One PNG of a colour map and a separate opacity map; `None` if either is unreadable."""
        try:
            mask = self._picture(alpha)
            mask = mask.getchannel("A") if output == "Alpha" else mask.convert("L")
            merged = self._picture(color) if color else Image.new("RGBA", mask.size, "white")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return None
        merged.putalpha(mask.resize(merged.size))
        encoded = io.BytesIO()
        merged.save(encoded, "PNG", compress_level=1)
        return encoded.getvalue()

    def _picture(self, name: str) -> Image.Image:
        source = self._scene["images"][name]
        packed = io.BytesIO(self._bytes(source["block"])) if "block" in source else None
        with Image.open(packed or source["path"]) as image:
            return image.convert("RGBA")

    def _bytes(self, block: list[int]) -> memoryview:
        return self._arrays[block[0] : block[0] + block[1]]

    def _array(self, block: list[int], kind: str, *row: int) -> NDArray[Any]:
        return np.frombuffer(self._bytes(block), kind).reshape(-1, *row)

    def _accessor(self, rows: NDArray[Any]) -> int:
        accessor = {
            "bufferView": self._view(rows.tobytes()),
            "componentType": FLOAT if rows.dtype.kind == "f" else UNSIGNED_INT,
            "type": TYPES[rows.shape[1:]],
            "count": len(rows),
        }
        return self._add("accessors", accessor)

    def _view(self, content: bytes | memoryview) -> int:
        view = {"buffer": 0, "byteOffset": self._buffer.tell(), "byteLength": len(content)}
        self._buffer.write(content)
        self._buffer.write(bytes(-len(content) % 4))
        return self._add("bufferViews", view)

    def _add(self, table: str, entry: Json) -> int:
        self._tables.setdefault(table, []).append(entry)
        return len(self._tables[table]) - 1
