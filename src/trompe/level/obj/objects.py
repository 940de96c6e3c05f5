"""An OBJ file as a `Level`."""

from pathlib import Path

import numpy as np

from trompe.level.assembly import Piece, join, place
from trompe.level.model import Level
from trompe.level.sources import read_bytes


def read_obj(path: Path, looks: bool) -> Level:
    points: list[list[float]] = []
    groups: dict[str, list[list[int]]] = {}
    name = ""
    for line in read_bytes(path).decode("utf-8-sig", "replace").splitlines():
        keyword, *words = line.split() or [""]
        if keyword == "v":
            points.append([float(word) for word in words[:3]])
        elif keyword in ("o", "g"):
            name = " ".join(words)
        elif keyword == "f":
            corners = [int(word.partition("/")[0]) for word in words]
            corners = [each - 1 if each > 0 else len(points) + each for each in corners]
            fan = ([corners[0], *corners[at : at + 2]] for at in range(1, len(corners) - 1))
            groups.setdefault(name, []).extend(fan)
    vertices = np.array(points)
    meshes = [join([Piece(vertices, np.array(faces))], name) for name, faces in groups.items()]
    matrices = np.tile(np.eye(4), (len(meshes), 1, 1))
    return place("y", meshes, np.arange(len(meshes)), matrices, [(name,) for name in groups])
