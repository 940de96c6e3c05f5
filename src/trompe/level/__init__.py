"""Level files and scene graphs, read into shared meshes and their placements."""

from trompe.level.looks import Looks, Material, Part
from trompe.level.model import Level, Mesh, Up
from trompe.level.reading import read_level

__all__ = ["Level", "Looks", "Material", "Mesh", "Part", "Up", "read_level"]
