// Which tiles one camera draws: the rule of trompe's docs/format.md, with its stand-ins and fades.

import { IN_VIEW, UNUSED_PASSES } from './builder.js';
import { Lens } from './lens.js';
import { Prefetch } from './prefetch.js';

/**
 * @import { Builder } from './builder.js'
 * @import { Tile } from './tiles.js'
 *
 * @typedef {{ tile: Tile, span: Span, distance: number, margin: number }} Draw
 *   `margin` is by how far it may lie outside the view.
 * @typedef {{ last: Switch, whole: Span, below: Span, own: Span }} Fade A switch under way.
 *
 * @typedef {object} Switch How a tile gives way to its children.
 * @property {boolean} refined
 * @property {number} share The children's, from 0 to 1.
 * @property {number} shownIn The last pass in which it was seen, and nothing stood in.
 */

// Stands for zero in what will hold fractions. V8 would otherwise take that for an integer, and drop its
// compiled code at the first fade or movement.
const FRACTION = 1e-12;
const HYSTERESIS = 1.05;
const FADE_TIME = 250; // Milliseconds.
const JUMP = 0.25; // In far planes from one frame to the next, or as a change of zoom.
// A pass looks round the view by some times as much as the camera has turned and moved since the last,
// but by no more than these radians and far planes. Its draws then serve until the camera has gone that far.
const [LOOK_AHEAD, MOST_ANGLE, MOST_MOVE] = [4, 0.08, 0.03];

/** A share of the dither pattern. */
export class Span {
  low = FRACTION;
  high = FRACTION;
}

export const WHOLE = Object.assign(new Span(), { low: 0, high: 1 });

export class Selection {
  /** @type {Draw[]} */
  draws = [];
  /** @type {Tile[]} Those in view that are missing or out of date. */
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
  #time = FRACTION;
  #passTime = FRACTION;
  #revision = -1;
  /** The builder's pass by which this must ask for its tiles again, to keep them. */
  #expiry = 0;
  /** @type {Lens[]} As they were in the last pass. */
  #anchors = [];
  /** How far the camera has turned and moved since then. */
  #gone = { angle: FRACTION, move: FRACTION };
  #margin = { angle: FRACTION, move: FRACTION };
  #builder;
  /** @type {Lens[]} */
  #lenses = [];
  #start = FRACTION;
  #step = FRACTION;
  #remembers = true;

  /** @param {Builder} builder */
  constructor(builder) {
    this.#builder = builder;
    this.prefetch = new Prefetch(builder);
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
    gone.angle = gone.move = FRACTION;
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
    this.#margin.angle =
      steady && angle < JUMP ? Math.min(LOOK_AHEAD * angle, MOST_ANGLE) : FRACTION;
    this.#margin.move = steady ? Math.min(LOOK_AHEAD * move, MOST_MOVE * far) : FRACTION;
    this.#time = this.#passTime = now;
    this.#revision = revision;
    this.#anchors = lenses.map((lens, at) => (this.#anchors[at] ?? new Lens()).copy(lens));
    this.#builder.begin(now);
    this.#expiry = this.#builder.passes + UNUSED_PASSES / 2;
    this.#traverse(roots, lenses, start, step, true);
    this.prefetch.ask(roots, lenses, start);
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
      this.#visit(root, WHOLE, true);
    }
    if (remembers) this.#pass++;
  }

  /**
   * Draws a tile or what is below it, and tells whether that left no hole.
   * @param {Tile} tile
   * @param {Span} span
   * @param {boolean} isWanted Or else it only stands in, or fades out.
   * @returns {boolean}
   */
  #visit(tile, span, isWanted) {
    const { box, children, from, built } = tile;
    let distance = Infinity;
    let magnified = Infinity;
    let margin = FRACTION;
    for (let at = 0; at < this.#lenses.length; at++) {
      const lens = this.#lenses[at];
      margin = Math.max(margin, this.#margin.move + this.#margin.angle * lens.reachOf(box));
      if (!lens.sees(box, this.#start, margin)) continue;
      const away = lens.distanceTo(box);
      distance = Math.min(distance, away);
      magnified = Math.min(magnified, away / lens.zoom);
    }
    if (distance === Infinity) return true;
    if (children.length === 0) {
      if (isWanted) this.#want(tile);
      if (built) this.draws.push({ tile, span, distance, margin });
      return built !== null;
    }

    let last = this.#switches.get(tile);
    if (!last) this.#switches.set(tile, (last = { refined: false, share: FRACTION, shownIn: -1 }));
    const refined = magnified < from * (last.refined && this.#step < 1 ? HYSTERESIS : 1);
    if (isWanted && !refined) this.#want(tile);

    // The children also stand in for a tile that is missing.
    const goal = refined || !built ? 1 : 0;
    let share = goal;
    if (built && last.shownIn === this.#pass - 1) {
      share = Math.min(Math.max(goal, last.share - this.#step), last.share + this.#step);
    }
    const drawn = this.draws.length;
    const fades = this.#fades.length;
    const fade = share === goal ? null : { last, whole: span, below: new Span(), own: new Span() };
    if (fade) {
      this.#fades.push(fade);
      divide(fade, share);
    }
    let whole = true;
    for (let at = 0; share > 0 && at < children.length && (whole || refined); at++) {
      whole = this.#visit(children[at], fade?.below ?? span, isWanted && refined) && whole;
    }
    if (!whole && built) {
      this.draws.length = drawn;
      this.#fades.length = fades;
      share = 0;
    } else if (!whole && refined && tile.isBaked && isWanted) {
      this.#builder.want(tile, IN_VIEW);
    }
    if (share < 1) {
      this.#builder.keep(tile);
      this.draws.push({ tile, span: fade && whole ? fade.own : span, distance, margin });
    }
    if (this.#remembers) {
      last.refined = refined;
      last.share = share;
      last.shownIn = whole && (refined || built) ? this.#pass : -1;
    }
    return whole || built !== null;
  }

  /** @param {Tile} tile */
  #want(tile) {
    if (!this.#builder.want(tile, IN_VIEW)) return;
    this.lacking.push(tile);
    if (!tile.built) this.missing++;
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
