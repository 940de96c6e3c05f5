// The parts of a horizon, and each edit's way to the screen: queued, read, in its tiles, shown.

import { Matrix4 } from 'three';
import { NO_FOG } from '../horizon/names.js';
import { Quadtree } from './quadtree.js';
import { itemsOf, piecesOf } from './reading.js';

/**
 * @import { Object3D } from 'three'
 * @import { Builder } from '../horizon/builder.js'
 * @import { Names } from '../horizon/names.js'
 * @import { Palette, Tile } from '../horizon/tiles.js'
 * @import { Part } from '../index.js'
 * @import { Job } from '../slices.js'
 * @import { Kit } from './kit.js'
 * @import { Batch } from './quadtree.js'
 * @import { Item } from './reading.js'
 *
 * @typedef {object} Opened What a horizon has once its files are read.
 * @property {Names} names
 * @property {Kit} kit
 * @property {Quadtree} tree
 * @property {Matrix4} toTiles
 * @property {number} emissionScale
 *
 * @typedef {{ batches: Batch[], names: number[] }} Placed
 */

const MOST_FALLBACKS = 3; // Of a key's edits that were replaced before they were read.

export class Parts {
  isUsed = false;
  /** How many edits have reached the tiles. */
  edits = 0;
  /** @type {Opened | null} */
  #opened = null;
  /** @type {Map<unknown, Job<boolean>[]>} In order of arrival. A key's last edit that can be read wins. */
  #queue = new Map();
  /** @type {Map<unknown, Placed>} */
  #placed = new Map();
  /** @type {{ edit: number, shown: () => void }[]} In their tiles, and not yet on screen. */
  #landing = [];
  #builder;
  #far;

  /**
   * @param {Builder} builder
   * @param {number} far
   */
  constructor(builder, far) {
    this.#builder = builder;
    this.#far = far;
  }

  /**
   * @param {Names} names
   * @param {Kit} kit
   * @param {Palette} palette
   * @param {number[]} origin
   */
  open(names, kit, palette, [x, y, z]) {
    const toTiles = new Matrix4().set(1, 0, 0, -x, 0, 0, -1, -y, 0, 1, 0, -z, 0, 0, 0, 1);
    const tree = new Quadtree(palette, this.#far, this.#builder);
    this.#opened = { names, kit, tree, toTiles, emissionScale: palette.emissionScale };
  }

  get pending() {
    return this.#queue.size + this.#landing.length;
  }

  get isIdle() {
    return this.#queue.size === 0;
  }

  /** @param {Tile[]} baked */
  withRoots(baked) {
    const roots = this.#opened?.tree.roots;
    return roots?.length ? [...baked, ...roots] : baked;
  }

  /**
   * @param {unknown} key
   * @param {Part} part
   * @param {Matrix4 | undefined} transform
   * @param {Object3D} horizon
   */
  set(key, part, transform, horizon) {
    this.isUsed = true;
    try {
      const items = itemsOf(part, transform, horizon, /** @type {Opened} */ (this.#opened).kit);
      const id = idOf(key);
      const earlier = this.#queue.get(id)?.slice(-MOST_FALLBACKS) ?? [];
      // To the back, or a key that is set in every frame would hold up the others.
      this.#queue.delete(id);
      this.#queue.set(id, [...earlier, this.#edit(key, items)]);
    } catch (cause) {
      refuse(key, cause);
    }
  }

  /** @param {unknown} key */
  remove(key) {
    const id = idOf(key);
    const wasQueued = this.#queue.delete(id);
    const wasBaked = typeof key === 'string' && this.#opened?.names.hide(key);
    if (this.#placed.has(id)) this.#queue.set(id, [this.#edit(key, null)]);
    else if (!wasQueued && !wasBaked && typeof key === 'string') {
      console.warn(`trompe: the horizon has no part or node named '${key}'`);
    }
  }

  /** @param {number} until */
  work(until) {
    for (const [id, jobs] of this.#queue) {
      while (this.#queue.has(id)) {
        const { done, value: isMade } = jobs[jobs.length - 1].next();
        if (done && (isMade || (jobs.pop() && jobs.length === 0))) this.#queue.delete(id);
        if (performance.now() >= until) return;
      }
    }
  }

  /**
   * Ends the edits that a camera now shows.
   * @param {Tile[]} lacking The tiles that it needs, and that are not up to date.
   */
  land(lacking) {
    if (this.#landing.length === 0) return;
    let unseen = Infinity;
    for (const tile of lacking) unseen = Math.min(unseen, this.#builder.firstUnseenEditOf(tile));
    const waiting = this.#landing.findIndex(({ edit }) => edit >= unseen);
    for (const { shown } of this.#landing.splice(0, waiting < 0 ? Infinity : waiting)) shown();
  }

  dispose() {
    this.#queue.clear();
    this.#placed.clear();
    this.#landing = [];
    this.#opened = null;
  }

  /**
   * @param {unknown} key
   * @param {Item[] | null} items Null removes it.
   * @returns {Job<boolean>} Whether it could be read.
   */
  *#edit(key, items) {
    const { names, kit, tree, toTiles, emissionScale } = /** @type {Opened} */ (this.#opened);
    let pieces;
    try {
      pieces = yield* piecesOf(items ?? [], kit, toTiles, emissionScale);
    } catch (cause) {
      refuse(key, cause);
      return false;
    }
    yield;
    const batches = yield* tree.batchesOf(pieces);
    yield;

    // From here there is no pause, so that an edit is made whole or not at all.
    const [id, edit] = [idOf(key), ++this.edits];
    const own = typeof key === 'string' ? [key] : [];
    /** @type {Map<string, number>} */
    const taken = new Map();
    for (const [batch, listed] of batches) {
      listed.forEach(({ path, shape }, at) => {
        const whole = own.concat(path, shape.unfogged ? NO_FOG : []);
        const text = whole.join('\0');
        if (!taken.has(text)) taken.set(text, names.take(whole));
        batch.names[at] = Number(taken.get(text));
      });
      tree.add(batch, edit);
    }
    const old = this.#placed.get(id);
    for (const batch of old?.batches ?? []) tree.remove(batch, edit);
    if (items) this.#placed.set(id, { batches: [...batches.keys()], names: [...taken.values()] });
    else this.#placed.delete(id);
    const shown = () => {
      for (const name of old?.names ?? []) names.release(name);
      for (const name of own) names.hide(name);
    };
    this.#landing.push({ edit, shown });
    return true;
  }
}

/**
 * Two arrays with the same items are one key, so that `[x, z]` can name a chunk.
 * @param {unknown} key
 */
function idOf(key) {
  return Array.isArray(key) || typeof key === 'string' ? JSON.stringify(key) : key;
}

/**
 * @param {unknown} key
 * @param {any} cause
 */
function refuse(key, cause) {
  console.error(`trompe: the part '${String(key)}' keeps its old shape: ${cause.message}`);
}
