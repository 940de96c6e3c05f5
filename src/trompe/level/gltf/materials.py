"""The materials of glTF primitives. Whatever is broken here is left out, and fails nothing."""

import math
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from trompe.level.gltf.accessors import Accessors
from trompe.level.gltf.document import Entry
from trompe.level.gltf.primitives import Primitive, Rows
from trompe.level.limits import Unreadable
from trompe.level.materials import AlphaMode, Material, factor
from trompe.level.textures import ImageSource, Texture, Wrap

ALPHA_MODES: dict[str, AlphaMode] = {"MASK": "mask", "BLEND": "blend"}
WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
PLAIN = Material()
NOTHING = Entry({}, "")


class MaterialTable:
    """One `Material` for each of the file's, and one `Texture` for each image and wrap."""

    def __init__(self, accessors: Accessors) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._materials: dict[str, tuple[Material, dict[str, Entry]]] = {}
        self._sources: dict[str, ImageSource] = {}
        self._textures: dict[object, Texture] = {}

    def of(
        self, primitive: Primitive, count: int, used: Rows
    ) -> tuple[Material, dict[str, NDArray[Any]]]:
        """The material, and the attributes of those `used` of the primitive's `count` vertices."""
        material, attributes = PLAIN, {}
        with suppress(Unreadable):
            entry = self._document.follow(primitive.entry, "material", "materials")
            if entry.where not in self._materials:
                self._materials[entry.where] = self._read(entry)
            material, references = self._materials[entry.where]
            for name, reference in references.items():
                attributes[name] = _uvs(primitive, count, used, reference)
        with suppress(Unreadable):
            if "NORMAL" in primitive.attributes:
                attributes["normals"] = primitive.per_vertex("NORMAL", count, 3, rows=used)
        with suppress(Unreadable):
            if "COLOR_0" in primitive.attributes:
                colors = primitive.per_vertex("COLOR_0", count, 3, 4, rows=used).clip(0, 1)
                if colors.shape[1] == 3:
                    colors = np.pad(colors, ((0, 0), (0, 1)), constant_values=1)
                attributes["colors"] = colors
        return material, attributes

    def _read(self, entry: Entry) -> tuple[Material, dict[str, Entry]]:
        """The material, and the texture reference behind each set of uvs that it needs."""
        older = entry.extension("KHR_materials_pbrSpecularGlossiness")
        model = older or entry.child("pbrMetallicRoughness")
        prefix = "diffuse" if older else "baseColor"
        color = factor(model.numbers(f"{prefix}Factor", PLAIN.color))
        strength = entry.extension("KHR_materials_emissive_strength") or NOTHING
        emission = np.array(factor(entry.numbers("emissiveFactor", PLAIN.emission)))
        references = {"uvs": model.child(f"{prefix}Texture")}
        if emission.any():
            references["emission_uvs"] = entry.child("emissiveTexture")
        images = {name: self._texture(each) for name, each in references.items() if "index" in each}
        finish = model.child("metallicRoughnessTexture")
        roughness, metallic = factor(
            [1 - older.number("glossinessFactor", 1), 0]
            if older
            else [model.number("roughnessFactor", 1), model.number("metallicFactor", 1)]
        )
        material = Material(
            name=entry.name,
            color=color,
            image=images.get("uvs"),
            alpha_mode=ALPHA_MODES.get(entry.get("alphaMode", ""), "opaque"),
            alpha_cutoff=entry.number("alphaCutoff", PLAIN.alpha_cutoff),
            double_sided=entry.get("doubleSided", False),
            emission=factor(emission * strength.number("emissiveStrength", 1), 1e6),
            emission_image=images.get("emission_uvs"),
            unlit=entry.extension("KHR_materials_unlit") is not None,
            transmission=_transmission(entry, model) * max(color[:3]),
            roughness=roughness,
            metallic=metallic,
            finish_image=self._texture(finish) if "index" in finish else None,
        )
        return material, {name: references[name] for name in images}

    def _texture(self, reference: Entry) -> Texture:
        texture = sampler = image = NOTHING
        with suppress(Unreadable):
            texture = self._document.follow(reference, "index", "textures")
            sampler = self._document.follow(texture, "sampler", "samplers")
        u, v = (WRAPS.get(sampler.whole(key, 0), "repeat") for key in ("wrapS", "wrapT"))
        other = texture.extension("EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds")
        for owner in (texture, other or texture.extension("KHR_texture_basisu") or texture):
            with suppress(Unreadable):
                image = self._document.follow(owner, "source", "images")
                if image.where not in self._sources:
                    self._sources[image.where] = (
                        self._accessors.locate(image.get("uri", ""))
                        if "uri" in image
                        else bytes(self._accessors.view(image))
                    )
                break
        uri = str(image.fields.get("uri", "data:"))
        name = (image.name or image.where) if uri.startswith("data:") else unquote(uri)
        new = Texture(self._sources.get(image.where), name or reference.where, (u, v))
        return self._textures.setdefault((image.where, u, v), new)


def _transmission(material: Entry, model: Entry) -> float:
    """The least anywhere on the surface, so a texture, which may be a window's frame, gives 0."""
    glass = material.extension("KHR_materials_transmission") or NOTHING
    if "transmissionTexture" in glass:
        return 0.0
    # Metal lets no light through. It is the default, but not one that the maker of glass means.
    share, metal = factor(
        [glass.number("transmissionFactor", 0), model.number("metallicFactor", 0)]
    )
    return share * (1 - metal)


def _uvs(primitive: Primitive, count: int, used: Rows, reference: Entry) -> NDArray[Any]:
    transform = reference.extension("KHR_texture_transform") or NOTHING
    channel = transform.whole("texCoord", reference.whole("texCoord", 0))
    scale, offset = transform.numbers("scale", (1, 1)), transform.numbers("offset", (0, 0))
    u, v = (primitive.per_vertex(f"TEXCOORD_{channel}", count, 2, rows=used) * np.array(scale)).T
    angle = transform.number("rotation", 0)
    cos, sin = (math.cos(angle), math.sin(angle)) if math.isfinite(angle) else (1, 0)
    return np.stack([cos * u + sin * v + offset[0], 1 - (cos * v - sin * u + offset[1])], axis=1)
