"""Runs inside Blender: the meshes, materials and placements of a scene as it renders."""

import hashlib
import json
import os
import runpy
from array import array
from pathlib import Path
from typing import Any, BinaryIO

import bpy

describe_material = runpy.run_path(str(Path(__file__).with_name("shading.py")))["describe"]

DRAWABLE = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
# Frames sampled of the scene's range and of each action's, and of all of them together.
SAMPLES, MOST_FRAMES = 8, 32


class Dump:
    def __init__(self, file: BinaryIO, honour_blend_mode: bool) -> None:
        self._file, self._honour_blend_mode = file, honour_blend_mode
        self._blocks: dict[bytes, list[int]] = {}
        self._mesh_numbers: dict[str, int] = {}
        self._trails: dict[tuple[str, ...], int] = {}
        self._matrices, self._placements = array("f"), array("i")
        self._numbers: dict[Any, int] = {}
        self._motions: dict[int, list[int]] = {}
        self._poses: dict[int, list[list[int]]] = {}
        self._collections = collection_trails(bpy.context.scene.collection, ())
        self._frames = frames_to_sample()
        self.materials: dict[str, Any] = {}
        self.images: dict[str, Any] = {}
        self.drawn: set[str] = set()
        """Objects that were placed, that placed others, or whose mesh was."""

    def add(self, depsgraph: Any, only: set[str] | None = None) -> None:
        """`only` names hidden objects, which are dumped as such."""
        meshes: dict[Any, int] = {}
        trails: dict[Any, int] = {}
        for instance in depsgraph.object_instances:
            shape = instance.object
            owner = (instance.parent if instance.is_instance else shape).original
            if only is not None and owner.name_full not in only:
                continue
            self.drawn.add(owner.name_full)
            # Curves, text and metaballs come twice, the second time as a mesh.
            if shape.type != "MESH" or not instance.show_self:
                continue
            if instance.is_instance:
                self.drawn.update((shape.original.name_full, f"mesh {shape.data.name_full}"))
            slots = [slot.material for slot in shape.material_slots]
            worn = (self._material(each, shape.color[:3]) for each in slots or [None])
            key = shape.data.as_pointer(), *worn
            if key not in meshes:
                meshes[key] = self._mesh(shape, key[1:])
            if meshes[key] < 0:
                continue
            names = owner.name_full, shape.name
            if names not in trails:
                trails[names] = self._trail(owner, shape.name)
            seen = only is None and owner.visible_camera and not owner.is_holdout
            if only is None and self._frames:
                self._numbers[identity(instance)] = len(self._placements) // 3
            self._placements.extend((meshes[key], trails[names], seen))
            self._matrices.extend(numbers_of(instance.matrix_world))

    def add_motion(self, depsgraph: Any, set_frame: Any) -> None:
        """Where the placements are at other frames, and the points of those that may bend."""
        matrices: dict[int, array[float]] = {}
        for count, frame in enumerate(self._frames):
            set_frame(frame, 0.0)
            # What is gone at this frame has been scaled to nothing.
            found = dict.fromkeys(self._numbers.values(), array("f", [0] * 15 + [1]))
            for instance in depsgraph.object_instances:
                number, shape = self._numbers.get(identity(instance)), instance.object
                if number is not None and shape.type == "MESH":
                    found[number] = numbers_of(instance.matrix_world)
                    if may_bend(shape.original):
                        points = self._column(shape.data.vertices, "co", "f", 3)
                        self._poses.setdefault(number, []).append(points)
            for number, matrix in found.items():
                rest = self._matrices[16 * number : 16 * number + 16]
                if number in matrices or matrix != rest:
                    matrices.setdefault(number, rest * count).extend(matrix)
        self._motions = {number: self._block(each) for number, each in matrices.items()}

    def manifest(self) -> dict[str, Any]:
        return {
            "meshes": [json.loads(mesh) for mesh in self._mesh_numbers],
            "trails": list(self._trails),
            "placements": self._block(self._placements),
            "matrices": self._block(self._matrices),
            "motions": self._motions,
            "poses": self._poses,
            "materials": self.materials,
            "images": self.images,
            "libraries": [absolute_path(each) for each in bpy.data.libraries],
        }

    def _trail(self, owner: Any, leaf: str) -> int:
        """Collections, then parents, then the object, then what it instances."""
        names = [owner.name] if leaf == owner.name else [owner.name, leaf]
        ancestor = owner.parent
        while ancestor:
            names.insert(0, ancestor.name)
            ancestor = ancestor.parent
        trail = (*self._collections.get(owner.name_full, ()), *names)
        return self._trails.setdefault(trail, len(self._trails))

    def _mesh(self, shape: Any, materials: tuple[str | None, ...]) -> int:
        """Its number, which equal meshes share; -1 if it has no faces."""
        mesh = shape.to_mesh()
        try:
            if mesh is None or not len(mesh.polygons):
                return -1
            mesh.calc_loop_triangles()
            entry = {
                "points": self._column(mesh.vertices, "co", "f", 3),
                "corner_points": self._column(mesh.loops, "vertex_index", "i", 1),
                "triangles": self._column(mesh.loop_triangles, "loops", "i", 3),
                "slot_of": self._column(mesh.loop_triangles, "material_index", "i", 1),
                "slots": [self._slot(mesh, material) for material in materials],
            }
        finally:
            shape.to_mesh_clear()
        return self._mesh_numbers.setdefault(json.dumps(entry), len(self._mesh_numbers))

    def _material(self, material: Any, object_color: tuple[float, ...]) -> str | None:
        """Its key in `materials`. One that reads the object's colour has a key for each."""
        if material is None:
            return None
        key: str = material.name_full
        if key not in self.materials:
            self.materials[key] = describe_material(
                material.original, self._image, self._honour_blend_mode
            )
        plain = self.materials[key]
        if "object_color" in plain["base"]:
            key = f"{key} {object_color}"
            factor = [a * b for a, b in zip(plain["base"]["factor"], object_color, strict=True)]
            self.materials[key] = plain | {"base": plain["base"] | {"factor": factor}}
        return key

    def _slot(self, mesh: Any, material: str | None) -> dict[str, Any]:
        """The material, and the UV map and colour attributes that it reads."""
        slot: dict[str, Any] = {"material": material}
        wanted = self.materials[material] if material else {"base": {"color_attribute": ""}}
        if "uv_map" in wanted:
            rendered = [layer.name for layer in mesh.uv_layers if layer.active_render]
            uv_map = wanted["uv_map"] or next(iter(rendered), "UVMap")
            if uv_map in mesh.uv_layers:
                slot["uvs"] = self._column(mesh.uv_layers[uv_map].data, "uv", "f", 2)
        colors = mesh.color_attributes
        for term, use in (("base", "color_attribute"), ("alpha", "alpha_attribute")):
            if len(colors) and use in wanted.get(term, ()):
                default = colors[min(max(colors.render_color_index, 0), len(colors) - 1)]
                layer = colors.get(wanted[term][use], default)
                slot[use] = layer.domain, self._column(layer.data, "color", "f", 4)
        return slot

    def _image(self, image: Any) -> str:
        name: str = image.name_full
        if name not in self.images:
            packed = image.packed_file
            source = {"block": self._block(packed.data)} if packed else {}
            self.images[name] = source or {"path": absolute_path(image)}
        return name

    def _column(self, rows: Any, name: str, kind: str, width: int) -> list[int]:
        values = array(kind, [0]) * (width * len(rows))
        rows.foreach_get(name, values)
        return self._block(values)

    def _block(self, content: Any) -> list[int]:
        """Offset and length in bytes."""
        digest = hashlib.sha256(content).digest()
        if digest not in self._blocks:
            self._blocks[digest] = [self._file.tell(), self._file.write(content)]
            self._file.write(bytes(-self._file.tell() % 4))
        return self._blocks[digest]


def identity(instance: Any) -> tuple[Any, ...]:
    owner = instance.parent if instance.is_instance else instance.object
    place = tuple(instance.persistent_id) if instance.is_instance else ()
    return owner.original.name_full, instance.object.name, place


def numbers_of(matrix: Any) -> "array[float]":
    return array("f", [number for row in matrix for number in row])


def may_bend(shape: Any) -> bool:
    return bool(len(shape.modifiers) or getattr(shape.data, "shape_keys", None))


def frames_to_sample() -> list[int]:
    """None if nothing is animated."""
    scene = bpy.context.scene
    ranges = [tuple(action.frame_range) for action in bpy.data.actions if action.users]
    if not ranges and not any(each.animation_data for each in bpy.data.objects):
        return []
    frames = sorted(
        {
            round(first + (last - first) * step / (SAMPLES - 1))
            for first, last in (*ranges, (scene.frame_start, scene.frame_end))
            for step in range(SAMPLES)
        }
    )
    last = len(frames) - 1
    return sorted({frames[last * step // (MOST_FRAMES - 1)] for step in range(MOST_FRAMES)})


def absolute_path(block: Any) -> str:
    library = None if isinstance(block, bpy.types.Library) else block.library
    return str(os.path.normpath(bpy.path.abspath(block.filepath, library=library)))


def collection_trails(collection: Any, above: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    trails = {each.name_full: above for each in collection.objects}
    for child in collection.children:
        trails = {**collection_trails(child, (*above, child.name)), **trails}
    return trails
