// A file's textures. They stay deflated until a tile needs them, and then go into one array texture.

import { DataArrayTexture, LinearFilter, LinearMipmapLinearFilter, SRGBColorSpace } from 'three';
import { Background } from '../background.js';
import { inflated } from '../zlib.js';

/**
 * @import { Bytes } from '../zlib.js'
 * @import { Block, Layout } from './atlas.js'
 * @import { HorizonData, PageData } from './file.js'
 * @typedef {{ size: number, padded: number, border: number }} Side In texels.
 */

const LEVELS = 3; // Past the second halving of a page, its charts would mix.
const BORDER = 1 << (LEVELS - 1); // Its edge is repeated this far, in place of clamping.
const [LARGEST_LAYER, USUAL_LAYER] = [4096, 2048]; // Texels along a side.
const ANISOTROPY = 4; // Far ground and streets are seen edge-on.
// It stays for ten idle minutes, since starting it again would cost a frame several milliseconds.
const worker = /* @__PURE__ */ new Background(600_000, mipmapped, inflated);

export class Page {
  /** @type {Uint8Array[][] | null} The levels of its colour and of its emission, once it is loaded. */
  texels = null;
  /** @type {Promise<unknown> | null} */
  loading = null;

  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    this.across = sideOf(data.width);
    this.up = sideOf(data.height);
  }

  /** @param {Layout} layout */
  load({ images }) {
    if (this.loading) return this.loading;
    const streams = [this.data.color, this.data.emission].slice(0, images);
    const loading = Promise.all(streams.map((stream) => this.#levelsOf(stream)));
    loading.then((texels) => this.loading === loading && (this.texels = texels));
    return (this.loading = loading);
  }

  unload() {
    this.texels = this.loading = null;
  }

  /**
   * Where it lies in its layer: u and v of its corner, and its width and height.
   * @param {Block} block
   * @param {Layout} layout
   */
  rectangleIn({ x, y }, { width, height }) {
    const { across, up } = this;
    const corner = [(x + across.border) / width, (y + up.border) / height];
    return [...corner, across.size / width, up.size / height];
  }

  /** @param {Bytes} stream */
  async #levelsOf(stream) {
    let buffer = stream.length ? await worker.run(stream, this.across, this.up, LEVELS) : null;
    if (stream.length && !buffer) {
      console.error('trompe: a texture of the horizon is damaged; bake it again');
    }
    const bytes = 4 * this.across.padded * this.up.padded;
    buffer ??= new ArrayBuffer(2 * bytes);
    return Array.from({ length: LEVELS }, (_, level) => {
      const length = bytes >> (2 * level);
      return new Uint8Array(buffer, (4 * (bytes - length)) / 3, length);
    });
  }
}

/**
 * For an atlas of these files' pages. Its layers are large enough for any one of them.
 * @param {HorizonData[]} files
 * @returns {Layout}
 */
export function pageLayout(files) {
  const all = files.flatMap(({ pages }) => pages);
  const own = files.flatMap(({ pages, shared_page: shared }) =>
    pages.filter((_, at) => at !== shared),
  );
  const area = own.reduce((sum, { width, height }) => sum + width * height, 0);
  const least = Math.min(Math.ceil(Math.sqrt(area)), USUAL_LAYER - 2 * BORDER);
  /** @param {'width' | 'height'} side */
  const largest = (side) => sideOf(all.reduce((most, page) => Math.max(most, page[side]), least));
  return {
    width: largest('width').padded,
    height: largest('height').padded,
    mostLayers: 256,
    images: all.some(({ emission }) => emission.length) ? 2 : 1,
    levels: LEVELS,
    texture(width, height, layers) {
      // The renderers make as many levels as this lists.
      const mipmaps = Array(LEVELS).fill({ width, height });
      return Object.assign(pageTexture(null, width, height, layers), { mipmaps });
    },
  };
}

/** @param {Uint8Array | null} texels */
export function pageTexture(texels, width = 1, height = 1, layers = 1) {
  return Object.assign(new DataArrayTexture(texels, width, height, layers), {
    colorSpace: SRGBColorSpace,
    magFilter: LinearFilter,
    minFilter: LinearMipmapLinearFilter,
    anisotropy: ANISOTROPY,
    needsUpdate: true,
  });
}

/**
 * @param {number} size
 * @returns {Side}
 */
function sideOf(size) {
  const padded = Math.min(BORDER * (Math.ceil(size / BORDER) + 2), LARGEST_LAYER);
  return { size, padded, border: padded - size >= 2 * BORDER ? BORDER : 0 };
}

/**
 * A page with its border, and after that its halvings. Null if the stream is damaged.

 * @param {Bytes} stream
 * @param {Side} across
 * @param {Side} up
 * @param {number} levels
 * @param {typeof inflated} inflate
 */
async function mipmapped(stream, across, up, levels, inflate) {
  const content = await inflate(stream, 4 * across.size * up.size);
  if (!content) return null;
  let [width, height] = [across.padded, up.padded];
  const words = new Uint32Array(Math.ceil((4 / 3) * width * height));
  for (let y = 0; y < height; y++) {
    const from = Math.min(Math.max(y - up.border, 0), up.size - 1);
    const row = new Uint32Array(content, 4 * across.size * from, across.size);
    const [first, end] = [y * width + across.border, (y + 1) * width];
    words.fill(row[0], y * width, first).set(row, first);
    words.fill(row[across.size - 1], first + across.size, end);
  }
  // Texels are averaged in linear light, here in 4096ths.
  const [linear, encoded] = [new Uint16Array(256), new Uint8Array(4097)];
  for (let byte = 0; byte < 256; byte++) {
    const value = byte < 11 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4;
    linear[byte] = 4096 * value + 0.5;
    encoded.fill(byte, byte && (linear[byte - 1] + linear[byte] + 2) >> 1);
  }
  const bytes = new Uint8Array(words.buffer);
  let [from, to] = [0, 4 * width * height];
  for (let level = 1; level < levels; level++, width /= 2, height /= 2) {
    const stride = 4 * width;
    for (let y = 0; y < height; y += 2, from += stride) {
      for (let x = 0; x < width; x += 2, from += 8) {
        for (let at = from; at < from + 3; at++) {
          const below = linear[bytes[at + stride]] + linear[bytes[at + stride + 4]];
          bytes[to++] = encoded[(linear[bytes[at]] + linear[bytes[at + 4]] + below + 2) >> 2];
        }
        const below = bytes[from + stride + 3] + bytes[from + stride + 7];
        bytes[to++] = (bytes[from + 3] + bytes[from + 7] + below + 2) >> 2;
      }
    }
  }
  return words.buffer;
}
