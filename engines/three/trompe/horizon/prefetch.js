// Asks for the tiles that a camera would need if it turned, or moved a little. They are three times as
// many as those in view, so a walk over them takes several frames.

import { BEHIND, SOON } from './builder.js';

/**
 * @import { Builder } from './builder.js'
 * @import { Lens } from './lens.js'
 * @import { Tile } from './tiles.js'
 */

const AHEAD = 1.2; // A tile is built this many times as far from where it is needed.
const INTERVAL = 250; // Milliseconds from one walk to the next, at least.
const STEP = 16; // Tiles between pauses.

export class Prefetch {
  /** How many tiles that a turn would show were missing or out of date, in the last walk. */
  lacking = 0;
  /** @type {{ roots: Tile[], lenses: Lens[], start: number } | null} */
  #asked = null;
  /** @type {Tile[][]} Yet to be visited: those that a turn would show, and those that a move would. */
  #stacks = [[], []];
  #isDue = false;
  #began = -Infinity;
  #builder;

  /** @param {Builder} builder */
  constructor(builder) {
    this.#builder = builder;
  }

  /**
   * Asks for another walk.
   * @param {Tile[]} roots
   * @param {Lens[]} lenses
   * @param {number} start The depth from which tiles are drawn.
   */
  ask(roots, lenses, start) {
    this.#asked = { roots, lenses, start };
    this.#isDue = true;
  }

  /**
   * @param {number} now
   * @param {number} until Infinity makes a whole walk at once.
   */
  work(now, until) {
    const asked = this.#asked;
    const [behind, soon] = this.#stacks;
    if (!asked) return;
    if (behind.length + soon.length === 0) {
      if (!this.#isDue || (now < this.#began + INTERVAL && until < Infinity)) return;
      this.#isDue = false;
      this.#began = now;
      this.lacking = 0;
      for (const root of asked.roots) behind.push(root);
    }
    for (let visits = 1; ; visits++) {
      const need = behind.length > 0 ? BEHIND : SOON;
      const tile = behind.pop() ?? soon.pop();
      if (!tile) return;
      this.#visit(tile, need, asked);
      if (visits % STEP === 0 && performance.now() >= until) return;
    }
  }

  /**
   * @param {Tile} tile
   * @param {number} need
   * @param {{ lenses: Lens[], start: number }} asked
   */
  #visit(tile, need, { lenses, start }) {
    const { box, children, from } = tile;
    let distance = Infinity;
    let reach = 0;
    for (let at = 0; at < lenses.length; at++) {
      const lens = lenses[at];
      const zoom = lens.zoom > 1 && lens.sees(box, start) ? lens.zoom : 1;
      distance = Math.min(distance, lens.distanceTo(box) / zoom);
      reach = Math.max(reach, lens.reachOf(box));
    }
    if (AHEAD * reach < start) return;
    if (reach < start) need = SOON;
    const refined = children.length > 0 && distance < from;
    if (!refined && this.#builder.want(tile, need) && need === BEHIND) this.lacking++;
    // A baked tile is also kept to stand in for its children.
    if (refined && need === BEHIND && (tile.isBaked || AHEAD * distance > from)) {
      this.#builder.want(tile, SOON);
    }
    if (!refined && (need === SOON || distance >= AHEAD * from)) return;
    const stack = this.#stacks[refined && need === BEHIND ? 0 : 1];
    for (let at = 0; at < children.length; at++) stack.push(children[at]);
  }
}
