"""What holds for the tree of tiles of any level."""

import numpy as np
import pytest
from baker.probing import bake, drawn, finest, first_hits, names_drawn
from glb_writer import box
from hypothesis import given, settings
from hypothesis import strategies as st
from made_levels import arch, dressed, house, lathe, level_of, placing, terrain
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from trompe.baker.geometry.bvh import Bvh
from trompe.baker.pipeline import bake_part
from trompe.baker.settings import Settings
from trompe.horizon_file.data import BLENDED, LAST_MIP, ONE_SIDED, TILE_PAGE
from trompe.horizon_file.selection import cut, select
from trompe.level import Material, Texture

WIDTH, FAR = 500, 60
seeds = st.integers(0, 2**32 - 1)


def village(seed):
    """Houses and sheds of all sizes on hills, all in noise, and a lake."""
    rng = np.random.default_rng(seed)
    noise = Material(image=Texture(rng.integers(0, 256, (8, 8, 3), np.uint8)))
    hills = terrain(WIDTH, int(rng.integers(12, 40)), rng.uniform(4, 20), seed)

    def plots(count):
        places = rng.choice(hills[0], count) * (0.9, 0.9, 1)
        return [placing(each, rng.uniform(0.5, 1.5), rng.uniform(0, 6)) for each in places]

    water = Material(color=(0, 0.1, 0.4, 0.5), alpha_mode="blend")
    return dressed(
        ("hills", [(hills, noise)]),
        ("house", [(house(), noise)], *plots(25)),
        ("shed", [(box((0, 0, 0), (2, 2, 2)), Material())], *plots(40)),
        ("lake", [(terrain(WIDTH / 2, 2, 0), water)]),
    )


@pytest.fixture(scope="module", params=[(0, False), (1, True), (2, False), (3, True)], ids=str)
def baked(request):
    seed, lit = request.param
    baked = bake(village(seed), distance=FAR, error=6, lit=lit)
    assert any(baked.children_of(each) for root in baked.roots for each in baked.children_of(root))
    return baked


def any_cut(baked, seed):
    """Any mix of levels, as while tiles are pending."""
    return cut(baked, np.random.default_rng(seed).random(len(baked.tile_from)) < 0.4)


@settings(max_examples=15)
@given(seeds)
def test_any_mix_of_levels_meets_edge_to_edge(baked, seed):
    mesh = drawn(baked, any_cut(baked, seed))
    triangles = mesh.triangles[mesh.names[mesh.triangles[:, 0]] == baked.names.index(("hills",))]
    points, welded = np.unique(mesh.vertices, axis=0, return_inverse=True)
    corners = welded.ravel()[triangles]
    edges = np.sort(np.stack([corners, corners[:, [1, 2, 0]]], axis=-1).reshape(-1, 2))
    _, edge_of, uses = np.unique(edges, axis=0, return_inverse=True, return_counts=True)
    fins = (np.sort(uses[edge_of].reshape(-1, 3)) == (1, 1, 3)).all(axis=1)  # They close nothing.
    edges, uses = np.unique(edges[~fins.repeat(3)], axis=0, return_counts=True)
    from_rim = WIDTH / 2 - np.abs(points[edges[uses == 1], :2]).max(axis=-1)
    assert len(from_rim) and from_rim.max() < 20


@settings(max_examples=15)
@given(seeds)
def test_no_ray_from_above_falls_through_any_mix_of_levels(baked, seed):
    solid = [tile for tile in any_cut(baked, seed) if not baked.tile_flags[tile] & BLENDED]
    starts = np.random.default_rng(seed).uniform(-0.45, 0.45, (3000, 3)) * WIDTH + (0, 0, WIDTH)
    assert (first_hits(drawn(baked, solid), starts, np.array([0, 0, -1.0])) >= 0).all()


@pytest.mark.parametrize("samples", [2, 60])
def test_a_plain_round_the_level_is_one_tile_that_meets_the_rest(samples):
    plain, far_out = terrain(30 * FAR, samples, 0), placing((11 * FAR, 0, 0), 0.5)
    houses = [placing((x, y, 0)) for x in range(-40, 41, 20) for y in range(-40, 41, 20)]
    level = level_of(("plain", plain), ("house", house(), *houses), ("arch", arch(), far_out))
    baked = bake(level, distance=FAR)
    assert len(select(baked, (0, 0, 2))) < 16
    assert {"plain", "house", "arch"} == set(names_drawn(baked))
    starts = np.random.default_rng(0).uniform(-14, 14, (20_000, 3)) * (FAR, FAR, 0) + (0, 0, 99)
    for seed in range(3):
        mesh = drawn(baked, any_cut(baked, seed))
        assert (first_hits(mesh, starts, np.array([0, 0, -1.0])) >= 0).all()


def test_a_tile_s_box_holds_its_mesh_and_its_children_which_are_finer(baked):
    for tile, (low, high) in enumerate(baked.tile_box):
        children = baked.children_of(tile)
        own = drawn(baked, [tile]).vertices - baked.origin
        points = np.r_[own, baked.tile_box[children].reshape(-1, 3)]
        assert (low <= points).all() and (points <= high).all()
        assert (baked.tile_from[children] <= baked.tile_from[tile]).all()


def test_a_tile_s_flags_tell_what_it_holds(baked):
    for tile, flags in enumerate(baked.tile_flags):
        mesh = drawn(baked, [tile])
        is_water = mesh.names == baked.names.index(("lake",))
        assert (is_water == bool(flags & BLENDED)).all()
        one_sided = len(baked.vertex_one_sided) and baked.vertex_one_sided[mesh.rows].any()
        assert bool(flags & ONE_SIDED) == bool(one_sided)
        assert (mesh.names[mesh.triangles] == mesh.names[mesh.triangles[:, :1]]).all()


def test_every_house_is_in_one_leaf(baked):
    mesh = finest(baked)
    for name in np.flatnonzero([each == ("house",) for each in baked.names]):
        assert len(np.unique(mesh.instances[mesh.names == name])) == 1


def charts(baked, meshes, own):
    """The (low, high) texture coordinates of each connected piece that is on that kind of page."""
    for first, count, start, length in baked.mesh_ranges[np.unique(meshes)].tolist():
        uvs, triangles = baked.vertex_uv[first:][:count], baked.triangles[start:][:length]
        triangles = triangles[uvs[triangles[:, 0], 0] // TILE_PAGE == own]
        place = np.unique(uvs, axis=0, return_inverse=True)[1].ravel()
        ends = place[triangles].ravel(), place[triangles[:, [1, 2, 0]]].ravel()
        chart = connected_components(coo_array((np.ones(len(ends[0])), ends), (count, count)))[1]
        for each in np.unique(chart[ends[0]]):
            points = uvs[chart[place] == each] - (TILE_PAGE * own, 0)
            yield points.min(axis=0), points.max(axis=0)


def test_charts_stay_on_their_page_and_share_no_texel_of_any_mipmap(baked):
    assert bool(baked.pages) == baked.lit
    for at, page in enumerate(baked.pages):
        tiles = np.flatnonzero(baked.tile_page == at)
        own = at != baked.shared_page
        meshes = [baked.instance_mesh[baked.instances_of(tile)] for tile in tiles]
        boxes = np.array(
            [*charts(baked, np.concatenate(meshes) if own else baked.instance_mesh, own)]
        )
        assert len(boxes) and boxes.min() >= 0 and boxes.max() <= 1
        blocks = (boxes * (page.width, page.height) // 2**LAST_MIP).astype(int)
        taken = np.zeros((page.height, page.width), int)
        for (x, y), (right, top) in blocks:
            taken[y : top + 1, x : right + 1] += 1
        assert taken.max() == 1


def test_the_last_mipmap_keeps_the_ground_s_colour_up_to_its_charts_edges():
    shades = np.random.default_rng(0).integers(150, 256, (64, 64, 1), np.uint8).repeat(3, 2)
    grass = Material(image=Texture(shades))
    baked = bake(dressed(("ground", [(terrain(200, 12, 1), grass)])), distance=FAR, lit=True)
    darkest = []
    for tile in np.flatnonzero(baked.tile_page >= 0):
        page, uvs = baked.pages[baked.tile_page[tile]], baked.vertex_uv[drawn(baked, [tile]).rows]
        block, reds = 2**LAST_MIP, page.texels(page.color)[..., 0]
        mip = reds.reshape(page.height // block, block, -1, block).mean(axis=(1, 3))
        places = (uvs[uvs[:, 0] > 1] - (TILE_PAGE, 0))[:, ::-1] * mip.shape - 0.5
        darkest.append(ndimage.map_coordinates(mip, places.T, order=1, mode="nearest").min())
    assert min(darkest) >= 145


def test_the_few_objects_of_a_light_level_are_fine_enough_for_a_zoom():
    turns = np.linspace(0, np.pi, 33)
    dome = lathe([(14 * np.sin(turn), 30 - 30 * np.cos(turn)) for turn in turns], sides=48)
    baked = bake(level_of(("dome", dome, placing(), placing((300, 0, 0)))), distance=200)
    mesh = finest(baked)
    crown = dome[0][dome[0][:, 2] > 45]
    gaps = Bvh(mesh.vertices[mesh.triangles]).nearest(crown)[0]
    assert gaps.max() < Settings(200, 2).tolerance / 2


def test_a_part_keeps_its_sides_since_its_neighbour_may_go():
    vertices, triangles = box((0, 0, 0), (20, 20, 40))
    open_end = triangles[(vertices[triangles, 0] < 20).any(axis=1)]
    part = bake_part(dressed(("half a tower", [((vertices, open_end), Material())])), FAR, 2, False)
    assert len(part.vertex_one_sided) and part.vertex_one_sided.all()
