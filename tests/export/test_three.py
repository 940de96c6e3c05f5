"""The three.js drop-in, in headless Chromium, against three.js's own true pictures."""

import json
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from export import proof
from export.browser import picture_of
from export.three_stage import MODULES, doorway_figures, look, set_up, staged, three_ways

from trompe.export import three

SIZE = (480, 270)
PIPELINES = ["plain", "msaa", "aces", "composer", "half_float", "reversed", "logarithmic"]
OVERLOOK = proof.View((0, 8, 0), 200)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("three")


@pytest.fixture(scope="module")
def browser_page(small_level, small_baked, folder):
    with staged(small_level, small_baked, folder) as page:
        yield page


@pytest.fixture
def page(browser_page, request):
    set_up(browser_page, SIZE, getattr(request, "param", "plain"))
    look(browser_page, OVERLOOK)
    browser_page.complaints.clear()
    yield browser_page
    assert not browser_page.complaints


def assert_true_horizon(shots):
    figures = proof.horizon_figures(shots)
    assert figures["mean_px"] <= 0.5
    assert figures["near_pixels_changed"] == 0
    assert figures["color_error"] <= 1


def test_picks_the_same_pieces_as_python(page, small_baked):
    rng = np.random.default_rng(1)
    eyes = rng.uniform([-700, -30, -700], [700, 200, 700], (40, 3)).tolist()
    for eye, zoom in zip(eyes, [1, 2.5] * 20, strict=True):
        chosen = page.run(
            """const data = new Silhouettes(baked);
            const at = new THREE.Vector3(...eye).sub(new THREE.Vector3(...data.origin));
            return data.piecesOf(data.cellAt(at))
              .map((piece) => [piece, data.choose(piece, at, zoom)])
              .filter(([, detail]) => detail >= 0);""",
            eye=eye,
            zoom=zoom,
        )
        assert chosen == np.transpose(proof.rule(small_baked, eye, 0, zoom)[0]).tolist()


def test_horizon_from_many_eyes(page, small_level, small_baked):
    views = proof.viewpoints(small_level, small_baked, 6)
    shots = []
    for view, in_panda in zip(views, proof.panda_triangles(small_baked, views), strict=True):
        look(page, view)
        pictures, triangles = three_ways(page)
        shots.append(pictures)
        assert in_panda / 1.5 <= triangles <= 1.5 * in_panda
    assert_true_horizon(shots)


@pytest.mark.parametrize("page", PIPELINES[1:], indirect=True)
def test_both_tricks_in_other_pipelines(page, request):
    shot, _ = three_ways(page)
    if request.node.callspec.params["page"] in ("msaa", "composer", "half_float"):
        # Here a pixel's blue does not say whether it is sky, so compare whole pictures.
        short, trick, truth = shot
        wrong, wrong_without = ((np.abs(p - truth).max(axis=2) > 1).sum() for p in (trick, short))
        assert wrong < 0.03 * wrong_without
    else:
        assert_true_horizon([shot])
    assert doorway_figures(page)["changed_pct"] <= 0.1


def test_horizon_follows_fog_far_plane_and_lens(page):
    page.run("stage.draw()")
    for change in [
        "stage.scene.fog.color.setRGB(0.9, 0.1, 0)",
        "stage.setFar(55); stage.scene.fog.far = 50",
        "stage.setFar(180); stage.scene.fog = new THREE.FogExp2(0xc0c000, 0.02)",
        "stage.camera.fov = 25; stage.camera.updateProjectionMatrix()",
        "stage.camera.position.y = 400; stage.camera.rotation.set(-1, 0, 0); stage.camera.fov = 90;"
        "stage.camera.updateProjectionMatrix()",
    ]:
        page.run(change)
        assert_true_horizon([three_ways(page)[0]])


def test_horizon_keeps_up_with_a_fast_flight(page):
    shots = []
    for _ in range(4):
        page.run("for (let i = 0; i < 9; i++) { stage.camera.translateZ(-4); stage.draw(); }")
        shots.append(three_ways(page)[0])
    assert_true_horizon(shots)


def test_horizon_moves_with_a_level_far_from_the_origin(page):
    page.run(
        """const world = new THREE.Group().add(stage.level, stage.horizon, stage.camera);
        world.position.set(455000, 0, -85000);
        world.rotation.y = 1;
        stage.scene.add(world);"""
    )
    assert_true_horizon([three_ways(page)[0]])


def test_both_tricks_beside_a_mirror(page):
    # A mirror draws the scene in the middle of a frame, through a clone of the camera.
    page.run(
        """const { Reflector } = await import('three/addons/objects/Reflector.js');
        const mirror = new Reflector(new THREE.PlaneGeometry(0.01, 0.01));
        mirror.applyMatrix4(stage.box([0, 0, 0], [0.3, -1, -20]).matrix);
        stage.scene.add(mirror);"""
    )
    assert_true_horizon([three_ways(page)[0]])
    assert doorway_figures(page)["changed_pct"] <= 0.1


def test_loading_with_a_color_and_disposal(page):
    picture, before, after = page.run(
        """const { memory } = stage.renderer.info;
        stage.horizon.dispose();
        stage.horizon = await Horizon.load('horizon.bin', { color: 0x20c040 });
        stage.scene.add(stage.horizon);
        const picture = stage.picture();
        const before = memory.geometries;
        stage.horizon.dispose();
        return [picture, before, memory.geometries];"""
    )
    assert (picture_of(picture) == (0x20, 0xC0, 0x40)).all(axis=2).sum() > 1000
    assert after == before - 1


def test_thin_fog_is_told_once_with_the_fix(page):
    page.run("stage.scene.fog.far = 400; stage.draw(); stage.draw()")
    assert "set fog.far to 100" in page.complaints.pop()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("new TextEncoder().encode('<!doctype html>').buffer", "not a horizon.bin"),
        ("baked.slice(0, 5000)", "cut short"),
        ("Object.assign(new Uint8Array(baked.slice()), { 4: 9 }).buffer", "format 9"),
    ],
)
def test_bad_data_is_named(browser_page, page, content, cause):
    with pytest.raises(AssertionError, match=cause):
        page.run(f"new Horizon({content})")


@pytest.mark.parametrize(
    "options",
    [
        "{}",
        "{ place: [4.5, 0.5, -5] }",
        "{ place: [0, 0, -0.5] }",
        # A passer-by that the near plane alone would not cut, and a held weapon.
        """{ meanwhile: () => {
          const passer = stage.box([0.4, 0.4, 0.05], [0.3, 0, -4.7]);
          const weapon = stage.box([0.5, 0.5, 0.5], [0.3, 0.8, -7]);
          stage.camera.attach(weapon);
          return () => [passer, weapon].forEach((each) => each.removeFromParent());
        } }""",
    ],
    ids=["ahead", "half_off_screen", "filling_the_view", "passer_by"],
)
def test_wall_is_the_open_doorway(page, options):
    assert doorway_figures(page, options)["changed_pct"] <= 0.1


@pytest.mark.parametrize("page", ["msaa"], indirect=True)
@pytest.mark.parametrize(
    "options",
    [
        "{ turn: 170 }",
        "{ options: { framing: 'aimed' } }",
        "{ place: [0, 0, -0.7], turn: 180 }",
    ],
    ids=["behind", "aimed", "close_behind"],
)
def test_wall_painted_while_looking_elsewhere(page, options):
    assert doorway_figures(page, options)["psnr_db"] >= 33


@pytest.mark.parametrize("page", ["msaa"], indirect=True)
def test_wall_painted_half_off_screen_is_whole(page):
    # Fog goes by depth, so the true picture itself would change with the turn.
    page.run(
        "stage.horizon.color = stage.scene.fog.color; stage.scene.fog = null; stage.setFar(900)"
    )
    assert doorway_figures(page, "{ turn: 50 }")["psnr_db"] >= 33


def test_wall_in_a_split_screen_with_shadows_glass_and_a_flat_background(page):
    pictures = page.run(
        """const { renderer, scene, level } = stage;
        renderer.setViewport(100, 20, 320, 240);
        renderer.setScissor(100, 20, 320, 240);
        renderer.setScissorTest(true);
        renderer.shadowMap.enabled = level.receiveShadow = true;
        const shades = new Uint8Array([0, 0, 255, 255, 0, 250, 90, 255]);
        scene.background = new THREE.DataTexture(shades, 1, 2);
        scene.background.needsUpdate = true;
        const sun = scene.getObjectByProperty('isDirectionalLight', true);
        sun.position.multiplyScalar(20);
        Object.assign(sun.shadow.camera, { left: -50, right: 50, top: 50, bottom: -50 });
        const glass = stage.box([3, 3, 3], [0, -2, -25]);
        glass.material = new THREE.MeshBasicMaterial({ transparent: true, opacity: 0.5 });
        sun.castShadow = glass.castShadow = true;
        return stage.doorway();"""
    )
    assert proof.wall_figures(*map(picture_of, pictures))["changed_pct"] <= 0.1


def test_reveal_changes_nothing_and_the_picture_sticks(page):
    pictures = page.run(
        """const door = stage.box([2, 3, 0.2], [0, 0, -5]);
        const wall = new PaintedWall(door, stage.camera);
        const pictures = [stage.picture()];
        wall.paint();
        pictures.push(stage.picture());
        const carried = new THREE.Group().add(door, stage.camera);
        stage.scene.add(carried);
        carried.rotation.y = 2;
        pictures.push(stage.picture());
        wall.opacity = 0;
        return [...pictures, stage.picture()];"""
    )
    doorway, reveal, carried, faded = map(picture_of, pictures)
    assert (np.abs(reveal - doorway).max(axis=2) > 2).sum() <= 10
    assert proof.wall_figures(doorway, faded, carried)["changed_pct"] <= 0.1


def test_triggers_events_and_solidity(page):
    log = page.run(
        """const { camera, scene, renderer } = stage;
        const door = stage.box([2, 3, 0.2], [0, 0, -10]);
        const wall = new PaintedWall(door, camera);
        const log = [];
        for (const type of ['painted', 'cleared']) {
          wall.addEventListener(type, () => log.push(type));
        }
        const walk = async (distance) => {
          camera.translateZ(-distance);
          wall.update();
          stage.draw();
          await null;
          const ray = new THREE.Raycaster();
          ray.setFromCamera(new THREE.Vector2(), camera);
          log.push(ray.intersectObject(door).length > 0);
        };
        const near = wall.paintWhenNear(4, { once: false });
        for (const distance of [0, 7, 1, -6]) await walk(distance);
        log.push(Math.round(wall.distanceFromSpot));
        wall.clear();
        await walk(6);
        near.remove();
        wall.clear();
        const volume = stage.box([1, 1, 1], [0, 0, 3]);
        volume.visible = false;
        wall.paintOnEntering(volume);
        for (const distance of [-3, 3, -3]) await walk(distance);
        return log;"""
    )
    near = [False, "painted", True, True, True, 5, "cleared", "painted", True, "cleared"]
    assert log == [*near, "painted", True, True, True]


def test_paintings_leak_nothing(page):
    before, after = page.run(
        """const { scene, renderer } = stage;
        const door = stage.box([2, 3, 0.2], [0, 0, -5]);
        door.castShadow = true;
        const hook = scene.onBeforeRender;
        const state = () => [renderer.info.memory.textures, renderer.clippingPlanes.length,
          door.children.length, door.visible, door.castShadow, scene.onBeforeRender === hook];
        stage.draw();
        const before = state();
        const wall = new PaintedWall(door, stage.camera);
        for (let i = 0; i < 10; i++) { wall.paint(); stage.draw(); }
        wall.paint();
        wall.dispose();
        return [before, state()];"""
    )
    assert after == before


def test_example_paints_its_wall_as_the_player_walks(browser_page):
    page = browser_page

    def wait_for(words):
        page.run(
            """while (!document.querySelector('#status').textContent.includes(words)) {
              if (performance.now() > 60000) throw new Error(`never saw: ${words}`);
              await new Promise(requestAnimationFrame);
            }""",
            words=words,
        )

    def press(code, until):
        page.send("Input.dispatchKeyEvent", type="keyDown", code=code)
        wait_for(until)
        page.send("Input.dispatchKeyEvent", type="keyUp", code=code)

    screen = {"width": 320, "height": 180, "deviceScaleFactor": 1, "mobile": False}
    page.send("Emulation.setDeviceMetricsOverride", **screen)
    page.open("index.html")
    try:
        wait_for("horizon on")
        page.run("document.querySelector('aside').hidden = true")
        with_horizon = page.screenshot()
        press("KeyH", until="horizon off")
        assert (page.screenshot() != with_horizon).any(axis=2).sum() > 500
        press("KeyW", until="painted wall")
        assert not page.complaints
    finally:
        page.open("stage.html")


def test_types_check_and_match_the_code(page, folder):
    members = page.run(
        "return [Horizon, PaintedWall].map((type) => Object.getOwnPropertyNames(type.prototype))"
    )
    (folder / "use.ts").write_text(
        f"""import {{ Mesh, PerspectiveCamera, Scene }} from 'three';
        import {{ Horizon, PaintedWall }} from './trompe/index.js';
        new Scene().add(await Horizon.load('horizon.bin', {{ color: 'teal' }}));
        const wall = new PaintedWall(new Mesh(), new PerspectiveCamera(), {{ framing: 'aimed' }});
        wall.addEventListener('painted', () => wall.paintWhenNear(3, {{ once: false }}).remove());
        // @ts-expect-error
        wall.painted = true;
        const declared: [(keyof Horizon | 'constructor')[], (keyof PaintedWall | 'constructor')[]] =
          {json.dumps(members)};"""
    )
    options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"]
    checked = subprocess.run(
        [MODULES / ".bin" / "tsc", *options, "use.ts"], cwd=folder, capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_level_name_stays_text(small_baked):
    name = '</title><script>alert("城")</script> & {{level}}.glb'
    texts = []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed(three.files(replace(small_baked, level_name=name))["index.html"].decode())
    assert name in texts
    assert f"trompe: {name}" in texts
