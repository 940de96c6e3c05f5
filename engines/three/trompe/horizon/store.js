// All that the horizon keeps on the GPU: the table of its tiles' geometry, and the atlas of their pages.

import { Atlas } from './atlas.js';
import { TABLE } from './packing.js';
import { pageLayout } from './pages.js';
import { Pool } from './pool.js';

/**
 * @import { Backend, Renderer } from '../backend.js'
 * @import { Job } from '../slices.js'
 * @import { Block } from './atlas.js'
 * @import { HorizonData } from './file.js'
 * @import { Allocate } from './packing.js'
 * @import { Page } from './pages.js'
 */

export class Store {
  pool = new Pool();

  /**
   * @param {Backend} backend
   * @param {HorizonData[]} files
   */
  constructor(backend, files) {
    this.table = new Atlas(backend, TABLE);
    this.pages = new Atlas(backend, pageLayout(files));
  }

  dispose() {
    this.table.dispose();
    this.pages.dispose();
  }
}

/** The blocks of a store that one thing holds, such as a tile. */
export class Lease {
  /** Where its page lies in its layer. */
  rectangle = [0, 0, 0, 0];
  layer = 0;
  /** @type {Map<Block, Atlas>} */
  #blocks = new Map();
  #store;
  #evict;

  /**
   * @param {Store} store
   * @param {() => boolean} [evict] Frees another lease, if it can.
   */
  constructor(store, evict) {
    this.#store = store;
    this.#evict = evict;
  }

  /** @type {Allocate} */
  allocate = (texels) => this.#allocate(texels);

  /**
   * @param {Page} page Loaded.
   * @returns {Job}
   */
  *add(page) {
    const { pages } = this.#store;
    const block = yield* pages.allocate(page.across.padded, page.up.padded, this.#evict);
    block.texels = page.texels ?? [];
    this.#blocks.set(block, pages);
    this.rectangle = page.rectangleIn(block, pages.layout);
    this.layer = block.layer;
  }

  /**
   * Yields the bytes of each band.
   * @param {Renderer} renderer
   */
  *upload(renderer) {
    for (const [block, atlas] of this.#blocks) yield* atlas.upload(renderer, block);
  }

  publish() {
    for (const [block, atlas] of this.#blocks) atlas.publish(block);
  }

  free() {
    for (const [block, atlas] of this.#blocks) {
      atlas.free(block);
      if (atlas === this.#store.table) this.#store.pool.give(block.texels[0][0].buffer);
    }
    this.#blocks.clear();
  }

  /** @param {number} texels */
  *#allocate(texels) {
    const { table, pool } = this.#store;
    const [width, height] = [
      Math.min(texels || 1, TABLE.width),
      Math.ceil(texels / TABLE.width) || 1,
    ];
    const block = yield* table.allocate(width, height, this.#evict);
    const words = new Uint32Array(pool.take(16 * width * height), 0, 4 * width * height);
    block.texels = [[words]];
    this.#blocks.set(block, table);
    return { words, texel: block.y * TABLE.width + block.x };
  }
}
