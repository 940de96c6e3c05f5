// Which tiles one camera draws: the rule of trompe's docs/format.md, with its stand-ins and fades.

import { BEHIND, IN_VIEW, SOON, UNUSED_PASSES } from './builder.js';
import { Lens } from './lens.js';

/**
 * @import { Builder } from './builder.js'
 * @import { Tile } from './tiles.js'
 *
 * @typedef {{ low: number, high: number }} Span A share of the dither pattern.
 * @typedef {{ tile: Tile, span: Span, distance: number, margin: number }} Draw
 *   `margin` is by how far it may lie outside the view.
 * @typedef {{ last: Switch, whole: Span, below: Span, own: Span }} Fade A switch under way.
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
// A pass looks round the view by some times as much as the camera has turned and moved since the last,
// but by no more than these radians and far planes. Its draws then serve until the camera has gone that far.
const [LOOK_AHEAD, MOST_ANGLE, MOST_MOVE] = [4, 0.08, 0.03];
/** @type {Span} */
export const WHOLE = { low: 0, high: 1 };
const UNWANTED = Infinity;

export class Selection {
  /** @type {Draw[]} */
  draws = [];
  /** @type {Tile[]} Those that it needs, and that are missing or out of date. */
  lacking = [];
  /** How many tiles in view are missing. */
  missing = 0;
  /** Changes whenever `draws` does. */
  traversals = 0;
  /** @type {Fade[]} Parents first. */
  #fades = [];
  /** @type {WeakMap<Tile, Switch>} */
  #switches = new WeakMap();
  #pass = 1;
  #time = 0;
  #passTime = 0;
  #revision = -1;
  /** The builder's pass by which this must ask for its tiles again, to keep them. */
  #expiry = 0;
  /** @type {Lens[]} As they were in the last pass. */
  #anchors = [];
  /** How far the camera has turned and moved since then. */
  #gone = { angle: 0, move: 0 };
  #margin = { angle: 0, move: 0 };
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

  get fading() {
    return this.#fades.length;
  }

  /**
   * Goes on with the fades and keeps the draws, if those still serve. If not, call `advance`.
   * @param {Lens[]} lenses One, or several that share their draws.
   * @param {number} start The depth from which tiles are drawn.
   * @param {number} now
   * @param {number} revision Changes whenever a tile does.
   * @param {number} patience Milliseconds for which changes may gather, if no tile is missing.
   */
  coast(lenses, start, now, revision, patience) {
    const gone = this.#gone;
    gone.angle = gone.move = 0;
    for (let at = 0; at < lenses.length; at++) {
      const lens = lenses[at];
      const anchor = this.#anchors[at];
      gone.angle = Math.max(gone.angle, anchor ? lens.angleTo(anchor) : Infinity);
      gone.move = Math.max(
        gone.move,
        anchor ? lens.scale * lens.eye.distanceTo(anchor.eye) : Infinity,
      );
    }
    if (gone.angle > this.#margin.angle || gone.move > this.#margin.move) return false;
    if (start !== this.#start || this.#builder.passes >= this.#expiry) return false;
    const isDue = this.missing > 0 || now >= this.#passTime + patience;
    if (revision !== this.#revision && isDue) return false;
    const fades = this.#fades;
    const step = Math.max(now - this.#time, 0) / FADE_TIME;
    for (let at = 0; at < fades.length; at++) {
      // At either end of a fade, only one side is among the draws.
      const { share, refined } = fades[at].last;
      if (share <= (refined ? 0 : step) || share >= (refined ? 1 - step : 1)) return false;
    }
    for (let at = 0; at < fades.length; at++) {
      fades[at].last.share += fades[at].last.refined ? step : -step;
      divide(fades[at], fades[at].last.share);
    }
    this.#time = now;
    return true;
  }

  /**
   * @param {Tile[]} roots
   * @param {Lens[]} lenses
   * @param {{ start: number, far: number, now: number, revision: number }} frame As for `coast`.
   */
  advance(roots, lenses, { start, far, now, revision }) {
    const { angle, move } = this.#gone;
    const steady =
      move < JUMP * far && Math.abs(Math.log(lenses[0].zoom / this.#anchors[0].zoom)) < JUMP;
    const step = steady ? Math.max(now - this.#time, 0) / FADE_TIME : 1;
    this.#margin.angle = steady && angle < JUMP ? Math.min(LOOK_AHEAD * angle, MOST_ANGLE) : 0;
    this.#margin.move = steady ? Math.min(LOOK_AHEAD * move, MOST_MOVE * far) : 0;
    this.#time = this.#passTime = now;
    this.#revision = revision;
    this.#anchors = lenses.map((lens, at) => (this.#anchors[at] ?? new Lens()).copy(lens));
    this.#builder.begin(now);
    this.#expiry = this.#builder.passes + UNUSED_PASSES / 2;
    this.#traverse(roots, lenses, start, step, true);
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
    this.#expiry = 0;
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
    this.draws.length = this.lacking.length = this.#fades.length = this.missing = 0;
    this.traversals++;
    for (const root of roots) {
      if (root.isBaked) this.#builder.keep(root);
      this.#visit(root, WHOLE, IN_VIEW);
    }
    if (remembers) this.#pass++;
  }

  /**
   * Draws a tile or what is below it, and tells whether that left no hole.
   * @param {Tile} tile
   * @param {Span} span
   * @param {number} need How soon it is wanted if it is in view.
   * @returns {boolean}
   */
  #visit(tile, span, need) {
    const { box, children, from } = tile;
    let distance = Infinity,
      magnified = Infinity,
      reach = 0,
      margin = 0,
      seen = false;
    for (let at = 0; at < this.#lenses.length; at++) {
      const lens = this.#lenses[at];
      const away = lens.distanceTo(box);
      const farthest = lens.reachOf(box);
      margin = Math.max(margin, this.#margin.move + this.#margin.angle * farthest);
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
      if (seen && tile.built) this.draws.push({ tile, span, distance, margin });
      return !seen || tile.built !== null;
    }

    let last = this.#switches.get(tile);
    if (!last) this.#switches.set(tile, (last = { refined: false, share: 0, shownIn: -1 }));
    const refined = magnified < from * (last.refined && this.#step < 1 ? HYSTERESIS : 1);
    const ahead = need < SOON ? SOON : UNWANTED;
    const leaving = tile.isBaked || PREFETCH * magnified > from * HYSTERESIS;
    this.#want(tile, !refined ? need : leaving ? ahead : UNWANTED);

    // The children also stand in for a tile that is missing.
    let share = refined || !tile.built ? 1 : 0;
    if (seen && tile.built && last.shownIn === this.#pass - 1) {
      share = Math.min(Math.max(share, last.share - this.#step), last.share + this.#step);
    }
    const drawn = this.draws.length;
    const fades = this.#fades.length;
    let below = span;
    let own = span;
    if (share !== (refined || !tile.built ? 1 : 0)) {
      const fade = { last, whole: span, below: { ...span }, own: { ...span } };
      this.#fades.push(fade);
      divide(fade, share);
      ({ below, own } = fade);
    }
    let whole = true;
    for (let at = 0; share > 0 && at < children.length && (whole || refined); at++) {
      whole = this.#visit(children[at], below, refined ? need : UNWANTED) && whole;
    }
    if (!refined && magnified < PREFETCH * from && ahead === SOON) {
      for (const child of children) this.#visit(child, span, SOON);
    }
    if (!whole && tile.built) {
      this.draws.length = drawn;
      this.#fades.length = fades;
      own = span;
      share = 0;
    } else if (!whole && refined && tile.isBaked && need === IN_VIEW) {
      this.#builder.want(tile, IN_VIEW);
    }
    if (seen && share < 1) {
      this.#builder.keep(tile);
      this.draws.push({ tile, span: own, distance, margin });
    }
    if (this.#remembers && need !== SOON) {
      last.refined = refined;
      last.share = share;
      last.shownIn = seen && whole && (refined || tile.built) ? this.#pass : -1;
    }
    return whole || tile.built !== null;
  }

  /**
   * @param {Tile} tile
   * @param {number} need
   */
  #want(tile, need) {
    if (need === UNWANTED) return;
    this.#builder.want(tile, need);
    if (need === SOON || (tile.built && this.#builder.firstUnseenEditOf(tile) === Infinity)) return;
    this.lacking.push(tile);
    if (need === IN_VIEW && !tile.built) this.missing++;
  }
}

/**
 * @param {Fade} fade
 * @param {number} share The children's.
 */
function divide({ whole, below, own }, share) {
  below.low = whole.low;
  below.high = own.low = whole.low + (whole.high - whole.low) * share;
  own.high = whole.high;
}
