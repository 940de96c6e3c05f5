"""Parts and kits, against three.js's own true pictures."""

import base64

import numpy as np
import pytest
from export import proof
from export.browser import picture_of
from export.three_stage import assert_true_horizon, three_ways, under

from trompe.cli import main

BOTH = under("plain", slow="webgpu")
MODELS = """
    const canvas =
      Object.assign(new OffscreenCanvas(2, 2).getContext('2d'), { fillStyle: '#e02000' });
    canvas.fillRect(0, 0, 2, 1);
    Object.assign(canvas, { fillStyle: '#20a000' }).fillRect(0, 1, 2, 1);
    const map = Object.assign(new THREE.CanvasTexture(canvas.canvas), { colorSpace: 'srgb' });
    const mesh = (name, geometry, paint) =>
      Object.assign(new THREE.Mesh(geometry, new THREE.MeshStandardMaterial(paint)), { name });
    const models = [
      mesh('house', new THREE.BoxGeometry(14, 30, 14).translate(0, 15, 0), { map }),
      mesh('', new THREE.SphereGeometry(9, 64, 32).translate(0, 9, 0), { color: 0xc0a000 }),
      mesh('sign', new THREE.BoxGeometry(60, 60, 2), { color: 0xc00000, fog: false }),
    ];
    const placeOf = (at) => new THREE.Matrix4().makeRotationY(at)
      .setPosition((at % 20) * 45 - 440, 0, Math.floor(at / 20) * 45 - 440);
    const placed = (at) => {
      const copy = models[at % 2].clone();
      copy.applyMatrix4(placeOf(at));
      return copy;
    };
"""


@pytest.fixture
def empty(page):
    """A lit horizon with nothing in it, and a level with nothing in it."""
    page.run(
        """stage.horizon.dispose();
        stage.level.removeFromParent();
        stage.horizon = await new Horizon(null, { distance: 100, lit: true }).ready;
        stage.scene.add(stage.horizon, (stage.level = new THREE.Group())).fog.far = 2000;
        stage.camera.position.y = 40;"""
    )
    return page


@pytest.fixture
def with_kit(empty, folder):
    if not (folder / "models.kit.glb").exists():
        script = (
            "return (await exportLevel(new THREE.Group().add(...models), stage.renderer, options))"
        )
        content = empty.run(MODELS + script + ".toBase64()", options={"kit": True, "frames": 0})
        (folder / "models.glb").write_bytes(base64.b64decode(content))
        command = ["bake", str(folder / "models.glb"), "--kit", "--lit", "--distance", "100"]
        assert not main([*command, "-o", str(folder / "models.kit.glb"), "--jobs", "1"])
    empty.run("await stage.swap('models.kit.glb', { lit: true })")
    return empty


@pytest.fixture
def house(with_kit):
    """With one textured part in view."""
    with_kit.run(
        """stage.horizon.setPart(0, 'house', new THREE.Matrix4().setPosition(70, 30, 200));
        await stage.settle();"""
    )
    assert len(np.unique(picture_of(with_kit.run("return stage.picture()"))[..., 0])) > 2
    return with_kit


def assert_true_colours(page, most=3):
    (short, trick, truth), triangles = three_ways(page)
    beyond = (short != truth).any(axis=2)
    assert beyond.sum() > 2000
    assert np.abs(trick - truth)[beyond].mean() <= most
    assert proof.horizon_figures([(short, trick, truth)])["near_pixels_changed"] == 0
    assert page.run("return stage.horizon.pending") == 0
    return triangles


@BOTH
def test_kit_models_by_name_and_by_mesh_have_their_textures_and_lods(with_kit):
    in_full = with_kit.run(
        MODELS
        + """for (let at = 0; at < 400; at++) {
          const mesh = placed(at);
          stage.level.add(mesh);
          if (at % 4 === 0) stage.horizon.setPart(at, 'house', placeOf(at));
          else if (at % 4 === 2) stage.horizon.setPart([at, 0], [['house', placeOf(at)]]);
          else stage.horizon.setPart(at, mesh);
        }
        return 200 * models[1].geometry.index.count / 3;"""
    )
    assert assert_true_colours(with_kit, most=4) < in_full / 10
    calls = "stage.level.visible = false; stage.draw(); const { render } = stage.renderer.info;"
    assert with_kit.run(calls + "return render.drawCalls ?? render.calls") <= 32


@BOTH
def test_other_meshes_are_drawn_as_given_in_their_own_colours(empty):
    empty.run(
        """const box = new THREE.BoxGeometry(20, 40, 20);
        const copies = new THREE.InstancedMesh(box, new THREE.MeshStandardMaterial(), 9);
        for (let at = 0; at < 9; at++) {
          copies.setMatrixAt(at, new THREE.Matrix4().setPosition(50 * at - 150, 20, 250));
          copies.setColorAt(at, new THREE.Color(at / 9, 1 - at / 9, 0));
        }
        const lamp = new THREE.Mesh(box, new THREE.MeshBasicMaterial({ color: 0xffc000 }));
        lamp.position.set(50, 60, 180);
        lamp.scale.x = -1;
        stage.level.add(copies, lamp);
        const own = [copies.clone(), lamp.clone()];
        own[1].geometry = box.clone();
        stage.horizon.setPart('chunk', own);
        own[1].geometry.attributes.position.array.fill(0);
        own[1].geometry.dispose();"""
    )
    assert_true_colours(empty, most=1.5)


@under(slow="plain webgpu")
def test_parts_take_no_fog_if_their_material_takes_none(with_kit):
    with_kit.run(
        MODELS
        + """stage.scene.fog.far = 500;
        const lamp = new THREE.MeshStandardMaterial({ color: 0xffc000, fog: false });
        const own = new THREE.Mesh(new THREE.BoxGeometry(60, 60, 60), lamp);
        own.position.set(0, 30, 260);
        const sign = models[2].clone();
        sign.position.set(100, 30, 260);
        stage.level.add(own, sign);
        stage.horizon.setPart('own', own);
        stage.horizon.setPart('kit', 'sign', new THREE.Matrix4().setPosition(sign.position));"""
    )
    assert_true_colours(with_kit, most=1.5)


@BOTH
def test_a_baked_node_goes_in_the_next_frame_and_comes_back(page, town):
    whole, gone, pending = page.run(
        """const { material } = stage.level;
        await stage.swap('horizon.bin', {}, 'nodes.glb');
        stage.level.traverse((mesh) => (mesh.material &&= material));
        const whole = stage.picture();
        window.towers = stage.level.children.filter(({ name }) => /^tower.?[02468]$/.test(name));
        for (const tower of towers) stage.horizon.removePart(tower.removeFromParent().name);
        return [whole, stage.picture(), stage.horizon.pending];"""
    )
    shot, _ = three_ways(page)
    assert pending == 0
    assert (picture_of(gone) == shot[1]).all()
    assert (picture_of(whole) != shot[1]).any(axis=2).sum() > 500
    assert_true_horizon([shot])
    page.run(
        """stage.level.add(...towers);
        for (const tower of towers) stage.horizon.setPart(tower.name, tower);"""
    )
    assert_true_horizon([three_ways(page)[0]])


def test_the_old_shape_shows_until_the_new_one_does(with_kit):
    pictures, rebuilt = with_kit.run(
        MODELS
        + """const { horizon } = stage;
        const at = (x, z, size =
          3) => new THREE.Matrix4().makeScale(size, size, size).setPosition(x, 0, z);
        const gl = stage.renderer.getContext();
        const upload = gl.texSubImage2D.bind(gl);
        let bytes = 0;
        gl.texSubImage2D = (...given) => (upload(...given), (bytes += given.at(-1).byteLength));
        stage.draw(); // The kit's own meshes are not counted.
        bytes = 0;
        for (let key = 0; key < 400; key++) horizon.setPart(key, placed(key));
        horizon.setPart('keep', 'house', at(70, 200));
        await stage.settle();
        const pictures = [stage.picture()];
        for (let frame = 0; frame < 60; frame++) stage.draw(); // Until all are uploaded.
        const forAll = bytes;
        horizon.setPart('keep', 'house', at(70, 200, 5));
        while (horizon.pending) pictures.push(stage.picture());
        pictures.push(stage.picture());
        return [pictures, bytes / forAll - 1];"""
    )
    assert pictures[0] != pictures[-1]
    assert set(pictures) == {pictures[0], pictures[-1]}
    assert 0 < rebuilt < 0.3


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ("'castle'", "no model named 'castle'"),
        ("42", "a part is an Object3D"),
        ("'house', [1, 2, 3]", "must be a Matrix4"),
        ("'house', new THREE.Matrix4().setPosition(NaN, 0, 0)", "not a number"),
        ("new THREE.Mesh(new THREE.PlaneGeometry(9, 9, 200, 200))", "over 50000 triangles"),
        ("new THREE.Mesh(new THREE.BoxGeometry().setIndex([0, 1, 99]))", "past the last vertex"),
    ],
)
def test_a_part_that_cannot_be_read_logs_once_and_keeps_its_shape(with_kit, part, cause):
    blank, before, after = with_kit.run(
        """const blank = stage.picture();
        stage.horizon.setPart('keep', 'house', new THREE.Matrix4().setPosition(70, 30, 200));
        await stage.settle();
        const before = stage.picture();
        stage.horizon.setPart('keep', PART);
        await stage.settle();
        return [blank, before, stage.picture()];""".replace("PART", part)
    )
    assert blank != before == after
    assert cause in with_kit.complaints.pop()


def test_a_part_that_cannot_be_read_does_not_take_the_edit_before_it(with_kit):
    blank, placed, removed = with_kit.run(
        """const { horizon } = stage;
        const edited = async (edit) => {
          edit();
          horizon.setPart('keep', 'castle');
          await stage.settle();
          return stage.picture();
        };
        const place = new THREE.Matrix4().setPosition(70, 30, 200);
        return [
          stage.picture(),
          await edited(() => horizon.setPart('keep', 'house', place)),
          await edited(() => horizon.removePart('keep')),
        ];"""
    )
    assert blank == removed != placed
    assert len(with_kit.complaints) == 2
    with_kit.complaints.clear()


def test_a_key_that_is_set_in_every_frame_holds_up_no_other(with_kit):
    blank, after = with_kit.run(
        """const { horizon } = stage;
        const blank = stage.picture();
        const heavy = new THREE.Mesh(new THREE.SphereGeometry(1, 150, 150));
        horizon.setPart('heavy', heavy);
        horizon.setPart('keep', 'house', new THREE.Matrix4().setPosition(70, 30, 200));
        for (let frame = 0; frame < 300 && stage.picture() === blank; frame++) {
          horizon.setPart('heavy', heavy);
        }
        return [blank, stage.picture()];"""
    )
    assert blank != after


@under("plain", slow="webgpu fallback")
def test_tiles_outlast_the_growth_of_their_atlases(house):
    before, after = house.run(
        """const { Atlas } = await import('./trompe/horizon/atlas.js');
        const [{ texturesFor }, atlases] = [Atlas.prototype, new Set()];
        Atlas.prototype.texturesFor = function (renderer) {
          atlases.add(this);
          return texturesFor.call(this, renderer);
        };
        const before = stage.picture();
        Atlas.prototype.texturesFor = texturesFor;
        for (const atlas of atlases) atlas.rows *= 2;
        return [before, stage.picture()];"""
    )
    assert before == after


def test_a_second_renderer_and_a_restored_context_get_the_tiles(house):
    first, *others = house.run(
        """const { renderer } = stage;
        const pictures = [stage.picture()];
        stage.renderer = new THREE.WebGLRenderer();
        stage.renderer.setSize(renderer.domElement.width, renderer.domElement.height);
        pictures.push(stage.picture());
        stage.renderer.forceContextLoss();
        stage.renderer = renderer;
        const lose = renderer.getContext().getExtension('WEBGL_lose_context');
        for (const [act, event] of [['loseContext', 'lost'], ['restoreContext', 'restored']]) {
          await new Promise((done) => {
            renderer.domElement.addEventListener(`webglcontext${event}`, () => setTimeout(done));
            lose[act]();
          });
        }
        return [...pictures, stage.picture()];"""
    )
    assert others == [first, first]
    house.complaints[:] = [each for each in house.complaints if "CONTEXT_LOST" not in each]


@BOTH
def test_an_endless_flight_holds_no_more_and_disposal_frees_all(with_kit):
    start, rows, end = with_kit.run(
        """const { horizon, camera, renderer } = stage;
        renderer.setSize(16, 9); // Nothing reads these frames, and they would hold up later tests.
        stage.box([1, 1, 1], [0, 0, -5]).material = new THREE.MeshStandardMaterial();
        const { Atlas } = await import('./trompe/horizon/atlas.js');
        const [{ allocate }, atlases] = [Atlas.prototype, new Set()];
        Atlas.prototype.allocate = function (...given) {
          atlases.add(this);
          return allocate.apply(this, given);
        };
        horizon.visible = false;
        stage.draw(); // With what three.js keeps for any lit material.
        horizon.visible = true;
        const [start, rows] = [renderer.info.memory.textures, []];
        const row = (z) => Array.from({ length: 20 }, (_, x) =>
          ['house', new THREE.Matrix4().setPosition(40 * x - 400, 0, 40 * z)]);
        for (let z = 0; z < 120; z++) {
          horizon.setPart([z], row(z));
          horizon.removePart([z - 20]);
          camera.position.z = 40 * (z - 19);
          await stage.settle();
          stage.draw();
          rows.push(Math.max(...[...atlases].map((atlas) => atlas.rows)));
        }
        Atlas.prototype.allocate = allocate;
        horizon.setPart('late', row(121));
        horizon.dispose();
        horizon.setPart('later', row(122));
        stage.draw();
        return [start, rows, renderer.info.memory.textures];"""
    )
    assert 0 < rows[-1] == rows[40]
    assert end <= start
