"""A bake always ends, and says why."""

import json
from itertools import chain

import numpy as np
import pytest
from baker.probing import bake, finest
from glb_writer import box, write_glb
from hypothesis import given, settings
from hypothesis import strategies as st
from made_levels import dressed, level_of, placing, terrain

import trompe
from trompe.baker.census import frame_costs
from trompe.cli import main
from trompe.level import Material, Texture


def degenerate(rng):
    """Triangles among a few points, some of which are repeated, in line, or a hair apart."""
    points = rng.integers(0, 4, (6, 3)) * rng.choice([0, 1, 10, 10], 3).astype(float)
    a, b = rng.choice(points, (2, 6))
    hairs = rng.normal(size=(6, 3)) * 10.0 ** rng.integers(-14, -1, (6, 1))
    points = np.r_[points, a, (a + b) / 2, a + hairs, a + (b - a) * rng.random((6, 1)) + hairs]
    used, triangles = np.unique(rng.integers(0, 30, (rng.integers(1, 40), 3)), return_inverse=True)
    return points[used], triangles.reshape(-1, 3)


def any_material(rng):
    def texture():
        pixels = rng.integers(0, 256, (*rng.integers(1, 20, 2), 4), np.uint8)
        return Texture(pixels, wrap=(*rng.choice(["repeat", "clamp", "mirror"], 2).tolist(),))

    return Material(
        image=texture(),
        alpha_mode=str(rng.choice(["opaque", "opaque", "mask", "blend"])),
        double_sided=bool(rng.integers(2)),
        emission=(rng.choice([0.0, 1, 50]),) * 3,
        emission_image=texture() if rng.integers(2) else None,
        unlit=not rng.integers(5),
    )


def hard_level(seed):
    rng = np.random.default_rng(seed)
    scales = rng.normal(size=(rng.integers(4), 3)) * rng.choice([1, 1, 1, 1, 1e-9, 0], 3)
    copies = [placing(rng.normal(size=3) * 9, each, rng.normal()) for each in scales]
    sections = [(degenerate(rng), any_material(rng)) for _ in range(rng.integers(1, 3))]
    level = dressed(("soup", sections, *copies), linear=bool(rng.integers(2)))
    uvs = level.meshes[0].materials.uvs
    uvs[:] = rng.normal(size=uvs.shape) * rng.choice([0, 1, 1e3, 1e7, 1e30])
    return level


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lit", [False, True])
@pytest.mark.parametrize("count", [4, pytest.param(40, marks=pytest.mark.slow)])
def test_slivers_repeats_and_huge_uvs_give_a_sound_file_or_a_clear_error(lit, count):
    @settings(max_examples=count)
    @given(st.integers(0, 2**32 - 1), st.floats(20, 500))
    def holds(seed, distance):
        assert_sound(hard_level(seed), distance, lit)

    holds()


def assert_sound(level, distance, lit):
    try:
        baked = bake(level, distance=distance, error=8, lit=lit)
    except trompe.TrompeError as error:
        assert "large enough" in str(error) or "nothing" in str(error)
    else:
        (low, high), vertices = level.bounds(), finest(baked).vertices
        margin = np.linalg.norm(high - low) / 4 + distance / 20
        assert (
            len(vertices) and (low - margin < vertices).all() and (vertices < high + margin).all()
        )


@pytest.mark.parametrize("lit", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["instances", "meshes", "one mesh", "a hair apart"])
def test_a_heap_of_boxes_in_one_place_costs_what_one_does(kind, lit):
    count = 1000
    vertices, triangles = mesh = box((0, 0, 0), (10, 10, 30))
    jitter = np.random.default_rng(0).normal(size=(count, 3)) * 1e-4 * (kind == "a hair apart")
    if kind == "meshes":
        things = [(f"box{index}", mesh) for index in range(count)]
    elif kind == "one mesh":
        offsets = 8 * np.arange(count).repeat(12)[:, None]
        things = [
            ("boxes", (np.tile(vertices, (count, 1)), np.tile(triangles, (count, 1)) + offsets))
        ]
    else:
        things = [("box", mesh, *map(placing, jitter))]
    baked, one = (bake(level_of(*each), lit=lit) for each in (things, [("box", mesh)]))
    assert len(finest(baked).triangles) <= 4 * len(finest(one).triangles)
    assert np.ptp(finest(baked).vertices, axis=0) == pytest.approx([10, 10, 30], abs=0.01)


@pytest.mark.parametrize("flags", [[], ["--lit"], ["--lit", "--kit"]], ids=str)
def test_every_stage_reports_its_progress_from_start_to_end(tmp_path, capsys, flags):
    nodes = [{"mesh": 1, "name": "hill", "translation": [x, 0, 9]} for x in (-90, 0, 90)]
    meshes = [terrain(300, 12, 5), terrain(20, 8, 9)]
    level = write_glb(tmp_path / "a.glb", meshes, [{"mesh": 0}, *nodes])
    options = ["--up", "z", "--distance", "50", "--jobs", "1", "--progress", "json"]
    assert main(["bake", str(level), "-o", str(tmp_path / "h.glb"), *options, *flags]) == 0
    lines = [
        each for each in map(json.loads, capsys.readouterr().err.splitlines()) if "stage" in each
    ]
    stages = {each["stage"]: [] for each in lines}
    for each in lines:
        stages[each["stage"]].append((each["done"], each["total"]))
    for steps in stages.values():
        assert steps[0][0] == 0 and steps[-1][0] == steps[-1][1]
    wanted = ["Reading", "Finding shapes", "Simplifying objects", "Texturing objects"]
    wanted += [] if "--kit" in flags else ["Finding the skyline", "Making tiles", "Packing"]
    assert stages.keys() >= {*wanted}


@pytest.mark.parametrize("lit", [False, True])
def test_a_least_size_that_leaves_nothing_gets_a_message(lit):
    with pytest.raises(trompe.TrompeError, match="nothing in it is large enough"):
        trompe.bake(level_of(("box", box())), lit=lit, min_size=5000)


PUBLIC_LEVELS = {
    "auster": 300,
    "delft_zup.obj": 100,
    "desert_track_draco.glb": None,
    "etoile.glb": 100,
    "indoor_dungeon.obj": None,
    "indoor_room.glb": None,
    "kit_city_grid.glb": 200,
    "munich.glb": 150,
    "night_city.glb": 700,
    "truck_town": 80,
}
"""With their far planes, where they have one."""


def test_no_public_level_is_missing_from_the_list(shared_data):
    assert {path.name for path in (shared_data / "levels").iterdir()} <= PUBLIC_LEVELS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC_LEVELS)
def test_every_public_level_bakes_lit(shared_data, name):
    path = shared_data / "levels" / name
    level = next(chain(path.glob("*.gltf"), path.glob("*.obj"))) if path.is_dir() else path
    baked = bake(level, distance=PUBLIC_LEVELS[name], up="z" if "zup" in name else None, lit=True)
    assert baked.lit and baked.vertex_color[:, :3].any()
    triangles = frame_costs(baked)["triangles_per_frame"]
    if name == "night_city.glb" and 200_000 < triangles < 350_000:
        pytest.xfail("its walkways and towers take more than the aim: see docs/benchmarks.md")
    assert 0 < triangles <= 200_000
