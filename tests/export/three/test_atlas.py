"""The atlas's allocator and the pages' mipmaps, by themselves."""

import zlib

import numpy as np
import pytest


@pytest.mark.parametrize("seed", range(3))
def test_blocks_never_overlap_and_freed_room_is_used_again(browser_page, seed):
    sizes = (4 * np.random.default_rng(seed).integers(1, 40, (600, 2))).tolist()
    steps, rows = browser_page.run(
        """const { Atlas } = await import('./trompe/horizon/atlas.js');
        const { finished } = await import('./trompe/slices.js');
        const atlas = new Atlas(null, { width: 256, height: 256, mostLayers: 256 });
        const held = [];
        const evict = () => held.length > 20 && !atlas.free(held.shift());
        const steps = sizes.map((size) => {
          held.push(finished(atlas.allocate(...size, evict)));
          return held.map(({ layer, x, y, width, height }) => [layer, x, y, width, height]);
        });
        return [steps.filter((_, at) => at % 10 === 0), atlas.rows];""",
        sizes=sizes,
    )
    for blocks in steps:
        taken = np.zeros((rows // 256, 256, 256), int)
        for layer, x, y, width, height in blocks:
            taken[layer, y : y + height, x : x + width] += 1
        assert taken.max() == 1
        assert taken.sum() == sum(width * height for *_, width, height in blocks)
    assert rows <= 8 * 256  # With no reuse, they would fill sixty layers.


@pytest.mark.parametrize("size", [(1, 1), (7, 5), (12, 8)])
def test_a_page_gets_a_border_and_halvings_in_linear_light(browser_page, size):
    texels = np.random.default_rng(0).integers(0, 256, (*size[::-1], 4), "u1")
    levels, width, height = browser_page.run(
        """const { Page } = await import('./trompe/horizon/pages.js');
        const page = new Page({ width: size[0], height: size[1], color: Uint8Array.from(stream) });
        const [levels] = await page.load({ images: 1 });
        return [levels.map((level) => [...level]), page.across.padded, page.up.padded];""",
        size=size,
        stream=list(zlib.compress(texels.tobytes())),
    )
    wanted = np.pad(texels, [(4, height - size[1] - 4), (4, width - size[0] - 4), (0, 0)], "edge")
    assert levels[0] == wanted.ravel().tolist()
    light = wanted / 255
    rgb = light[..., :3]
    rgb[:] = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    for level in levels[1:]:
        light = light.reshape(len(light) // 2, 2, -1, 2, 4).mean(axis=(1, 3))
        rgb = light[..., :3]
        srgb = np.where(rgb < 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
        assert np.abs(255 * np.dstack([srgb, light[..., 3]]).ravel() - level).max() <= 1.5
