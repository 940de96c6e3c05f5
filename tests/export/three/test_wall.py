"""The painted wall, against the open doorway."""

import numpy as np
import pytest
from export import proof
from export.browser import picture_of
from export.three_stage import doorway_figures, under


@under("plain", slow="webgpu fallback")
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


@under(slow="msaa webgpu+msaa")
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


@under(slow="msaa webgpu+msaa")
def test_wall_painted_half_off_screen_is_whole(page):
    # Fog goes by depth, so the true picture itself would change with the turn.
    page.run(
        "stage.horizon.color = stage.scene.fog.color; stage.scene.fog = null; stage.setFar(900)"
    )
    assert doorway_figures(page, "{ turn: 50 }")["psnr_db"] >= 33


@under(slow="plain webgpu fallback")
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


@under("plain", slow="webgpu fallback")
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


@under("plain", slow="webgpu fallback")
def test_paintings_leak_nothing(page):
    before, after = page.run(
        """const { scene, renderer } = stage;
        const door = stage.box([2, 3, 0.2], [0, 0, -5]);
        door.castShadow = true;
        stage.horizon.visible = false; // Its tiles are textures too, and come in over many frames.
        const hook = scene.onBeforeRender;
        const state = () => [renderer.info.memory.textures, renderer.clippingPlanes?.length,
          door.children.length, door.visible, door.castShadow, scene.onBeforeRender === hook,
          scene.isGroup];
        stage.draw();
        const before = state();
        const wall = new PaintedWall(door, stage.camera);
        for (let i = 0; i < 10; i++) { wall.paint(); stage.draw(); }
        wall.paint();
        wall.dispose();
        return [before, state()];"""
    )
    assert after == before


@under(slow="plain webgpu")
def test_points_and_markers_with_no_depth_test_look_the_same(page):
    pictures = page.run(
        """const marker = stage.box([1, 1, 1], [0, 0, -8]);
        const glass = { color: 0x00ffff, transparent: true, opacity: 0.4, depthTest: false };
        marker.material = new THREE.MeshBasicMaterial(glass);
        const dots = new THREE.PointsMaterial({ size: 0.3 });
        marker.add(new THREE.Points(marker.geometry, dots));
        return stage.doorway();"""
    )
    assert proof.wall_figures(*map(picture_of, pictures))["changed_pct"] <= 0.1


def test_a_frame_that_draws_nothing_does_not_count(page):
    log, pictures = page.run(
        """const { renderer } = stage;
        const door = stage.box([2, 3, 0.2], [0, 0, -5]);
        const marked = stage.picture();
        const wall = new PaintedWall(door, stage.camera);
        const doorway = stage.picture();
        const size = renderer.getSize(new THREE.Vector2());
        renderer.setSize(0, 0);
        wall.paint();
        stage.draw();
        const log = [wall.painted];
        renderer.setSize(...size);
        stage.draw();
        return [[...log, wall.painted], [doorway, marked, stage.wallsAlone()]];"""
    )
    assert log == [False, True]
    assert proof.wall_figures(*map(picture_of, pictures))["changed_pct"] <= 0.1


@pytest.mark.parametrize("wait", ["null", "wall.getPicture()"], ids=["at_once", "later"])
@pytest.mark.three
def test_a_painting_outlives_a_lost_context(page, wait):
    pictures = page.run(
        f"""const {{ renderer }} = stage;
        const door = stage.box([2, 3, 0.2], [0, 0, -5]);
        const marked = stage.picture();
        const wall = new PaintedWall(door, stage.camera);
        const doorway = stage.picture();
        wall.paint();
        stage.draw();
        await {wait};
        const next = (type) => new Promise((done) => {{
          renderer.domElement.addEventListener(type, () => setTimeout(done));
        }});
        renderer.forceContextLoss();
        await next('webglcontextlost');
        renderer.forceContextRestore();
        await next('webglcontextrestored');
        stage.draw();
        return [doorway, marked, stage.wallsAlone()];"""
    )
    page.complaints[:] = [each for each in page.complaints if "CONTEXT_LOST" not in each]
    assert proof.wall_figures(*map(picture_of, pictures))["changed_pct"] <= 0.1
