// The textures of an atlas, under WebGPURenderer on either of its backends.

import { copy, write } from '../gl-textures.js';

/**
 * @import { Texture } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { Region } from '../horizon/atlas.js'
 */

/**
 * Makes a texture that has no texels.
 * @param {Renderer} renderer
 * @param {Texture} texture
 */
export function allocate(renderer, texture) {
  texture.source.dataReady = false;
  renderer.initTexture(texture);
}

/** This renderer does not come back from a lost device. */
export function holds() {
  return true;
}

/** @type {(renderer: Renderer, texture: Texture, level: number, region: Region, texels: any) => void} */
export const writeTexels = ({ backend }, texture, level, region, texels) => {
  if (backend.isWebGLBackend) return write(contextOf(backend), texture, level, region, texels);
  const { x, y, layer, width, height } = region;
  const to = { texture: backend.get(texture).texture, mipLevel: level, origin: [x, y, layer] };
  backend.device.queue.writeTexture(to, texels, { bytesPerRow: texels.byteLength / height }, [
    width,
    height,
  ]);
};

/** @type {(renderer: Renderer, from: Texture<any>, to: Texture, level: number) => void} */
export const copyTexels = ({ backend }, from, to, level) => {
  if (backend.isWebGLBackend) return copy(contextOf(backend), from, to, level);
  const { width, height, depth = 1 } = from.image;
  const ends = [from, to].map((each) => ({ texture: backend.get(each).texture, mipLevel: level }));
  const encoder = backend.device.createCommandEncoder();
  encoder.copyTextureToTexture(...ends, [width >> level, height >> level, depth]);
  backend.device.queue.submit([encoder.finish()]);
};

/** @param {any} backend */
function contextOf(backend) {
  const handleOf = (/** @type {Texture} */ texture) => backend.get(texture).textureGPU;
  return { gl: backend.gl, state: backend.state, handleOf };
}
