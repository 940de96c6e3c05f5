from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from glb_writer import box, write_glb
from hypothesis import given, settings
from hypothesis import strategies as st

from trompe import TrompeError
from trompe.level import read_level
from trompe.silhouettes.assembly import assemble
from trompe.silhouettes.choice import NO_CELL, cell_at, choose, pieces_of
from trompe.silhouettes.file import decode, is_horizon_file, load

FORMAT_1 = Path(__file__).with_name("format-1.glb")
"""Written by the first release, from a made-up town on hills. It must never be written again."""


def drawn(baked, eye, cell):
    return assemble(baked, choose(baked, pieces_of(baked, cell), eye, baked.distance))


def test_a_file_of_format_1_opens_whole():
    baked = load(FORMAT_1)
    assert (baked.distance, baked.error, baked.up, baked.level_name) == (60, 8, "z", "made.glb")
    assert {trail[0] for trail in baked.names} == {"hills", "house", "spire"}
    eye = (-70, 20, 12)
    vertices, triangles = drawn(baked, eye, cell_at(baked, eye))
    assert (len(triangles), len(drawn(baked, eye, NO_CELL)[1])) == (2419, 2899)
    assert vertices[:, 2].max() == pytest.approx(100, abs=1e-3)


def test_saving_and_loading_changes_nothing(tmp_path):
    baked = load(FORMAT_1)
    baked.save(tmp_path / "again.glb")
    again = load(tmp_path / "again.glb")
    for field in fields(baked):
        np.testing.assert_equal(getattr(again, field.name), getattr(baked, field.name))


@pytest.mark.parametrize(("up", "axis"), [("y", 1), ("z", 2)])
def test_a_gltf_reader_sees_the_level_in_its_own_frame(tmp_path, up, axis):
    replace(load(FORMAT_1), up=up, origin=(0, 0, 1000)).save(tmp_path / "h.glb")
    assert read_level(tmp_path / "h.glb").bounds()[1][axis] == pytest.approx(1100, abs=1e-3)


def test_a_newer_format_is_refused_by_name():
    content = FORMAT_1.read_bytes().replace(b'"version":1,', b'"version":7,')
    with pytest.raises(TrompeError, match=r"h\.glb: horizon format 7 is newer .* upgrade"):
        decode(content, "h.glb")


def test_a_plain_model_is_no_horizon(tmp_path):
    path = write_glb(tmp_path / "a.glb", [box()])
    assert not is_horizon_file(path)
    with pytest.raises(TrompeError, match=r"a\.glb: not a horizon file"):
        load(path)


def test_a_failed_save_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(TrompeError, match="taken: cannot write"):
        load(FORMAT_1).save(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@given(st.integers(0, FORMAT_1.stat().st_size - 1))
def test_a_cut_file_is_refused(length):
    with pytest.raises(TrompeError, match="cut short"):
        decode(FORMAT_1.read_bytes()[:length], "h.glb")


@settings(max_examples=300)
@given(st.integers(0, 2**32 - 1))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_is_refused_at_load_or_can_be_drawn(seed):
    rng = np.random.default_rng(seed)
    content = np.frombuffer(FORMAT_1.read_bytes(), np.uint8).copy()
    content[rng.integers(0, rng.choice([2000, len(content)]), 3)] = rng.choice([0, 48, 57, 255], 3)
    try:
        baked = decode(content.tobytes(), "h.glb")
    except TrompeError as error:
        assert str(error).startswith("h.glb: ")
    else:
        eye = rng.uniform(-100, 100, 3)
        vertices, triangles = drawn(baked, eye, cell_at(baked, eye))
        assert triangles.max(initial=0) <= len(vertices)
