"""The horizon frame by frame, while the camera flies, rises, zooms and cuts."""

import numpy as np
import pytest
from export.browser import picture_of
from export.three_stage import under
from scipy import ndimage

MOVES = {
    "rising": "camera.position.y += 9",
    "flying": "camera.translateZ(-20).rotateY(0.1)",
    "zooming": "camera.fov = 60 - 5 * frame; camera.updateProjectionMatrix()",
    "cutting": "camera.position.set(300 * Math.sin(2 * frame), 30, 0.3); camera.rotateY(2)",
}


@under("plain", slow="webgpu fallback")
@pytest.mark.parametrize("move", MOVES)
def test_each_frame_is_its_redraw_and_is_near_the_truth(page, move):
    frames = page.run(
        """const { camera, horizon } = stage;
        const frames = [];
        // With the clock stopped, nothing may differ between a frame and its redraw.
        let now = performance.now();
        performance.now = () => now;
        try {
          for (let frame = 0; frame < 8; frame++) {
            MOVE;
            now += 17;
            const pictures = [stage.picture()];
            const { pending } = horizon;
            pictures.push(stage.picture());
            frames.push([camera.clone(), ...pictures, pending]);
          }
        } finally {
          delete performance.now;
        }
        horizon.visible = false;
        return frames.map(([pose, ...rest]) => {
          camera.copy(pose);
          stage.setFar(1e5);
          return [stage.picture(), ...rest];
        });""".replace("MOVE", MOVES[move])
    )
    for *pictures, pending in frames:
        truth, first, again = (picture_of(each)[..., 2] < 128 for each in pictures)
        assert pending or (first == again).all()
        outline = ndimage.binary_dilation(truth ^ ndimage.binary_erosion(truth), iterations=3)
        assert (first != truth)[~outline].sum() <= 30


@under("plain", slow="webgpu")
def test_a_turn_uploads_nothing_once_the_tiles_are_in(lit):
    uploads, most_calls = lit.run(
        """const { camera, horizon, renderer } = stage;
        const lap = () => {
          let most = 0;
          for (let frame = 0; frame < 12; frame++) {
            camera.rotateY(Math.PI / 6);
            stage.draw();
            most = Math.max(most, renderer.info.render.drawCalls ?? renderer.info.render.calls);
          }
          return most;
        };
        stage.level.visible = false;
        renderer.setSize(16, 9);
        for (let frame = 0; frame < 90; frame++) {
          stage.draw();
          await new Promise(requestAnimationFrame);
        }
        const gpu = renderer.backend?.device.queue ?? renderer.getContext();
        const names = renderer.backend
          ? ['writeTexture', 'copyExternalImageToTexture']
          : ['bufferData', 'bufferSubData', 'texImage2D', 'texSubImage2D', 'texSubImage3D'];
        let uploads = 0;
        for (const name of names) {
          const original = gpu[name];
          gpu[name] = (...given) => (uploads++, original.apply(gpu, given));
        }
        const most = lap();
        return [uploads, most];"""
    )
    assert uploads == 0
    assert 1 <= most_calls <= 4


def test_a_fade_goes_on_between_passes_and_leaves_no_hole(page, small_baked):
    tile = small_baked.tile_children[:, 1].argmax()
    (x, y, _), top = small_baked.tile_box[tile].mean(axis=0), small_baked.tile_box[tile, 1, 2]
    x, y, z = small_baked.origin + np.array([x, y, top + small_baked.tile_from[tile]])
    passes, frames = page.run(
        """const { Selection } = await import('./trompe/horizon/selection.js');
        const [{ camera, horizon }, { advance }] = [stage, Selection.prototype];
        horizon.haze = 0.5;
        camera.position.fromArray(switchPoint).y -= 5;
        camera.rotation.set(-Math.PI / 2, 0, 0);
        await stage.settle();
        camera.position.y += 10;
        await stage.settle();
        let [passes, now] = [0, performance.now()];
        performance.now = () => now;
        try {
          stage.draw();
          camera.position.y -= 10;
          Selection.prototype.advance = function (...given) {
            passes++;
            return advance.apply(this, given);
          };
          const frames = [];
          for (let frame = 0; frame < 20; frame++) frames.push(((now += 17), stage.picture()));
          return [passes, frames];
        } finally {
          delete performance.now;
          Selection.prototype.advance = advance;
        }""",
        switchPoint=[x, z, -y],
    )
    assert passes <= 3
    assert len(set(frames)) > 8
    assert frames[-1] == frames[-4]
    first, *between, last = ((picture_of(each) == (0, 0, 255)).all(axis=2) for each in frames)
    assert not any((sky & ~first & ~last).any() for sky in between)


@under(slow="plain webgpu")
def test_two_players_share_a_horizon(page):
    alone, split = page.run(
        """const first = stage.camera;
        const second = first.clone().translateX(200).rotateY(2);
        for (const camera of [first, second]) await stage.horizon.prepare(camera);
        const shot = (camera) => ((stage.camera = camera), stage.picture());
        const alone = [shot(first), shot(first), shot(second), shot(second)];
        return [[alone[1], alone[3]], [shot(first), shot(second)]];"""
    )
    assert np.array_equal([*map(picture_of, alone)], [*map(picture_of, split)])
