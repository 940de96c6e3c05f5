// Builds the tiles that cameras ask for, a little in each frame, and frees those long unused.

import { pack } from './packing.js';
import { Pool } from './pool.js';
import { TileMesh } from './tile-mesh.js';

/**
 * @import { Backend, Renderer } from '../backend.js'
 * @import { Job } from '../slices.js'
 * @import { Tile } from './tiles.js'
 * @typedef {{ askedAt: number, due: number, usedIn: number, usedAt: number, need: number }} Entry
 */

/** How soon a tile is wanted, in milliseconds. The earliest deadline is served first. */
export const [IN_VIEW, BEHIND, SOON] = [0, 300, 2000];
const BAND = 1 << 17; // Bytes that are uploaded between pauses.
const SPARE_BYTES = 32 << 20; // Of unused tiles, which are kept in case that the player turns back.
// A tile is unused after this many updates, which split screens and mirrors share, and milliseconds.
const [UNUSED_UPDATES, UNUSED_TIME] = [16, 500];

export class Builder {
  /** @type {Renderer | null} That of the last frame. */
  renderer = null;
  /** How many tiles it has built. */
  built = 0;
  /** @type {Set<TileMesh>} Built before there was a renderer to upload them. */
  #unsent = new Set();
  /** @type {Map<Tile, Entry>} */
  #entries = new Map();
  /** @type {Set<Tile>} */
  #waiting = new Set();
  /** @type {{ tile: Tile, job: Job<TileMesh | null>, firstEdit: number } | null} */
  #current = null;
  /** @type {TileMesh[]} Freed after the frame, since a mirror's pass may replace what is yet to be drawn. */
  #retired = [];
  #pool = new Pool();
  #update = 0;
  #now = 0;
  #bytesLeft = 0;
  #backend;

  /** @param {Backend} backend */
  constructor(backend) {
    this.#backend = backend;
  }

  /**
   * Call it before each camera's requests.
   * @param {number} now
   */
  begin(now) {
    this.#now = now;
    if (++this.#update % UNUSED_UPDATES === 0) this.#evict();
  }

  /**
   * Keeps a tile, and has it built if it is missing or out of date.
   * @param {Tile} tile
   * @param {number} need
   */
  want(tile, need) {
    const entry = this.keep(tile);
    if (tile.mesh && tile.firstUnseenEdit === Infinity) return;
    if (!this.#waiting.has(tile)) {
      Object.assign(entry, { askedAt: this.#now, due: Infinity });
      this.#waiting.add(tile);
    }
    entry.need = need;
    // A backlog of tiles out of sight must not hold up a missing one in view.
    const due = tile.mesh ? entry.askedAt + need : need === IN_VIEW ? 0 : this.#now + need;
    entry.due = tile.mesh ? Math.min(entry.due, due) : due;
  }

  /** @param {Tile} tile */
  keep(tile) {
    let entry = this.#entries.get(tile);
    if (!entry) {
      entry = { askedAt: 0, due: 0, usedIn: 0, usedAt: 0, need: SOON };
      this.#entries.set(tile, entry);
    }
    entry.usedIn = this.#update;
    entry.usedAt = this.#now;
    return entry;
  }

  get isIdle() {
    return this.#waiting.size + this.#unsent.size === 0 && !this.#current;
  }

  /**
   * The number of the oldest edit that a tile in hand still lacks.
   * @param {Tile} tile
   */
  firstUnseenEditOf(tile) {
    const inHand = this.#current?.tile === tile ? this.#current.firstEdit : Infinity;
    return Math.min(inHand, tile.firstUnseenEdit);
  }

  /**
   * Works until a time, or until it has uploaded so much.
   * @param {number} until
   * @param {number} bytes
   */
  work(until, bytes) {
    this.#bytesLeft = bytes;
    while ((this.#current ??= this.#start())) {
      const { tile, job } = this.#current;
      const step = job.next();
      if (step.done) {
        this.#free(tile);
        tile.mesh = step.value;
        this.built++;
        this.#waiting.delete(tile);
        this.#current = null;
      }
      if (this.#bytesLeft <= 0 || performance.now() >= until) return;
    }
    // They may be out of view, and a turn should have nothing to upload.
    for (const mesh of this.renderer ? this.#unsent : []) {
      while (this.#sendBand(mesh)) if (this.#bytesLeft <= 0 || performance.now() >= until) return;
      this.#unsent.delete(mesh);
    }
  }

  /**
   * Frees a tile's mesh and page. It is built again if it is wanted again.
   * @param {Tile} tile
   */
  drop(tile) {
    if (this.#current?.tile === tile) {
      this.#current.job.return(null);
      this.#current = null;
    }
    this.#free(tile);
    tile.page?.release(tile);
    this.#entries.delete(tile);
    this.#waiting.delete(tile);
  }

  dispose() {
    for (const tile of this.#entries.keys()) this.drop(tile);
    this.#freeRetired();
    this.#pool = new Pool();
    this.renderer = null;
  }

  /** @param {Tile} tile */
  #free(tile) {
    if (!tile.mesh) return;
    if (this.#retired.push(tile.mesh) === 1) queueMicrotask(this.#freeRetired);
    this.#unsent.delete(tile.mesh);
    tile.mesh = null;
  }

  #freeRetired = () => {
    for (const mesh of this.#retired.splice(0)) {
      mesh.free();
      this.#pool.give(mesh.packed.buffer);
    }
  };

  #start() {
    let [tile, earliest, inflating] = [/** @type {Tile | null} */ (null), Infinity, Infinity];
    for (const each of this.#waiting) {
      const { due, usedIn, need } = /** @type {Entry} */ (this.#entries.get(each));
      if (this.#update - usedIn > UNUSED_UPDATES) this.#waiting.delete(each);
      // One that is only kept ready gathers edits until it is due.
      else if (each.mesh && need === SOON && due > this.#now) continue;
      else if (each.page && !each.page.isReady) inflating = Math.min(inflating, due);
      else if (due < earliest) [tile, earliest] = [each, due];
    }
    if (inflating < Infinity) this.#inflate(inflating);
    if (!tile) return null;
    tile.page?.hold(tile);
    const firstEdit = tile.firstUnseenEdit;
    tile.firstUnseenEdit = Infinity;
    return { tile, job: this.#build(tile), firstEdit };
  }

  /**
   * Starts on the pages of the most urgent tiles.
   * @param {number} due
   */
  #inflate(due) {
    for (const tile of this.#waiting) {
      if (this.#entries.get(tile)?.due === due) tile.page?.hold(tile);
    }
  }

  /**
   * @param {Tile} tile
   * @returns {Job<TileMesh | null>}
   */
  *#build(tile) {
    // A part may lie anywhere in an endless world. A file's tiles share one origin, and so meet exactly.
    const origin = tile.isBaked ? [0, 0, 0] : tile.box.slice(0, 3).map(Math.round);
    const instances = yield* tile.instances();
    let packed;
    try {
      packed = yield* pack(instances, origin, this.#pool.take);
    } catch (cause) {
      console.error('trompe: a tile of the horizon is left out', cause);
      packed = yield* pack([], origin);
    }
    yield;
    const mesh = new TileMesh(packed, tile.palette, tile.page);
    let isAbandoned = true;
    try {
      if (!this.renderer) this.#unsent.add(mesh);
      else {
        do yield;
        while (this.#sendBand(mesh));
      }
      isAbandoned = false;
    } finally {
      if (isAbandoned) mesh.free();
    }
    return mesh;
  }

  /**
   * Tells whether there was anything left to upload.
   * @param {TileMesh} mesh
   */
  #sendBand({ textures }) {
    return textures.some((texture) => {
      const sent = this.#backend.upload(this.renderer, texture, BAND);
      this.#bytesLeft -= sent;
      return sent > 0;
    });
  }

  #evict() {
    const unused = [];
    for (const [tile, { usedIn, usedAt }] of this.#entries) {
      if (this.#update - usedIn <= UNUSED_UPDATES || this.#now - usedAt < UNUSED_TIME) continue;
      if (tile.mesh && tile.firstUnseenEdit === Infinity) unused.push({ tile, usedAt });
      else this.drop(tile);
    }
    let bytes = 0;
    for (const { tile } of unused.sort((a, b) => b.usedAt - a.usedAt)) {
      bytes += (tile.mesh?.packed.buffer.byteLength ?? 0) + (tile.page?.bytes ?? 0);
      if (bytes > SPARE_BYTES) this.drop(tile);
    }
  }
}
