// A file's texture atlases, which stay deflated until a tile needs them.

import { DataTexture, LinearFilter, LinearMipmapLinearFilter, SRGBColorSpace } from 'three';
import { inflate } from '../zlib.js';

/** @import { PageData } from './file.js' */

const ANISOTROPY = 4; // Far ground and streets are seen edge-on.

export class Page {
  /** @type {DataTexture | null} */
  color = null;
  /** @type {DataTexture | null} */
  emission = null;
  isReady = false;
  /** The tiles that hold it. */
  #users = new Set();
  /** @type {Promise<void> | null} */
  #loading = null;
  #data;

  /** @param {PageData} data */
  constructor(data) {
    this.#data = data;
    this.bytes = 4 * data.width * data.height * (data.emission.length ? 2 : 1);
  }

  get textures() {
    return [this.color, this.emission].filter((each) => each !== null);
  }

  /**
   * Inflates it, and keeps it until `user` releases it.
   * @param {object} user
   */
  hold(user) {
    this.#users.add(user);
    return (this.#loading ??= this.#load());
  }

  /** @param {object} user */
  release(user) {
    this.#users.delete(user);
    if (this.#users.size > 0 || !this.isReady) return;
    for (const texture of this.textures) texture.dispose();
    Object.assign(this, { color: null, emission: null, isReady: false });
    this.#loading = null;
  }

  async #load() {
    const { width, height } = this.#data;
    try {
      for (const image of /** @type {const} */ (['color', 'emission'])) {
        if (!this.#data[image].length) continue;
        const texels = await inflate(this.#data[image], 4 * width * height);
        this[image] = pageTexture(new Uint8Array(texels), width, height);
      }
    } catch (cause) {
      console.error('trompe: a texture of the horizon is damaged; bake it again', cause);
    }
    this.isReady = true;
    this.release(this); // In case that all its users have gone meanwhile.
  }
}

/**
 * @param {Uint8Array} texels
 * @param {number} width
 * @param {number} height
 */
export function pageTexture(texels, width = 1, height = 1) {
  return Object.assign(new DataTexture(texels, width, height), {
    colorSpace: SRGBColorSpace,
    magFilter: LinearFilter,
    minFilter: LinearMipmapLinearFilter,
    generateMipmaps: true,
    anisotropy: ANISOTROPY,
    needsUpdate: true,
  });
}
