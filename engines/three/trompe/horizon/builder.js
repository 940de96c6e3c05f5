// Builds the tiles that cameras ask for, a little in each frame, and frees unused ones to make room.

import { pack } from './packing.js';
import { Lease } from './store.js';

/**
 * @import { Renderer } from '../backend.js'
 * @import { Job } from '../slices.js'
 * @import { Store } from './store.js'
 * @import { Built, Tile } from './tiles.js'
 */

/** How soon a tile is wanted, in milliseconds. The earliest deadline is served first. */
export const [IN_VIEW, BEHIND, SOON] = [0, 300, 2000];
/** A tile is unused after this many passes of selection, by any cameras, and milliseconds. */
export const [UNUSED_PASSES, UNUSED_TIME] = [16, 500];

export class Builder {
  /** Changes whenever a tile is built or dropped. */
  revision = 0;
  passes = 0;
  /** @type {Set<Tile>} Those that are built or waiting. */
  #held = new Set();
  /** @type {Set<Tile>} */
  #waiting = new Set();
  /** @type {{ tile: Tile, job: Job<Built | null>, firstEdit: number } | null} */
  #current = null;
  /** @type {Renderer | null} */
  #renderer = null;
  #now = 0;
  #bytesLeft = 0;
  #store;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
  }

  /**
   * Call it before each pass's requests.
   * @param {number} now
   */
  begin(now) {
    this.#now = now;
    this.passes++;
  }

  /**
   * Keeps a tile, and has it built if it is missing or out of date.
   * @param {Tile} tile
   * @param {number} need
   */
  want(tile, need) {
    this.keep(tile);
    const request = tile.request;
    if (tile.built && tile.firstUnseenEdit === Infinity) return;
    if (!this.#waiting.has(tile)) {
      request.askedAt = this.#now;
      request.due = Infinity;
      this.#waiting.add(tile);
      this.#held.add(tile);
    }
    request.need = need;
    // A backlog of tiles out of sight must not hold up a missing one in view.
    const due = tile.built ? request.askedAt + need : need === IN_VIEW ? 0 : this.#now + need;
    request.due = tile.built ? Math.min(request.due, due) : due;
  }

  /** @param {Tile} tile */
  keep(tile) {
    tile.request.usedIn = this.passes;
    tile.request.usedAt = this.#now;
  }

  get isIdle() {
    return this.#waiting.size === 0 && !this.#current;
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
   * @param {Renderer | null} renderer With none, a tile is uploaded just before the first frame.
   */
  work(until, bytes, renderer) {
    this.#bytesLeft = bytes;
    this.#renderer = renderer;
    while ((this.#current ??= this.#start(until))) {
      const { tile, job } = this.#current;
      const step = job.next();
      if (step.done) {
        this.#retire(tile);
        tile.built = step.value;
        this.#waiting.delete(tile);
        this.#current = null;
      }
      if (this.#bytesLeft <= 0 || performance.now() >= until) return;
    }
  }

  /**
   * Frees a tile. It is built again if it is wanted again.
   * @param {Tile} tile
   */
  drop(tile) {
    if (this.#current?.tile === tile) {
      this.#current.job.return(null);
      this.#current = null;
    }
    this.#retire(tile);
    tile.page?.unload();
    this.#held.delete(tile);
    this.#waiting.delete(tile);
  }

  dispose() {
    for (const tile of this.#held) this.drop(tile);
  }

  /** @param {Tile} tile */
  #retire(tile) {
    const lease = tile.built?.lease;
    // After the frame, since a mirror's pass may replace what is yet to be drawn.
    if (lease) queueMicrotask(() => lease.free());
    tile.built = null;
    this.revision++;
  }

  /** @param {number} now */
  #start(now) {
    let [tile, earliest, inflating] = [/** @type {Tile | null} */ (null), Infinity, Infinity];
    for (const each of this.#waiting) {
      const { due, usedIn, need } = each.request;
      if (this.passes - usedIn > UNUSED_PASSES) this.drop(each);
      // One that is only kept ready gathers edits until it is due.
      else if (each.built && need === SOON && due > now) continue;
      else if (each.page && !each.page.texels) inflating = Math.min(inflating, due);
      else if (due < earliest) [tile, earliest] = [each, due];
    }
    if (inflating < Infinity) this.#inflate(inflating);
    if (!tile) return null;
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
      if (tile.request.due === due) tile.page?.load(this.#store.pages.layout);
    }
  }

  /**
   * @param {Tile} tile
   * @returns {Job<Built | null>}
   */
  *#build(tile) {
    // A part may lie anywhere in an endless world. A file's tiles share one origin, and so meet exactly.
    const origin = tile.isBaked ? [0, 0, 0] : tile.box.slice(0, 3).map(Math.round);
    const lease = new Lease(this.#store, this.#evict);
    let isAbandoned = true;
    try {
      const packed = yield* pack(yield* tile.instances(), origin, lease.allocate);
      if (tile.page) yield* lease.add(tile.page);
      for (const bytes of this.#renderer ? lease.upload(this.#renderer) : []) {
        this.#bytesLeft -= bytes;
        yield;
      }
      lease.publish();
      isAbandoned = false;
      return { packed, lease };
    } catch (cause) {
      console.error('trompe: a tile of the horizon is left out', cause);
      const lists = [{ texel: 0, triangles: 0 }];
      return { packed: { origin, bits: 0, lists, oneSided: false }, lease };
    } finally {
      if (isAbandoned) lease.free();
    }
  }

  /** Frees the tile that has been out of use for longest, and tells whether there was one. */
  #evict = () => {
    let [oldest, lastUse] = [/** @type {Tile | null} */ (null), this.#now - UNUSED_TIME];
    for (const tile of this.#held) {
      const { usedIn, usedAt } = tile.request;
      const isUnused = this.passes - usedIn > UNUSED_PASSES && tile !== this.#current?.tile;
      if (isUnused && usedAt < lastUse) [oldest, lastUse] = [tile, usedAt];
    }
    oldest?.built?.lease.free();
    if (oldest) this.drop(oldest);
    return oldest !== null;
  };
}
