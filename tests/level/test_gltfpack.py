"""Files from an independent writer: quantized, meshopt-compressed and instanced."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from glb_writer import box, write_glb

from trompe.level import read_level

TOOLS = Path(__file__).parents[2] / "node_modules" / ".bin"


@pytest.mark.parametrize(
    ("options", "extension"),
    [
        ("-c -vi -vpn", b"EXT_meshopt_compression"),
        ("-cc -mi", b"EXT_mesh_gpu_instancing"),
        ("-cz -mi -vpf", b"KHR_meshopt_compression"),
    ],
)
def test_a_packed_level_has_the_same_triangles_and_bounds(tmp_path, options, extension):
    gltfpack = shutil.which("gltfpack", path=TOOLS)
    if not gltfpack:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("gltfpack is not installed")
    nodes = [
        {"mesh": at % 2, "translation": [9 * at, 0, -at], "rotation": [0, 0.6, 0, 0.8]}
        for at in range(8)
    ]
    plain = write_glb(tmp_path / "plain.glb", [box(), box((-1, 0, -2), (1, 9, 2))], nodes)
    packed = tmp_path / "packed.glb"
    subprocess.run([gltfpack, "-i", plain, "-o", packed, *options.split()], check=True)
    assert extension in packed.read_bytes()
    level = read_level(packed)
    assert (level.triangle_count, len(level.meshes)) == (96, 2)
    assert np.allclose(level.bounds(), read_level(plain).bounds(), atol=0.01)
