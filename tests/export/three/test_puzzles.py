"""The wall in its world, and what puzzles are built from."""

import base64
import io

import numpy as np
import pytest
from export import proof
from export.browser import picture_of
from export.three_stage import OVERLOOK, SIZE, look, set_up, under
from PIL import Image

BOTH = under("plain", slow="webgpu fallback msaa composer")
DOOR = """
    const { camera, scene } = stage;
    const door = stage.box([2, 3, 0.2], [0, 0, -5]);
    const marked = stage.picture();
    const wall = new PaintedWall(door, camera, { dimWithLights: true });
    const doorway = stage.picture();
    const log = [];
    for (const type of ['painted', 'cleared', 'aligned', 'unaligned', 'opened']) {
      wall.addEventListener(type, () => log.push(type));
    }
    const frame = async () => {
      wall.update();
      const picture = stage.picture();
      await null;
      return picture;
    };
"""


def middle(png):
    return picture_of(png)[SIZE[1] // 2 + 4, SIZE[0] // 2]


@BOTH
def test_a_painting_from_a_marker_lines_up_there(page):
    pictures, log, measures = page.run(
        DOOR
        + """const marker = camera.clone();
        camera.translateX(3).rotateY(2);
        wall.paintFrom(marker);
        wall.watchAlignment({ tolerance: 0.5, hintDistance: 2.5 });
        await frame();
        camera.quaternion.copy(marker.quaternion);
        const measures = [];
        for (const aside of [3, 1.5, 0.55, 0.4, 0.55, 0.7, 0]) {
          camera.position.copy(marker.position);
          camera.translateX(aside);
          await frame();
          measures.push([wall.alignment, wall.aligned]);
        }
        return [[doorway, marked, stage.wallsAlone()], log, measures];"""
    )
    assert proof.wall_figures(*map(picture_of, pictures))["changed_pct"] <= 0.1
    assert log == ["painted", "aligned", "unaligned", "aligned"]
    hints, aligned = zip(*measures, strict=True)
    assert hints == pytest.approx([0, 0.5, 0.975, 1, 0.975, 0.9, 1])
    assert aligned == (False, False, False, True, True, False, True)


@BOTH
def test_a_painted_doorway_becomes_real_with_no_pixel_changing(page):
    before, after, log, states = page.run(
        DOOR
        + """const room = stage.box([1, 1, 1], [0.2, 0, -9]);
        wall.openWhenAligned(room, { seconds: 0.05 });
        wall.paintFrom(camera.position.clone().add(new THREE.Vector3(0.1, 0.1, 0)));
        const pictures = [await frame()];
        const states = [room.visible];
        while (!log.includes('opened')) pictures.push(await frame());
        return [...pictures.slice(-2), log, [...states, room.visible, door.visible]];"""
    )
    assert (np.abs(picture_of(before) - picture_of(after)).max(axis=2) > 2).sum() <= 10
    assert log == ["painted", "aligned", "unaligned", "cleared", "opened"]
    assert states == [False, True, False]


@BOTH
def test_a_saved_painting_is_the_same_in_a_new_page(page, request):
    saved, shown, picture_size = page.run(
        DOOR
        + """wall.paint();
        await frame();
        camera.translateX(1);
        const { width, height } = await wall.getPicture();
        return [(await wall.save()).toBase64(), stage.wallsAlone(), [width, height]];"""
    )
    preview = Image.open(io.BytesIO(base64.b64decode(saved))).convert("RGB")
    assert list(preview.size) == picture_size
    blue = np.asarray(preview)[..., 2] > 128
    assert blue[:20].mean() > 0.3 > blue[-20:].mean(), "the sky is at the top"

    page.open("stage.html")
    set_up(page, SIZE, request.node.callspec.params["page"])
    look(page, OVERLOOK)
    loaded, log = page.run(
        DOOR
        + """await wall.load(Uint8Array.fromBase64(saved));
        camera.translateX(1);
        await frame();
        return [stage.wallsAlone(), log];""",
        saved=saved,
    )
    assert (picture_of(loaded) == picture_of(shown)).all()
    assert log == ["painted"]


def test_a_load_is_cancelled_though_an_earlier_request_was_painted_meanwhile(page):
    assert not page.run(
        DOOR
        + """wall.paint();
        await frame();
        const saved = await wall.save();
        wall.paint();
        const loading = wall.load(saved);
        stage.draw();
        wall.clear();
        await loading;
        return wall.painted;"""
    )


def test_a_wall_that_waits_for_a_frame_outlasts_an_export(page):
    assert page.run(
        DOOR
        + """const exporting = exportLevel(scene, stage.renderer, { frames: 2 });
        await new Promise(requestAnimationFrame);
        wall.paint();
        await exporting;
        await frame();
        return wall.painted;"""
    )


def test_a_damaged_painting_is_named_and_the_wall_stays(page):
    plain = io.BytesIO()
    Image.new("RGB", (4, 4)).save(plain, "PNG")
    causes, stayed = page.run(
        DOOR
        + """wall.paint();
        const before = await frame();
        const good = await wall.save();
        const causes = [];
        const flipped = good.with(good.length - 40, ~good.at(-40));
        const files = [new Blob(['hello']), good.slice(0, -99), flipped, Uint8Array.from(plain)];
        for (const bad of files) {
          await wall.load(bad).catch(({ message }) => causes.push(message));
        }
        return [causes, before === (await frame())];""",
        plain=list(plain.getvalue()),
    )
    words = ["not a PNG", "cut short", "checksum", "plain picture"]
    assert [each in cause for each, cause in zip(words, causes, strict=True)] == [True] * 4
    assert stayed


@under("plain", slow="webgpu composer")
def test_it_takes_the_fog_and_dims_with_the_lights(page):
    painted, real, near, dimmed, halved = page.run(
        """const { camera, scene, level, horizon } = stage;
        level.visible = horizon.visible = false;
        const behind = stage.box([9, 9, 0.01], [0, 0, -5.2]);
        const door = stage.box([9, 9, 0.01], [0, 0, -5]);
        behind.material = new THREE.MeshLambertMaterial({ color: 0x4080c0 });
        const wall = new PaintedWall(door, camera, { dimWithLights: true });
        const pair = () => [true, false].map((shown) => ((door.visible = shown), stage.picture()));
        wall.paint();
        const near = stage.picture();
        camera.translateZ(50);
        const far = pair();
        camera.translateZ(-50);
        stage.sun.intensity /= 4;
        stage.ambient.intensity /= 4;
        return [...far, near, ...pair()];"""
    )
    assert np.abs(middle(painted) - middle(real)).max() <= 2
    assert np.abs(middle(painted) - middle(near)).max() > 30
    assert np.abs(middle(dimmed) - middle(halved)).max() <= 2
    assert np.abs(middle(dimmed) - middle(near)).max() > 20


def test_a_one_sided_wall_is_solid_from_both_sides(page):
    hits = page.run(
        DOOR
        + """door.geometry = new THREE.PlaneGeometry(2, 3);
        wall.paint();
        await frame();
        return [5, -5].map((z) => {
          const from = door.localToWorld(new THREE.Vector3(0.1, 0.2, z));
          const way = door.position.clone().sub(from).normalize();
          return new THREE.Raycaster(from, way).intersectObject(door).length > 0;
        });"""
    )
    assert hits == [True, True]
