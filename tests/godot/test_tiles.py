"""Reading horizon files, and the rule of docs/format.md."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from export import proof
from godot import measures

from trompe.horizon_file.assembly import assemble, runs, triangle_counts
from trompe.horizon_file.file import encode
from trompe.horizon_file.selection import sector_of, select

pytestmark = pytest.mark.godot
OLD_FILE = Path(__file__).parents[1] / "horizon_file" / "format-2.glb"
READ = "var data = HorizonResource.new()\ndata._file = FileAccess.get_file_as_bytes(path)\n"
EYES = np.random.default_rng(0).uniform((-500, 0, -500), (500, 120, 500), (8, 3))
VISIT = """
horizon.free()
look(eye, 0)
add_horizon(path)
await settle()
return horizon._view._tiles[0].selection.tiles.map(func(tile): return tile.index)
"""


def in_tiles(baked, eye):
    return np.asarray(eye) @ proof.Y_UP - baked.origin


def test_it_selects_and_places_as_the_reference_does(each_godot, hills):
    baked = replace(hills[1], instance_sectors=hills[1].instance_sectors[:0])
    city = measures.install(each_godot, hills[0], baked, "unsectored")
    measures.open_city(each_godot, city)
    for eye in EYES:
        tiles = select(baked, in_tiles(baked, eye))
        assert sorted(each_godot.run(VISIT, eye=tuple(eye), path=city.horizon)) == tiles
        mesh = assemble(baked, runs(*baked.tile_instances[tiles].T))
        vertices = (mesh.vertices + baked.origin) @ proof.Y_UP.T
        each_godot.run(
            "scenery.free()\nadd_level(path, Color.BLACK)",
            path=each_godot.install_mesh(vertices, mesh.triangles, "assembled"),
        )
        view = proof.View(tuple(eye), np.degrees(np.arctan2(eye[0], eye[2])))
        short, trick, truth = (s[..., 2] < 128 for s in measures.horizon_shots(each_godot, view))
        assert (truth & ~short).sum() > 1000
        assert (trick != truth).sum() <= 5


@pytest.mark.usefixtures("unpooled")
def test_a_level_too_large_to_keep_whole_draws_the_same_in_bounded_memory(each_godot, hills):
    godot = each_godot
    visit = """
        load("res://addons/trompe/horizon/tileset.gd").spare_bytes = room
        horizon.data = horizon.data
        var shots = []
        var held = 0
        for eye in eyes:
            look(eye, 40)
            await settle()
            shots.append(await shot())
            held = max(held, horizon._content.tilesets[0]._built.size())
        return [shots, held]
        """
    measures.open_city(godot, measures.install(godot, *hills, "hills"))
    room = godot.run('return load("res://addons/trompe/horizon/tileset.gd").spare_bytes')
    (streamed, few), (kept, every) = (
        godot.run(visit, room=each, eyes=list(map(tuple, EYES))) for each in (0, room)
    )
    assert few < every == len(hills[1].tile_from)
    assert np.array_equal(streamed, kept)


@pytest.mark.usefixtures("unpooled")
def test_the_flat_look_draws_each_tile_s_sector_and_haze_draws_it_whole(each_godot, hills):
    bits = np.random.default_rng(1).integers(1, 255, len(hills[1].instance_mesh), np.uint8)
    baked = replace(hills[1], instance_sectors=bits)
    measures.open_city(each_godot, measures.install(each_godot, hills[0], baked, "sectors"))
    drawn = []
    for turn in range(8):
        # From so far off, every tile that is selected is in view.
        angle = (turn + 0.5) * np.pi / 4
        eye = (9000 * np.sin(angle), 50, 9000 * np.cos(angle))
        view, seen_from = proof.View(eye, np.degrees(angle)), in_tiles(baked, eye)
        tiles = select(baked, seen_from)
        expected = sum(
            triangle_counts(baked, sector_of(baked.tile_box[tile], seen_from))[tile]
            for tile in tiles
        )
        drawn.append(measures.horizon_load(each_godot, view)[0])
        assert expected <= drawn[-1] <= 1.25 * expected
    each_godot.run("horizon.haze = 0.5")
    whole = measures.horizon_load(each_godot, view)[0]
    assert max(drawn) < whole
    assert 1 <= whole / triangle_counts(baked)[tiles].sum() <= 1.1


@pytest.mark.parametrize("size", [(4, 4), (4096, 4), (132, 260), (1024, 512)])
def test_a_page_read_in_steps_is_the_same_as_one_read_whole(godot, tmp_path, size):
    texels = np.random.default_rng(2).integers(0, 4, 4 * size[0] * size[1], np.uint8) * 80
    (tmp_path / "page").write_bytes(zlib.compress(texels))
    stepped, whole = godot.run(
        """
        var Page = load("res://addons/trompe/horizon/page.gd")
        var deflated = FileAccess.get_file_as_bytes(path)
        return [0, 1 << 62].map(func(deadline):
            var streams: Array[PackedByteArray] = [deflated, deflated]
            var page = Page.new(Vector2i(size[0], size[1]), streams)
            while not page.read_step(deadline):
                pass
            var texture = Page.texture_of(page.read())
            var layers = [0, 1].map(texture.get_layer_data)
            return layers.map(func(layer): return hash(layer.get_data())))
        """,
        path=tmp_path / "page",
        size=size,
    )
    assert stepped == whole


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-100], "damaged"),
        (lambda content: content[:10], "damaged"),
        (lambda content: content[:-4000] + bytes(4000), "damaged"),
        (lambda content: content.replace(b'"trompe":', b'"tromps":'), "damaged"),
        (lambda content: content.replace(b'"version":3', b'"version":4'), "has format 4"),
        (lambda _: OLD_FILE.read_bytes(), "`trompe upgrade FILE`"),
    ],
    ids=["cut", "stub", "zeroed", "foreign", "newer", "older"],
)
def test_a_bad_file_is_refused(godot, hills, tmp_path, damage, cause):
    path = tmp_path / "bad.glb"
    path.write_bytes(damage(encode(hills[1])))
    complaints = godot.complaints(READ + "data.get_distance()", path=path)
    assert cause in complaints[-1]
    assert not any("SCRIPT" in complaint for complaint in complaints)
