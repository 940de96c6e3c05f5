"""Parts merged into tiles, saved, and taken out again. No baker, no window."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import pytest
from horizon_file.samples import FORMAT_1, FORMAT_2_LIVE, drawn, leaves, tree
from hypothesis import given, settings
from hypothesis import strategies as st
from live.scenes import kit_of
from panda3d import core as p3d
from scipy.spatial import KDTree

from trompe import TrompeError
from trompe.horizon_file.atlas import Atlas
from trompe.horizon_file.data import BLENDED, HorizonData, Page
from trompe.horizon_file.file import decode, encode, load
from trompe.horizon_file.selection import cut, select
from trompe.horizon_file.validation import validate
from trompe.level.materials import to_linear
from trompe.live.keys import Labels
from trompe.live.kits import Models, Placement
from trompe.live.merging import tile_of
from trompe.live.pieces import parts_in
from trompe.live.world import World

EMPTY = HorizonData(distance=100, error=2)
MODELS = Models(kit_of())


def part(key, data):
    label = Labels().of(key)
    return label, parts_in(replace(data, names=[(label, *trail) for trail in data.names]))[label]


def placed(key, *places, model="hut", scale=1):
    label, matrices = Labels().of(key), np.tile(np.diag([scale] * 3 + [1.0]), (len(places), 1, 1))
    matrices[:, :2, 3] = places
    return label, MODELS.part([Placement(model, each) for each in matrices], (label,), 100)


def reopened(world, removed=frozenset(), models=None):
    return decode(encode(world.as_file(removed, models)), "saved")


def corners(data, tiles=None, unless=None):
    """For each corner that is drawn: its place, node, linear colour and emission, in one order."""
    rows = []
    for tile in leaves(data) if tiles is None else tiles:
        mesh, names = drawn(data, [tile])
        color = np.ones((len(names), 3))
        emission = np.zeros((len(names), 3))
        for column, index in (
            (data.vertex_color, mesh.rows),
            (data.instance_color, mesh.instances),
        ):
            color *= to_linear(column[index, :3] / 255) if len(column) else 1
        if len(data.vertex_emission):
            emission += to_linear(data.vertex_emission[mesh.rows, :3] / 255)
        for at, (u, v) in enumerate(data.vertex_uv[mesh.rows] if len(data.vertex_uv) else ()):
            if u >= 0:
                page = data.pages[data.tile_page[tile] if u >= 2 else data.shared_page]
                texel = int(v * page.height), int(u % 2 * page.width)
                color[at] *= to_linear(page.texels(page.color)[texel][:3] / 255)
                if page.emission:
                    emission[at] += to_linear(page.texels(page.emission)[texel][:3] / 255)
        numbers = [sum(map(ord, "".join(data.names[name][-1:]))) for name in names]
        found = np.c_[mesh.vertices + data.origin, numbers, color, emission * data.emission_scale]
        rows += [found[at] for at in mesh.triangles.ravel() if unless not in data.names[names[at]]]
    return np.reshape(rows, (-1, 10))


def assert_same(found, *wanted):
    wanted = np.concatenate([found[:0], *wanted])
    assert len(found) == len(wanted)
    for some, others in ((found, wanted), (wanted, found)):
        # Emission is rounded to a byte again where its scale changes.
        assert not len(some) or KDTree(others).query(some, p=np.inf)[0].max() < 0.04


def shape(seed):
    data = replace(tree(seed), kit=None, emission_scale=1.0 + seed % 2)
    if seed % 3 == 0:  # With no colour at all.
        blank = {name: rows for name, rows in vars(EMPTY).items() if name.startswith("vertex_")}
        data = replace(data, **blank, pages=(), shared_page=-1, tile_page=data.tile_page * 0 - 1)
    return replace(data, origin=(64.0 * seed, -128.0, 0.0))


@settings(max_examples=8)
@given(st.lists(st.dictionaries(st.integers(0, 3), st.none() | st.integers(0, 30)), max_size=3))
def test_any_run_of_changes_and_restarts_leaves_the_last_of_each_in_its_own_colours(sessions):
    scenery, parts = shape(7), {}
    file = scenery
    for changes in sessions:
        world = World(file)
        for key, seed in changes.items():
            world.put(*((Labels().of(key), None) if seed is None else part(key, shape(seed))))
        parts |= changes
        file = reopened(world)
        wanted = [corners(shape(seed)) for seed in parts.values() if seed is not None]
        assert_same(corners(file), corners(scenery), *wanted)


def test_a_merged_tile_draws_what_its_pieces_did():
    world = World(EMPTY)
    for seed in (1, 2, 3, 4):
        world.put(*part(seed, shape(seed)))
    world.put(*placed("kit", (0, 0), (300, 20)))
    waiting, found = world.tree.roots(), []
    for node in waiting:
        waiting += node.children
        validate(tile := tile_of(node.pieces, node.box, EMPTY))
        found += [] if node.children else [corners(tile)]
    assert_same(np.concatenate(found), corners(reopened(world)))


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_any_mix_of_tiles_shows_each_part_once_and_no_lod_too_near(seed):
    rng, world = np.random.default_rng(seed), World(EMPTY)
    places = rng.uniform(-3000, 3000, (12, 2)) * rng.choice([0.1, 1, 30], (12, 1))
    for key, place in enumerate(places):
        world.put(*placed(key, place))
    data = world.as_file(set(), None)
    mesh, names = drawn(data, cut(data, rng.random(len(data.tile_box)) < 0.5))
    assert len(set(mesh.instances)) == len(set(names)) == 12
    eye = (*rng.uniform(-1000, 1000, 2), 0)
    for tile in select(data, eye):
        rows = data.instances_of(tile)
        coarse = data.mesh_ranges[data.instance_mesh[rows], 3] < 24
        assert (np.linalg.norm(data.instance_matrix[rows, :, 3] - eye, axis=1)[coarse] >= 300).all()


def test_a_wide_world_of_many_parts_and_a_sea_is_at_most_32_tiles_in_any_view():
    world, rng = World(EMPTY), np.random.default_rng(0)
    for at in np.ndindex(20, 20):
        world.put(*placed(at, *(np.add(at, rng.random((60, 2)) / 3) * 90 - 900)))
    world.put(*placed("sea", (0, 0), scale=1e4))
    data = world.as_file(set(), None)
    for x, y, heading in rng.uniform(-700, 700, (30, 3)):
        boxes = data.tile_box[select(data, (x, y, 0)), :, :2] - (x, y)
        sides = np.array([[np.cos(each), np.sin(each)] for each in heading + np.radians([0, 90])])
        reach = (boxes[:, :, None] * sides).max(axis=1).sum(axis=2)
        assert 4 < (reach > 0).all(axis=1).sum() <= 32


def nodes_of(world):
    nodes = world.tree.roots()
    for node in nodes:
        nodes += node.children
    return set(nodes)


def test_an_edit_renews_one_path_and_a_long_walk_leaves_nothing_behind():
    world, sizes = World(EMPTY), []
    for x in range(60):
        for y in range(4):
            world.put(*placed((x, y), *[(130 * x, 130 * y)] * 90))
            world.put(Labels().of((x - 10, y)), None)
        before = nodes_of(world)
        sizes.append(len(world.tree._held) + len(world.tree._nodes) + len(world._parts))
    assert max(sizes[30:]) <= 1.2 * max(sizes[:30])
    world.put(*placed((55, 1), (130 * 55, 130)))
    renewed = nodes_of(world) - before
    assert len(before) > 40 and renewed
    assert all(len(renewed.intersection(node.children)) <= 1 for node in renewed)
    assert all(node.box[0] < 130 * 55 < node.box[3] for node in renewed)
    assert all(node.box[1] < 130 < node.box[4] for node in renewed)


def test_water_is_never_merged_with_land():
    water, world = shape(3), World(EMPTY)
    world.put(*part("lake", replace(water, tile_flags=water.tile_flags | BLENDED)))
    world.put(*part("land", shape(3)))
    data = reopened(world)
    for tile, flags in enumerate(data.tile_flags):
        keys = {data.names[name][0] for name in drawn(data, [tile])[1]}
        assert keys <= {"::'lake'" if flags & BLENDED else "::'land'"}


@pytest.mark.parametrize(("file", "node"), [(shape(4), "house 2"), (load(FORMAT_1), "spire")])
def test_a_removed_node_is_saved_in_no_tile_even_where_it_was_merged(file, node):
    saved = reopened(World(file), {node})
    for before, after in ((leaves(file), leaves(saved)), (file.roots, saved.roots)):
        assert len(corners(saved, after)) < len(corners(file, before))
        assert_same(corners(saved, after), corners(file, before, unless=node))
    assert not len(saved.instance_sectors)


def test_the_parts_that_format_2_saved_still_go_by_their_keys():
    file = load(FORMAT_2_LIVE)
    world = World(file)
    assert world.put("::(2, 1)", None) and not world.put("::(9, 1)", None)
    assert_same(corners(reopened(world)), corners(file, unless="::(2, 1)"))


def test_saving_again_and_again_adds_nothing_and_keeps_the_kit():
    world = World(shape(5))
    world.put(*part("baked", shape(4)))
    world.put(*placed("kit", (0, 0), (900, 0)))
    files = [reopened(world, models=MODELS)]
    for _ in range(3):
        models = Models(files[-1])
        files.append(reopened(World(files[-1], models), models=models))
    assert_same(corners(files[-1]), corners(files[0]))
    assert len(encode(files[-1])) <= 1.02 * len(encode(files[1]))
    assert len(files[-1].vertices) == len(files[1].vertices) and "hut" in models


def test_a_kit_that_is_given_at_every_start_does_not_grow_the_shared_page():
    file, kit, sizes = shape(5), Models(tree(1)), []
    for _ in range(4):
        file = reopened(World(file), models=kit)
        sizes.append(file.pages[0].width * file.pages[0].height)
    assert sizes[-1] == sizes[1]
    assert_same(corners(file), corners(shape(5)))


def test_changes_are_made_again_to_a_reloaded_file():
    first = World(EMPTY)
    for key in range(3):
        first.put(*part(key, shape(key)))
    world = World(saved := reopened(first))
    world.put("::0", None)
    world.put(*part(1, shape(8)))
    again = world.on(shape(9)).on(saved)
    assert_same(corners(reopened(again)), corners(shape(8)), corners(shape(2)))


def test_pages_that_do_not_fit_are_halved_and_equal_ones_share_a_place():
    pages = [Page.of(np.full((50, 70, 4), 10 * (at % 20), "u1")) for at in range(60)]
    for side in (1024, 128, 16):
        atlas = Atlas(pages, side)
        texels = atlas.images()[0]
        assert max(texels.shape) <= side and len({*map(atlas.place_of, pages)}) == 20
        for at, page in enumerate(pages):
            corner, size = np.array(atlas.place_of(page))
            for u, v in (corner + 0.01 * size, corner + 0.99 * size):
                assert texels[int(v * len(texels)), int(u * texels.shape[1]), 0] == 10 * (at % 20)


def test_equal_keys_have_one_label_in_every_run_and_different_keys_never_do():
    @dataclass(frozen=True)
    class Chunk:
        x: int

    Side = Enum("Side", "EAST")
    equal = [(1, 1.0), ((np.int64(1), "a"), (1, "a")), (Chunk(2), Chunk(2)), (Side.EAST,) * 2]
    equal += [(p3d.LVector3f(1, 2, 3), p3d.LVector3f(1, 2, 3)), (np.str_("a"), "a")]
    assert all(Labels().of(one) == Labels().of(other) for one, other in equal)
    labels, nodes = Labels(), [p3d.NodePath("same"), p3d.NodePath("same")]
    different = [1, "1", (1,), "(1)", b"1", 1.5, None, Chunk(1), object(), object(), *nodes]
    assert len({*map(labels.of, different), *map(labels.of, different)}) == len(different)
    with pytest.raises(TrompeError, match="hashable"):
        labels.of([1, 2])
