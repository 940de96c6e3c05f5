"""MTL files. Whatever is missing or broken in one is left out, and fails nothing."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from trompe.level.limits import Unreadable
from trompe.level.looks import Material
from trompe.level.sources import neighbour, read_bytes

MAP_OPTIONS = re.compile(
    r"(?:-(?:o|s|t|mm)(?:\s+[-+.,\deE]+(?=\s)){1,3}\s+"
    r"|-(?:blendu|blendv|boost|bm|cc|clamp|imfchan|texres|type|colorspace)\s+\S+\s+)*"
)


def as_text(name: bytes) -> str:
    """Bytes that are not UTF-8 are shown as escapes, so different names stay different."""
    return name.decode("utf-8-sig", "backslashreplace")


def read_materials(obj: Path, libraries: Iterable[bytes], looks: bool) -> dict[str, Material]:
    names = []
    for library in dict.fromkeys(map(as_text, libraries)):
        # The line is either one name with spaces in it or several names.
        names += [library.strip('"'), *library.split()]
    found = dict.fromkeys(filter(None, (neighbour(obj.parent, name) for name in names)))
    materials: dict[str, Material] = {}
    # A renamed pair of files still has the old name inside.
    for path in found or [obj.with_suffix(".mtl")]:
        with suppress(Unreadable):
            materials = _parse(as_text(read_bytes(path)), path.parent, looks) | materials
    return materials


def _parse(text: str, folder: Path, looks: bool) -> dict[str, Material]:
    materials, name = {"": Material()}, ""
    for line in text.splitlines():
        keyword, rest = [*line.strip().split(maxsplit=1), "", ""][:2]
        keyword, material = keyword.lower(), materials[name]
        if keyword == "newmtl":
            name, material = rest, Material(rest)
        elif keyword == "kd" and (rgb := _fractions(rest)):
            material = replace(material, color=(*(rgb * 3)[:3], material.color[3]))
        elif keyword == "d" and (alpha := _fractions(rest)) and 0 < alpha[0] < 1:
            material = replace(material, color=(*material.color[:3], alpha[0]), alpha_mode="blend")
        elif keyword == "map_d" and material.alpha_mode == "opaque":
            material = replace(material, alpha_mode="mask")
        elif keyword == "map_kd" and looks:
            image = MAP_OPTIONS.sub("", rest, count=1).strip('"')
            material = replace(material, image=neighbour(folder, image))
        materials[name] = material
    return materials


def _fractions(text: str) -> list[float]:
    try:
        words = text.partition("#")[0].replace(",", ".").split()
        return [min(1.0, max(0.0, float(word))) for word in words]
    except ValueError:
        return []
