"""The roughness and metallic that most of a level's surface has."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from trompe.level.materials import Material, Section
from trompe.level.model import Level, Mesh
from trompe.level.textures import decode

MOST_MATERIALS = 16
"""Only those with the most area count, since each may have a texture to decode."""
SAMPLES = 256
"""Triangles of a section, from which its area is estimated."""


def typical_finish(levels: Iterable[Level]) -> tuple[float, float]:
    """The medians by area. A mean would make everything a little metallic for a few tin roofs."""
    areas: defaultdict[Material, float] = defaultdict(float)
    for level in levels:
        squares = (level.matrices[:, :3, :3] ** 2).sum(axis=(1, 2))
        for mesh, placed in zip(level.meshes, np.bincount(level.mesh_of, squares), strict=False):
            for section in mesh.sections:
                areas[section.material] += placed * _area(mesh, section)
    real = (each for each in areas.items() if 0 < each[1] < np.inf)
    largest = heapq.nlargest(MOST_MATERIALS, real, key=lambda each: each[1])
    if not largest:
        return Material.roughness, Material.metallic
    finishes, weights = np.array([_of(each) for each, _ in largest]), [each for _, each in largest]
    order = finishes.argsort(axis=0)
    below = np.take(weights, order).cumsum(axis=0)
    middle = order[(below >= below[-1] / 2).argmax(axis=0), [0, 1]]
    roughness, metallic = finishes[middle, [0, 1]].round(3).tolist()
    return roughness, metallic


def _area(mesh: Mesh, section: Section) -> float:
    count = section.stop - section.start
    rows = np.linspace(section.start, section.stop - 1, min(count, SAMPLES)).astype(np.intp)
    a, b, c = mesh.vertices[mesh.triangles[rows].T]
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() * count / max(len(rows), 1))


def _of(material: Material) -> tuple[float, float]:
    if material.finish_image is None:
        return material.roughness, material.metallic
    pixels = decode(material.finish_image, quiet=True)
    if pixels is None:
        return Material.roughness, Material.metallic
    _, rough, metal, _ = pixels.mean(axis=(0, 1)) / 255
    return material.roughness * rough, material.metallic * metal
