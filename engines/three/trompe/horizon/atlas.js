// A texture that many tiles share, so that one draw call can read them all. It hands out rectangles,
// grows when it must, and keeps each renderer's copy of it up to date.

import { finished } from '../slices.js';

/**
 * @import { Texture } from 'three'
 * @import { Backend, Renderer } from '../backend.js'
 * @import { Job } from '../slices.js'
 *
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height Of a layer.
 * @property {number} mostLayers With 1, it is a plain texture that grows toward `height`.
 * @property {number} images How many textures have this layout.
 * @property {number} levels
 * @property {(width: number, height: number, layers: number) => Texture} texture One with no texels.
 *
 * @typedef {{ x: number, y: number, layer: number, width: number, height: number }} Region
 * @typedef {Region & { texels: (Uint8Array | Uint32Array)[][] }} Block For each image, its levels.
 * @typedef {{ textures: Texture[], rows: number, blocks: WeakSet<Block>, revision: number }} Copy
 */

const BAND = 1 << 17; // Bytes that are uploaded between pauses.
const [LEAST_ROWS, GROWTH] = [32, 1.5]; // For a plain texture.

export class Atlas {
  /** Its height, through all its layers. */
  rows = 0;
  /** @type {Block[][]} Those of each layer, from left to right. */
  #layers = [];
  /** @type {Set<Block>} Those that a draw may read. */
  #published = new Set();
  #revision = 0;
  /** @type {Map<Renderer, Copy>} */
  #copies = new Map();
  #backend;

  /**
   * @param {Backend} backend
   * @param {Layout} layout
   */
  constructor(backend, layout) {
    this.#backend = backend;
    this.layout = layout;
  }

  /**
   * Throws if there is no room.
   * @param {number} width
   * @param {number} height
   * @param {() => boolean} evict Frees something, if it can. The atlas grows only after that.
   * @returns {Job<Block>}
   */
  *allocate(width, height, evict = () => false) {
    const { height: most, mostLayers } = this.layout;
    for (;;) {
      const block = this.#lowestRoom(width, height);
      const top = block.layer * most + block.y + height;
      if (top > this.rows && evict()) {
        yield;
        continue;
      }
      if (top > mostLayers * most) throw new Error('the horizon has too much in view');
      if (top > this.rows) {
        const rows = Math.min(Math.max(Math.ceil(GROWTH * top), LEAST_ROWS), most);
        this.rows = mostLayers > 1 ? (block.layer + 1) * most : rows;
      }
      const blocks = (this.#layers[block.layer] ??= []);
      blocks.splice(blocks.findLastIndex(({ x }) => x <= block.x) + 1, 0, block);
      return block;
    }
  }

  /** @param {Block} block */
  free(block) {
    const blocks = this.#layers[block.layer];
    blocks.splice(blocks.indexOf(block), 1);
    this.#published.delete(block);
  }

  /**
   * From now on, a renderer that lacks the block gets it before it draws.
   * @param {Block} block
   */
  publish(block) {
    this.#published.add(block);
    this.#revision++;
  }

  /**
   * Uploads a block, and yields the bytes of each band.
   * @param {Renderer} renderer
   * @param {Block} block
   * @returns {Generator<number, void, void>}
   */
  *upload(renderer, block) {
    const { blocks } = this.#copyFor(renderer);
    if (blocks.has(block)) return;
    for (const [image, levels] of block.texels.entries()) {
      for (const [level, texels] of levels.entries()) {
        const [width, rows] = [block.width >> level, block.height >> level];
        const step = Math.ceil((BAND * rows) / texels.byteLength);
        for (let row = 0; row < rows; row += step) {
          const height = Math.min(step, rows - row);
          const band = texels.subarray(4 * width * row, 4 * width * (row + height));
          const [x, y] = [block.x >> level, (block.y >> level) + row];
          const texture = this.#copyFor(renderer).textures[image];
          const region = { x, y, layer: block.layer, width, height };
          this.#backend.writeTexels(renderer, texture, level, region, band);
          yield band.byteLength;
        }
      }
    }
    blocks.add(block);
  }

  /**
   * A renderer's textures, with all that is published.
   * @param {Renderer} renderer
   */
  texturesFor(renderer) {
    const copy = this.#copyFor(renderer);
    if (copy.revision === this.#revision) return copy.textures;
    copy.revision = this.#revision;
    for (const block of this.#published) {
      if (!copy.blocks.has(block)) finished(this.upload(renderer, block));
    }
    return copy.textures;
  }

  dispose() {
    for (const { textures } of this.#copies.values()) disposeAll(textures);
    this.#copies.clear();
  }

  /** @param {Renderer} renderer */
  #copyFor(renderer) {
    let copy = this.#copies.get(renderer);
    if (!copy || (copy.rows > 0 && !this.#backend.holds(renderer, copy.textures[0]))) {
      copy = { textures: [], rows: 0, blocks: new WeakSet(), revision: -1 };
      this.#copies.set(renderer, copy);
    }
    if (copy.rows < this.rows) this.#grow(renderer, copy);
    return copy;
  }

  /**
   * @param {Renderer} renderer
   * @param {Copy} copy
   */
  #grow(renderer, copy) {
    const { width, height, images, levels, texture } = this.layout;
    const old = copy.textures;
    copy.rows = this.rows;
    copy.textures = Array.from({ length: images }, (_, image) => {
      const larger = texture(width, Math.min(this.rows, height), Math.ceil(this.rows / height));
      this.#backend.allocate(renderer, larger);
      for (let level = 0; old[image] && level < levels; level++) {
        this.#backend.copyTexels(renderer, old[image], larger, level);
      }
      return larger;
    });
    // After the frame, since a mirror may draw in the middle of one that has used them.
    queueMicrotask(() => disposeAll(old));
  }

  /**
   * @param {number} width
   * @param {number} height
   * @returns {Block}
   */
  #lowestRoom(width, height) {
    const block = { x: 0, y: 0, layer: 0, width, height, texels: [] };
    for (; block.layer < this.#layers.length; block.layer++) {
      const others = this.#layers[block.layer];
      while (block.y + height <= this.layout.height) {
        // No row has more room than this one, until one of the blocks in the way ends.
        let next = Infinity;
        for (let at = 0; at < others.length && others[at].x < block.x + width; at++) {
          const other = others[at];
          if (other.y >= block.y + height || other.y + other.height <= block.y) continue;
          block.x = Math.max(block.x, other.x + other.width);
          next = Math.min(next, other.y + other.height);
          if (block.x + width > this.layout.width) break;
        }
        if (block.x + width <= this.layout.width) return block;
        block.x = 0;
        block.y = next;
      }
      block.y = 0;
    }
    return block;
  }
}

/** @param {Texture[]} textures */
function disposeAll(textures) {
  for (const texture of textures) texture.dispose();
}
