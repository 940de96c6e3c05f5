// The textures of an atlas, under WebGLRenderer.

import { RGBAIntegerFormat } from 'three';
import { Borrowing } from '../borrowing.js';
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
  if (texture.format === RGBAIntegerFormat) texture.internalFormat = 'RGBA32UI'; // For r159.
  // `source.dataReady` would say the same, but only from r161.
  const borrowed = new Borrowing();
  for (const fill of ['texSubImage2D', 'texSubImage3D'])
    borrowed.set(renderer.state, fill, () => {});
  renderer.initTexture(texture);
  borrowed.restore();
}

/**
 * False after a lost context.
 * @param {Renderer} renderer
 * @param {Texture} texture
 */
export function holds(renderer, texture) {
  return renderer.properties.get(texture).__webglTexture !== undefined;
}

/** @type {(renderer: Renderer, texture: Texture, level: number, region: Region, texels: any) => void} */
export const writeTexels = (renderer, texture, level, region, texels) =>
  write(contextOf(renderer), texture, level, region, texels);

/** @type {(renderer: Renderer, from: Texture, to: Texture, level: number) => void} */
export const copyTexels = (renderer, from, to, level) => copy(contextOf(renderer), from, to, level);

/** @param {Renderer} renderer */
function contextOf(renderer) {
  const handleOf = (/** @type {Texture} */ texture) =>
    renderer.properties.get(texture).__webglTexture;
  return { gl: renderer.getContext(), state: renderer.state, handleOf };
}
