"""A lit horizon file keeps the roughness and metallic of most of its level."""

import numpy as np
import pytest
from glb_writer import Gltf, box
from PIL import Image

import trompe
from trompe.horizon_file.file import decode, encode
from trompe.level import read_level
from trompe.level.finish import typical_finish

TIN = {"roughnessFactor": 0.1}
PAINT = {"roughnessFactor": 0.4, "metallicFactor": 0}
MAPPED = {"roughnessFactor": 0.5, "metallicRoughnessTexture": {"index": 0}}


def write(folder, large, small):
    nodes = [{"mesh": 0, "scale": [9, 9, 9]}, {"mesh": 1, "translation": [20, 0, 0]}]
    made = Gltf([box(), box()], nodes, images=[{"uri": "map.png"}], textures=[{"source": 0}])
    made.json["materials"] = [{"pbrMetallicRoughness": each} for each in (large, small)]
    for index, mesh in enumerate(made.json["meshes"]):
        mesh["primitives"][0]["material"] = index
    return made.write(folder / "level.glb")


@pytest.mark.parametrize(
    ("large", "small", "expected"),
    [(PAINT, TIN, (0.4, 0)), (TIN, PAINT, (0.1, 1)), (MAPPED, PAINT, (0.3, 0.2))],
)
def test_the_largest_surface_decides(tmp_path, large, small, expected):
    Image.fromarray(np.full((2, 2, 3), (0, 153, 51), np.uint8)).save(tmp_path / "map.png")
    assert typical_finish([read_level(write(tmp_path, large, small))]) == expected


def test_a_missing_map_does_not_make_it_metal(tmp_path):
    assert typical_finish([read_level(write(tmp_path, MAPPED, PAINT))]) == (1, 0)


def test_the_file_holds_it_and_opens_without_it(tmp_path):
    content = encode(trompe.bake(write(tmp_path, PAINT, TIN), distance=20, lit=True))
    assert decode(content, "new").roughness == 0.4
    assert decode(content.replace(b'"roughness":', b'"unheard_o":'), "earlier").roughness == 1


def test_a_new_roughness_redoes_no_task(tmp_path):
    cache, counts = {}, []
    for roughness in (0.4, 0.7):
        path = write(tmp_path, PAINT | {"roughnessFactor": roughness}, TIN)
        assert trompe.bake(path, distance=20, lit=True, cache=cache).roughness == roughness
        counts.append(len(cache))
    assert counts[0] == counts[1] > 0
