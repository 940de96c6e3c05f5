// A Basic, Lambert or Phong material multiplies its light by its envMap.

import { Mesh, MeshBasicMaterial, MultiplyOperation, SphereGeometry } from 'three';
import { UNBLENDED } from './offscreen.js';

/**
 * @import { Texture } from 'three'
 * @import { Offscreen, Picture } from './offscreen.js'
 */

const SIDE = 64; // Texels of the mirror's picture.
const FAR_SIDE = 32; // Pixels across which a whole texture is typically seen on the horizon.

/** @param {any} material */
export function isTintedByReflection({ envMap, combine, reflectivity }) {
  return Boolean(envMap) && combine === MultiplyOperation && reflectivity > 0;
}

/**
 * Tints a picture where `shine` is white. Far off, a renderer filters each map before it multiplies
 * them, so lit windows that are also the glossy parts are dimmed much less than they are from near.
 * @param {Picture} picture
 * @param {Picture} shine Of the same size.
 * @param {number[]} tint
 */
export function reflectIn({ texels, width, height }, shine, tint) {
  const side = Math.ceil(Math.max(width, height) / FAR_SIDE);
  const blockOf = (/** @type {number} */ at) =>
    Math.floor(at / width / side) * FAR_SIDE + Math.floor((at % width) / side);
  const [sums, counts] = [0, 0].map(() => new Float64Array(FAR_SIDE ** 2));
  for (let at = 0; at < width * height; at++) {
    sums[blockOf(at)] += shine.texels[4 * at];
    counts[blockOf(at)]++;
  }
  for (let at = 0; at < width * height; at++) {
    const share = sums[blockOf(at)] / counts[blockOf(at)];
    for (let k = 0; k < 3; k++) texels[4 * at + k] *= 1 + share * (tint[k] - 1);
  }
}

export class Reflections {
  /** @type {Map<Texture, number[]>} */
  #means = new Map();
  #offscreen;

  /** @param {Offscreen} offscreen */
  constructor(offscreen) {
    this.#offscreen = offscreen;
  }

  /**
   * What multiplies a material's light where its specularMap is white, or null.
   * @param {any} material
   */
  async tintOf(material) {
    if (!isTintedByReflection(material)) return null;
    const { envMap, reflectivity } = material;
    const mean = this.#means.get(envMap) ?? (await this.#meanOf(envMap));
    this.#means.set(envMap, mean);
    return mean.map((value) => 1 + reflectivity * (value - 1));
  }

  /**
   * Far walls and far ground both mirror what is near the skyline, as a tall egg does.
   * @param {Texture} envMap
   */
  async #meanOf(envMap) {
    const egg = new Mesh(
      new SphereGeometry().scale(1, 2, 1),
      new MeshBasicMaterial({ envMap, ...UNBLENDED }),
    );
    this.#offscreen.camera.position.set(0, 0, 0);
    const { texels } = await this.#offscreen.draw([egg], SIDE, SIDE);
    egg.geometry.dispose();
    egg.material.dispose();
    const sums = [0, 0, 0, 0];
    texels.forEach((value, at) => (sums[at % 4] += value));
    return sums.slice(0, 3).map((sum) => sum / sums[3]);
  }
}
