// Builds the tiles that cameras ask for, a little in each frame, and frees unused ones to make room.

import { pack, share } from './packing.js';
import { Lease } from './store.js';

/**
 * @import { Renderer } from '../backend.js'
 * @import { Job } from '../slices.js'
 * @import { PackedMesh } from './meshes.js'
 * @import { Store } from './store.js'
 * @import { Built, Tile } from './tiles.js'
 */

/** How soon a tile is wanted, in milliseconds. The earliest deadline is served first. */
export const [IN_VIEW, BEHIND, SOON] = [0, 300, 2000];
/** A tile is unused after this many passes of selection, by any cameras, and milliseconds. */
export const [UNUSED_PASSES, UNUSED_TIME] = [16, 1000];
const MOST_INFLATING = 3; // Pages. With more, an urgent one would wait for the others.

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
   * Keeps a tile, and has it built if it is missing or out of date. Tells whether it is.
   * @param {Tile} tile
   * @param {number} need
   */
  want(tile, need) {
    const { request } = tile;
    const isAsked = request.usedIn === this.passes && request.need < need;
    this.keep(tile);
    if (tile.built && tile.firstUnseenEdit === Infinity) return tile === this.#current?.tile;
    if (isAsked && this.#waiting.has(tile)) return true;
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
    return true;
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
    /** @type {Tile | null} */
    let tile = null;
    /** @type {Tile | null} */
    let deflated = null;
    let inflating = 0;
    for (const each of this.#waiting) {
      const { due, usedIn, need } = each.request;
      // What was in view before a jump must not hold up what is now.
      const isStale = need === IN_VIEW && this.passes - usedIn > UNUSED_PASSES;
      if (isStale || this.#isUnused(each)) this.drop(each);
      // One that is only kept ready gathers edits until it is due.
      else if (each.built && need === SOON && due > now) continue;
      else if (!each.page || each.page.texels) tile = earlier(tile, each);
      else if (each.page.loading) inflating++;
      else deflated = earlier(deflated, each);
    }
    if (inflating < MOST_INFLATING) deflated?.page?.load(this.#store.pages.layout);
    if (!tile) return null;
    const firstEdit = tile.firstUnseenEdit;
    tile.firstUnseenEdit = Infinity;
    return { tile, job: this.#build(tile), firstEdit };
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
      const packed = yield* pack(yield* tile.instances(), origin, lease.allocate, (meshes) =>
        this.#share(meshes),
      );
      if (tile.page) yield* lease.add(tile.page);
      yield* this.#upload(lease);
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

  /** @param {PackedMesh[]} meshes */
  *#share(meshes) {
    const lease = new Lease(this.#store, this.#evict);
    try {
      yield* share(meshes, lease.allocate);
      yield* this.#upload(lease);
    } finally {
      lease.publish(); // Even if the tile is dropped meanwhile, since others will refer to them.
    }
  }

  /** @param {Lease} lease */
  *#upload(lease) {
    for (const bytes of this.#renderer ? lease.upload(this.#renderer) : []) {
      this.#bytesLeft -= bytes;
      yield;
    }
  }

  /** @param {Tile} tile */
  #isUnused({ request: { usedIn, usedAt } }) {
    return this.passes - usedIn > UNUSED_PASSES && this.#now - usedAt > UNUSED_TIME;
  }

  /** Frees the tile that has been out of use for longest, and tells whether there was one. */
  #evict = () => {
    /** @type {Tile | null} */
    let oldest = null;
    for (const tile of this.#held) {
      const isOlder = !oldest || tile.request.usedAt < oldest.request.usedAt;
      if (isOlder && this.#isUnused(tile) && tile !== this.#current?.tile) oldest = tile;
    }
    oldest?.built?.lease.free();
    if (oldest) this.drop(oldest);
    return oldest !== null;
  };
}

/**
 * @param {Tile | null} tile
 * @param {Tile} other
 */
function earlier(tile, other) {
  return tile && tile.request.due <= other.request.due ? tile : other;
}
