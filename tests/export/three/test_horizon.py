"""The flat look, against three.js's own true pictures."""

import re

import numpy as np
import pytest
from export import proof
from export.browser import picture_of
from export.three_stage import assert_true_horizon, doorway_figures, look, three_ways, under


@under("plain", slow="webgpu fallback")
def test_horizon_from_many_eyes(page, small_level, small_baked):
    views = proof.viewpoints(small_level, small_baked, 6)
    shots = []
    for view, in_panda in zip(views, proof.panda_triangles(small_baked, views), strict=True):
        look(page, view)
        pictures, triangles = three_ways(page)
        shots.append(pictures)
        assert in_panda / 2 <= triangles <= 1.25 * in_panda
    assert_true_horizon(shots)


@under(
    "webgpu",
    slow="msaa aces half_float reversed logarithmic fallback fallback+msaa+aces fallback+reversed "
    "composer webgpu+msaa+aces webgpu+composer webgpu+reversed webgpu+logarithmic",
)
def test_both_tricks_in_other_pipelines(page, request):
    shot, _ = three_ways(page)
    if re.search("msaa|composer|half_float", request.node.callspec.params["page"]):
        # Here a pixel's blue does not say whether it is sky, so compare whole pictures.
        short, trick, truth = shot
        wrong, wrong_without = ((np.abs(p - truth).max(axis=2) > 1).sum() for p in (trick, short))
        assert wrong < 0.03 * wrong_without
    else:
        assert_true_horizon([shot])
    assert doorway_figures(page)["changed_pct"] <= 0.1


@under("plain", slow="webgpu fallback")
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


@pytest.mark.three
def test_horizon_moves_with_a_level_far_from_the_origin(page):
    page.run(
        """const world = new THREE.Group().add(stage.level, stage.horizon, stage.camera);
        world.position.set(455000, 0, -85000);
        world.rotation.y = 1;
        stage.scene.add(world);"""
    )
    assert_true_horizon([three_ways(page)[0]])


@pytest.mark.three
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


@under("plain", slow="webgpu fallback")
def test_loading_with_a_color_and_disposal(page):
    picture, before, after = page.run(
        """const { memory } = stage.renderer.info;
        stage.horizon.dispose();
        stage.horizon = await Horizon.load('horizon.bin', { color: 0x20c040 });
        stage.scene.add(stage.horizon);
        const picture = stage.picture();
        const before = memory.textures;
        stage.horizon.dispose();
        return [picture, before, memory.textures];"""
    )
    assert (picture_of(picture) == (0x20, 0xC0, 0x40)).all(axis=2).sum() > 1000
    assert after < before


def test_thin_fog_is_told_once_with_the_fix(page):
    page.run("stage.scene.fog.far = 400; stage.draw(); stage.draw()")
    assert "set fog.far to 100" in page.complaints.pop()


@under(slow="plain webgpu")
def test_a_flight_with_many_cameras_leaks_nothing(page):
    counts = page.run(
        """const counts = [];
        for (let leg = 0; leg < 2; leg++) {
          for (let i = 0; i < 12; i++) {
            stage.camera = stage.camera.clone();
            for (let j = 0; j < 3; j++) { stage.camera.translateZ(leg ? 4 : -4); stage.draw(); }
          }
          await null; // Outgrown textures are freed after the frame.
          counts.push(stage.renderer.info.memory.textures);
        }
        return counts;"""
    )
    assert counts[0] == counts[1] <= 6


@pytest.mark.parametrize(
    ("page", "entry", "fix"),
    [("webgpu", "trompe", "'trompe/webgpu'"), ("plain", "trompe/webgpu", "'trompe'")],
    indirect=["page"],
)
@pytest.mark.three
def test_the_other_renderer_s_entry_point_says_what_to_import(page, entry, fix):
    with pytest.raises(AssertionError, match=f"import from {fix}"):
        page.run(
            """stage.scene.add(await (await import(entry)).Horizon.load('horizon.bin'));
            stage.draw();""",
            entry=entry,
        )
