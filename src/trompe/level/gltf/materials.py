"""The looks of glTF primitives. Whatever is broken here is left out, and fails nothing."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.level.gltf.accessors import Accessors
from trompe.level.gltf.document import Entry
from trompe.level.gltf.primitives import Primitive
from trompe.level.limits import Unreadable
from trompe.level.looks import AlphaMode, Material

ALPHA_MODES: dict[str, AlphaMode] = {"MASK": "mask", "BLEND": "blend"}
PLAIN = Material()


class Materials:
    def __init__(self, accessors: Accessors) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._materials: dict[str, tuple[Material, Entry]] = {}
        self._images: dict[str, bytes | Path] = {}

    def cutout(self, primitive: Primitive) -> str | None:
        """The name of the primitive's material, if one can see through it."""
        with suppress(Unreadable):
            entry = self._document.follow(primitive.entry, "material", "materials")
            if entry.get("alphaMode", "") in ALPHA_MODES:
                return entry.name or entry.where
        return None

    def dress(
        self, primitive: Primitive, count: int, used: NDArray[np.intp]
    ) -> tuple[Material, dict[str, NDArray[Any]]]:
        """The material, and the attributes of those `used` of the primitive's `count` vertices."""
        material, attributes = PLAIN, {}
        with suppress(Unreadable):
            entry = self._document.follow(primitive.entry, "material", "materials")
            if entry.where not in self._materials:
                self._materials[entry.where] = self._read(entry)
            material, texture = self._materials[entry.where]
            if material.image is not None:
                attributes["uvs"] = _uvs(primitive, count, used, texture)
        with suppress(Unreadable):
            attributes["normals"] = primitive.per_vertex("NORMAL", count, 3)[used]
        with suppress(Unreadable):
            attributes["colors"] = _srgb(primitive.per_vertex("COLOR_0", count, 3, 4)[used])
        return material, attributes

    def _read(self, entry: Entry) -> tuple[Material, Entry]:
        older = entry.extension("KHR_materials_pbrSpecularGlossiness")
        model = older or entry.child("pbrMetallicRoughness")
        prefix = "diffuse" if older else "baseColor"
        texture = model.child(f"{prefix}Texture")
        color = _srgb(np.array([model.numbers(f"{prefix}Factor", PLAIN.color)]))
        material = Material(
            entry.name,
            tuple(color[0].tolist()),
            self._image(texture),
            ALPHA_MODES.get(entry.get("alphaMode", ""), "opaque"),
            entry.number("alphaCutoff", PLAIN.alpha_cutoff),
            entry.get("doubleSided", False),
        )
        return material, texture

    def _image(self, reference: Entry) -> bytes | Path | None:
        sources = []
        with suppress(Unreadable):
            sources.append(texture := self._document.follow(reference, "index", "textures"))
            sources.append(texture.extension("EXT_texture_webp", "EXT_texture_avif") or texture)
        for source in sources:
            with suppress(Unreadable):
                image = self._document.follow(source, "source", "images")
                if image.where not in self._images:
                    self._images[image.where] = (
                        self._accessors.locate(image.get("uri", ""))
                        if "uri" in image
                        else bytes(self._accessors.view(image))
                    )
                return self._images[image.where]
        return None


def _uvs(
    primitive: Primitive, count: int, used: NDArray[np.intp], texture: Entry
) -> NDArray[np.float64]:
    transform = texture.extension("KHR_texture_transform") or Entry({}, "")
    channel = transform.whole("texCoord", texture.whole("texCoord", 0))
    scale, offset = transform.numbers("scale", (1, 1)), transform.numbers("offset", (0, 0))
    u, v = (primitive.per_vertex(f"TEXCOORD_{channel}", count, 2)[used] * np.array(scale)).T
    angle = transform.number("rotation", 0)
    cos, sin = (math.cos(angle), math.sin(angle)) if math.isfinite(angle) else (1, 0)
    return np.stack([cos * u + sin * v + offset[0], 1 - (cos * v - sin * u + offset[1])], axis=1)


def _srgb(linear: NDArray[Any]) -> NDArray[np.float64]:
    colors = np.ones((len(linear), 4))
    colors[:, : linear.shape[1]] = np.clip(np.nan_to_num(linear), 0, 1)
    rgb = colors[:, :3]
    colors[:, :3] = np.where(rgb > 0.0031308, 1.055 * rgb ** (1 / 2.4) - 0.055, 12.92 * rgb)
    return colors.round(7)
