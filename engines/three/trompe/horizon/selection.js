// Which tiles one camera draws: the rule of trompe's docs/format.md, with its stand-ins and fades.

import { BEHIND, IN_VIEW, SOON } from './builder.js';
import { Lens } from './lens.js';

/**
 * @import { Builder } from './builder.js'
 * @import { Tile } from './tiles.js'
 *
 * @typedef {object} Draw A tile, and its share of the dither pattern.
 * @property {Tile} tile
 * @property {number} low
 * @property {number} high
 * @property {number} distance
 *
 * @typedef {object} Switch How a tile gives way to its children.
 * @property {boolean} refined
 * @property {number} share The children's, from 0 to 1.
 * @property {number} shownIn The last pass in which it was seen, and nothing stood in.
 */

const HYSTERESIS = 1.05;
const PREFETCH = 1.2; // A tile is built this many times as far from where it is needed.
const FADE_TIME = 250; // Milliseconds.
const JUMP = 0.25; // In far planes from one frame to the next, or as a change of zoom.
const MOST_TILES = 31; // With the depth reset, 32 draw calls.
const COARSER = 0.85; // A step by which parts merge sooner, when they need too many tiles.
const HEADROOM = 6; // Tiles. Merging takes some frames, in which a turn may bring more into view.
const RETRY_PASSES = 30; // After these, with room to spare, it takes one step back.
// A pass looks round the view by as much as the camera will turn and move in so many frames, but by
// no more than these radians and far planes. Its draws then serve until the camera has gone that far.
const [MARGIN_FRAMES, MOST_ANGLE, MOST_MOVE] = [6, 0.08, 0.03];
const SHELF_LIFE = 150; // Milliseconds. The builder frees tiles that are not asked for.
const UNWANTED = Infinity;

export class Selection {
  /** @type {Draw[]} */
  draws = [];
  /** @type {Tile[]} Those that it needs, and that are missing or out of date. */
  lacking = [];
  /** How many tiles in view are missing. */
  missing = 0;
  fading = 0;
  /** @type {WeakMap<Tile, Switch>} */
  #switches = new WeakMap();
  #pass = 1;
  #time = 0;
  #revision = -1;
  /** @type {Lens[]} As they were in the last pass. */
  #anchors = [];
  #margin = { angle: 0, move: 0, expires: 0, frames: 1 };
  /** Multiplies `from` for the tiles of parts. */
  #partDetail = 1;
  #builder;
  /** @type {Lens[]} */
  #lenses = [];
  #start = 0;
  #step = 1;
  #remembers = true;

  /** @param {Builder} builder */
  constructor(builder) {
    this.#builder = builder;
  }

  /**
   * @param {Tile[]} roots
   * @param {Lens[]} lenses One, or several that share their draws.
   * @param {{ start: number, far: number, now: number, others: number, revision: number }} frame
   *   Tiles are drawn from the depth `start`. `others` is the number of the horizon's other draws.
   *   `revision` changes whenever a tile does.
   */
  advance(roots, lenses, { start, far, now, others, revision }) {
    const margin = this.#margin;
    const elapsed = Math.max(now - this.#time, 0);
    this.#time = now;
    let angle = 0;
    let move = 0;
    for (let at = 0; at < lenses.length; at++) {
      const lens = lenses[at];
      const anchor = this.#anchors[at];
      angle = Math.max(angle, anchor ? lens.angleTo(anchor) : Infinity);
      move = Math.max(move, anchor ? lens.scale * lens.eye.distanceTo(anchor.eye) : Infinity);
    }
    const isSame = revision === this.#revision && start === this.#start && this.fading === 0;
    if (isSame && angle <= margin.angle && move <= margin.move && now < margin.expires) {
      margin.frames++;
      return;
    }
    const steady =
      move < JUMP * far && Math.abs(Math.log(lenses[0].zoom / this.#anchors[0].zoom)) < JUMP;
    const step = steady ? elapsed / FADE_TIME : 1;
    const ahead = this.fading === 0 && steady && angle < JUMP ? MARGIN_FRAMES / margin.frames : 0;
    margin.angle = ahead && Math.min(ahead * angle, MOST_ANGLE);
    margin.move = ahead && Math.min(ahead * move, MOST_MOVE * far);
    margin.expires = now + SHELF_LIFE;
    margin.frames = 1;
    this.#revision = revision;
    this.#anchors = lenses.map((lens, at) => (this.#anchors[at] ?? new Lens()).copy(lens));
    const most = MOST_TILES - others;
    if (this.#pass % RETRY_PASSES === 0 && this.draws.length < 0.5 * most) {
      this.#partDetail = Math.min(this.#partDetail / COARSER, 1);
    }
    this.#traverse(roots, lenses, start, step, true);
    if (this.draws.length > most) {
      margin.angle = margin.move = 0;
      this.#traverse(roots, lenses, start, 1, true);
    }
    // While tiles are missing, their children stand in, and the count says nothing.
    if (this.missing > 0 || this.draws.length - this.fading <= most - HEADROOM) return;
    const canMerge = this.draws.some(({ tile }) => !tile.isBaked && !roots.includes(tile));
    if (canMerge) this.#partDetail *= COARSER;
  }

  /**
   * The same tiles through other lenses at the same eye, which leaves no trace on the next frame.
   * @param {Tile[]} roots
   * @param {Lens[]} lenses
   * @param {number} start
   */
  glance(roots, lenses, start) {
    const steady =
      this.#anchors[0]?.eye.distanceTo(lenses[0].eye) <= this.#margin.move / lenses[0].scale;
    this.#margin.expires = 0;
    this.#traverse(roots, lenses, start, steady ? 0 : 1, false);
  }

  /**
   * @param {Tile[]} roots
   * @param {Lens[]} lenses
   * @param {number} start
   * @param {number} step How far fades go on, from 0 to 1.
   * @param {boolean} remembers
   */
  #traverse(roots, lenses, start, step, remembers) {
    this.#lenses = lenses;
    this.#start = start;
    this.#step = step;
    this.#remembers = remembers;
    this.draws.length = this.lacking.length = this.missing = this.fading = 0;
    for (const root of roots) {
      if (root.isBaked) this.#builder.keep(root);
      this.#visit(root, 0, 1, IN_VIEW);
    }
    if (remembers) this.#pass++;
  }

  /**
   * Draws a tile or what is below it, and tells whether that left no hole.
   * @param {Tile} tile
   * @param {number} low
   * @param {number} high
   * @param {number} need How soon it is wanted if it is in view.
   * @returns {boolean}
   */
  #visit(tile, low, high, need) {
    const { box, children } = tile;
    let distance = Infinity,
      magnified = Infinity,
      reach = 0,
      seen = false;
    for (const lens of this.#lenses) {
      const away = lens.distanceTo(box);
      const farthest = lens.reachOf(box);
      const margin = this.#margin.move + this.#margin.angle * farthest;
      const sees = need !== SOON && lens.sees(box, this.#start, margin);
      distance = Math.min(distance, away);
      magnified = Math.min(magnified, sees ? away / lens.zoom : away);
      reach = Math.max(reach, farthest);
      seen ||= sees;
    }
    if (!seen && need === UNWANTED) return true;
    if (PREFETCH * reach < this.#start) return true;
    if (!seen) need = Math.max(need, reach < this.#start ? SOON : BEHIND);
    if (children.length === 0) {
      this.#want(tile, need);
      if (seen && tile.mesh) this.draws.push({ tile, low, high, distance });
      return !seen || tile.mesh !== null;
    }

    let last = this.#switches.get(tile);
    if (!last) this.#switches.set(tile, (last = { refined: false, share: 0, shownIn: -1 }));
    const from = tile.isBaked ? tile.from : tile.from * this.#partDetail;
    const refined = magnified < from * (last.refined && this.#step < 1 ? HYSTERESIS : 1);
    const ahead = need < SOON ? SOON : UNWANTED;
    const leaving = tile.isBaked || PREFETCH * magnified > from * HYSTERESIS;
    this.#want(tile, !refined ? need : leaving ? ahead : UNWANTED);

    // The children also stand in for a tile that is missing.
    let share = refined || !tile.mesh ? 1 : 0;
    if (seen && tile.mesh && last.shownIn === this.#pass - 1) {
      share = Math.min(Math.max(share, last.share - this.#step), last.share + this.#step);
    }
    const split = low + (high - low) * share;
    const drawn = this.draws.length;
    let whole = true;
    for (let at = 0; share > 0 && at < children.length && (whole || refined); at++) {
      whole = this.#visit(children[at], low, split, refined ? need : UNWANTED) && whole;
    }
    if (!refined && magnified < PREFETCH * from && ahead === SOON) {
      for (const child of children) this.#visit(child, 0, 0, SOON);
    }
    if (!whole && tile.mesh) {
      this.draws.length = drawn;
      share = 0;
    } else if (!whole && refined && tile.isBaked && need === IN_VIEW) {
      this.#builder.want(tile, IN_VIEW);
    }
    if (seen && share < 1) {
      this.#builder.keep(tile);
      this.draws.push({ tile, low: low + (high - low) * share, high, distance });
      if (whole && (share > 0 || refined)) this.fading++;
    }
    if (this.#remembers && need !== SOON) {
      last.refined = refined;
      last.share = share;
      last.shownIn = seen && whole && (refined || tile.mesh) ? this.#pass : -1;
    }
    return whole || tile.mesh !== null;
  }

  /**
   * @param {Tile} tile
   * @param {number} need
   */
  #want(tile, need) {
    if (need === UNWANTED) return;
    this.#builder.want(tile, need);
    if (need === SOON || (tile.mesh && this.#builder.firstUnseenEditOf(tile) === Infinity)) return;
    this.lacking.push(tile);
    if (need === IN_VIEW && !tile.mesh) this.missing++;
  }
}
