import ctypes
import io
from dataclasses import replace

import numpy as np
import pytest
from glb_writer import box
from hosts import in_hosts
from hypothesis import given
from hypothesis import strategies as st
from panda3d import core as p3d
from PIL import Image
from studio.levels import FAR, write_town

import trompe
from trompe.level import (
    Billboard,
    Level,
    Material,
    Materials,
    Mesh,
    Section,
    Texture,
    load_scenery,
    read_level,
)
from trompe.studio.counting import drawn_by
from trompe.studio.materials import SceneLights
from trompe.studio.scenery import Lighting, build_scenery, origin_of, triangles_of
from trompe.studio.subject import Subject

EVEN_LIGHT = Lighting(sun=(0, 0, 0), sky=(1, 1, 1), ground=(1, 1, 1))
QUAD = np.array([[0, 1, 2], [0, 2, 3]], np.uint32)


def level_of(mesh, matrices=None, up="z"):
    matrices = np.eye(4)[None] if matrices is None else matrices
    count = len(matrices)
    return Level("test", up, [mesh], np.zeros(count, np.intp), matrices, [()] * count)


def poster(material, normals=None):
    """It fills the view of a camera at the origin."""
    corners = np.array([[-1.0, 1, -1], [1, 1, -1], [1, 1, 1], [-1, 1, 1]]) * 5
    uvs = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    return Mesh(corners, QUAD, Materials((Section(0, 2, material),), uvs, normals=normals))


def png(*rows):
    encoded = io.BytesIO()
    Image.fromarray(np.array(rows, np.uint8).repeat(32, 0).repeat(32, 1)).save(encoded, "PNG")
    return encoded.getvalue()


@given(st.integers(0, 10**6), st.sampled_from([0.5, 5, 500]), st.booleans())
def test_every_triangle_is_placed_once_and_faces_outward(seed, cell, lit):
    random = np.random.default_rng(seed)
    vertices, triangles = box((-1, -1, -1), (1, 1, 1))
    matrices = np.tile(np.eye(4), (5, 1, 1))
    matrices[:, :3] = random.normal(size=(5, 3, 4)) * (1, 1, 1, 20)
    level = level_of(Mesh(vertices, triangles.astype(np.uint32)), matrices, up="y")
    scenery = build_scenery(level, cell, origin=(1, 2, 3), lighting=Lighting() if lit else None)
    found = np.concatenate([triangles_of(each.node()) for each in scenery.children]).astype(float)

    placed = vertices[triangles].mean(axis=1) @ matrices[:, :3, :3].mT + matrices[:, None, :3, 3]
    expected = placed.reshape(-1, 3)[:, [0, 2, 1]] * (1, -1, 1) - (1, 2, 3)
    assert np.sort(found.mean(axis=1), axis=0) == pytest.approx(np.sort(expected, axis=0), abs=1e-4)
    volume = 8 * np.abs(np.linalg.det(matrices)).sum()
    assert np.linalg.det(found).sum() / 6 == pytest.approx(volume, rel=1e-3)


@in_hosts("plain")
def test_a_huge_ground_is_clear_at_the_feet_and_fogged_far_off(stage):
    ground = Mesh(np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * 5000, QUAD)
    build_scenery(level_of(ground), 50).reparent_to(stage.render)
    stage.defer(trompe.Atmosphere(100, color=(1, 0, 0), shader=False).destroy)
    stage.base.camera.set_z(2)
    column = stage.picture(2)[:, 160]
    assert column[-1].tolist() == [0, 0, 0]
    assert column[96:, 0].max() == 255


@in_hosts("plain")
def test_a_texture_is_upright_and_its_cut_outs_show_the_sky(stage):
    image = png([(255, 0, 0, 255), (0, 255, 0, 255)], [(255, 255, 0, 255), (0, 0, 0, 0)])
    material = Material(color=(1, 0.214, 1, 1), image=Texture(image), alpha_mode="mask")
    build_scenery(level_of(poster(material)), 50, lighting=EVEN_LIGHT).reparent_to(stage.render)
    stage.set_background((0, 0, 1, 1))
    corners = stage.picture()[[10, 10, -10, -10], [10, -10, 10, -10]]
    assert np.abs(corners - [(255, 0, 0), (0, 128, 0), (255, 128, 0), (0, 0, 255)]).max() <= 1


@in_hosts("plain")
@pytest.mark.parametrize("mode", ["mask", "blend"])
def test_black_scenery_has_cut_outs_too_and_a_billboard_faces_the_eye(stage, mode):
    image = Texture(png([(255, 0, 0, 255), (0, 255, 0, 40)]))
    card = poster(Material(image=image, alpha_mode=mode))
    card.vertices[:, 1] = 0
    level = replace(level_of(card), billboards=np.array([Billboard.AXIS], np.uint8))
    build_scenery(level, 50).reparent_to(stage.render)
    stage.set_background((0, 0, 1, 1))
    stage.base.camera.set_pos_hpr((-4, 0, 0), (-90, 0, 0))
    assert stage.picture()[90, [100, 220]].tolist() == [[0, 0, 0], [0, 0, 255]]


@in_hosts("plain")
@pytest.mark.parametrize("lighting", [None, EVEN_LIGHT])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_face_is_culled_from_behind_unless_it_has_two_sides(stage, lighting, mirror):
    stage.set_background((0, 0, 1, 1))

    def covers(y, heading, **material):
        level = level_of(poster(Material(**material)), np.diag([mirror, 1.0, 1, 1])[None])
        scenery = build_scenery(level, 50, lighting=lighting)
        scenery.reparent_to(stage.render)
        stage.base.camera.set_pos_hpr((0, y, 0), (heading, 0, 0))
        middle = stage.picture()[90, 160].tolist()
        scenery.remove_node()
        return middle != [0, 0, 255]

    assert covers(0, 0) and not covers(10, 180) and covers(10, 180, double_sided=True)


@in_hosts("plain")
@pytest.mark.parametrize("lighting", [None, EVEN_LIGHT, SceneLights(exact=True)])
@pytest.mark.parametrize(
    ("material", "shows"),
    [
        ({"color": (0, 0, 0, 0.6), "alpha_mode": "blend"}, 0.4),
        ({"color": (0, 0, 0, 0.45), "alpha_mode": "blend"}, 0.55),
        ({"color": (0, 0, 0, 0.2), "transmission": 0.7}, 0.7),
        ({"color": (0, 0, 0, 0.2)}, 0),
    ],
)
def test_water_and_glass_show_what_is_behind_them(stage, lighting, material, shows):
    scenery = build_scenery(level_of(poster(Material(**material))), 50, lighting=lighting)
    scenery.reparent_to(stage.render)
    stage.set_background((0, 0, 1, 1))
    assert stage.picture()[90, 160] == pytest.approx((0, 0, 255 * shows), abs=2)


@in_hosts("plain")
@pytest.mark.parametrize("cell", [1, 500])
def test_each_copy_has_its_own_colour(stage, cell):
    matrices = np.tile(np.eye(4), (2, 1, 1))
    matrices[:, 0, 3] = -5, 5
    colors = np.float32([(1, 0.214, 0, 1), (0, 0, 1, 1)])
    level = replace(level_of(poster(Material()), matrices), colors=colors)
    build_scenery(level, cell, lighting=EVEN_LIGHT).reparent_to(stage.render)
    assert np.abs(stage.picture()[90, [100, 220]] - [(255, 128, 0), (0, 0, 255)]).max() <= 1


@pytest.mark.parametrize(("batch_triangles", "batches"), [(0, 64), (40, 16), (10_000, 1)])
def test_light_batches_are_merged(batch_triangles, batches):
    matrices = np.tile(np.eye(4), (64, 1, 1))
    matrices[:, :2, 3] = 10 * np.argwhere(np.ones((8, 8))) - 35
    vertices, triangles = box()
    level = level_of(Mesh(vertices, triangles.astype(np.uint32)), matrices)
    cells = build_scenery(level, 10, batch_triangles=batch_triangles).children
    assert len(cells) == batches
    assert sum(len(triangles_of(each.node())) for each in cells) == level.triangle_count


@in_hosts("plain")
def test_a_broken_texture_leaves_the_materials_colour(stage):
    material = Material(color=(0, 1, 0, 1), image=Texture(png([(255, 0, 0, 255)])[:50]))
    build_scenery(level_of(poster(material)), 50, lighting=EVEN_LIGHT).reparent_to(stage.render)
    assert stage.picture()[90, 160].tolist() == [0, 255, 0]


@in_hosts("plain")
@pytest.mark.parametrize("normal", [None, (0, -1, 0), (0, 1, 0)])
def test_the_side_that_faces_the_sun_is_lit_whatever_its_normals(stage, normal):
    normals = normal and np.tile(np.float32(normal), (4, 1))
    level = level_of(poster(Material(color=(1, 0, 0, 1)), normals), np.diag([-2.0, 1, 1, 1])[None])
    sun = Lighting((0, -0.6, 0.8), (1, 1, 1), (0, 0, 0), (0, 0, 0))
    build_scenery(level, 50, lighting=sun).reparent_to(stage.render)
    assert stage.picture()[90, 160, 0] == pytest.approx(0.6 * 255, abs=2)


@in_hosts("plain")
@pytest.mark.parametrize(("normal", "share"), [(None, 1), ((0, -0.6, 0.8), 0.6)])
def test_the_lit_look_s_level_is_shaded_by_its_own_normals(stage, normal, share):
    normals = normal and np.tile(np.float32(normal), (4, 1))
    level = level_of(poster(Material(color=(1, 0, 0, 1)), normals))
    scenery = build_scenery(level, 50, lighting=SceneLights())
    scenery.reparent_to(stage.render)
    scenery.set_light(scenery.attach_new_node(p3d.DirectionalLight("from behind the eye")))
    assert stage.picture()[90, 160, 0] == pytest.approx(share * 255, abs=2)


@in_hosts("plain")
def test_far_from_the_origin_the_horizon_lines_up_with_the_scenery(stage, tmp_path):
    level = read_level(write_town(tmp_path / "town.glb"))
    level.matrices[:, :3, 3] += (85_000.3, 0, -447_000.7)
    subject = Subject(load_scenery(level), trompe.bake(level, distance=FAR), FAR)
    assert origin_of(level) == pytest.approx((85_000.3, 447_000.7, 24.5), abs=0.1)
    subject.scenery().reparent_to(stage.render)
    stage.set_background((1, 1, 1, 1))
    stage.base.camera.set_z(-20)
    truth = stage.picture()[..., 0] < 255
    subject.new_horizon().reparent_to(stage.render)
    stage.base.camLens.set_far(FAR)
    assert 0.3 < truth.mean() < 0.9
    assert ((stage.picture()[..., 0] < 255) != truth).sum() < 100


@in_hosts("plain")
def test_triangles_are_counted_as_opengl_counts_them(stage, tmp_path):
    level = read_level(write_town(tmp_path / "town.glb"))
    build_scenery(level, FAR / 2).reparent_to(stage.render)
    trompe.Horizon(trompe.bake(level, distance=FAR), color=(1, 0, 0)).reparent_to(stage.render)
    stage.base.camLens.set_far(FAR)
    stage.base.camera.set_pos(p3d.LPoint3f(0, -190, 5))
    stage.step()

    address_of = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    address_of.restype = ctypes.c_void_p
    generate, begin, end, result = (
        ctypes.CFUNCTYPE(None)(address_of(name))
        for name in (b"glGenQueries", b"glBeginQuery", b"glEndQuery", b"glGetQueryObjectuiv")
    )
    primitives_generated, query, counted = 0x8C87, ctypes.c_uint(), ctypes.c_uint()
    generate(1, ctypes.byref(query))
    begin(primitives_generated, query)
    stage.step()
    end(primitives_generated)
    result(query, 0x8866, ctypes.byref(counted))
    assert 48 < drawn_by(stage.base.cam).triangles == counted.value
