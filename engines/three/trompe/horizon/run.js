// One draw call: a few tiles that share a material. Their triangles are numbered on from one tile to
// the next, and the vertex shader searches a uniform array for its own tile. Each has three vectors:
//
//   its first triangle, the texel of its meshlets, and its share of the dither pattern
//   its origin, and layer * 8 + bits
//   its page's rectangle

import { Vector4 } from 'three';
import { PLAIN } from './states.js';

/**
 * @import { Span } from './selection.js'
 * @import { Variant } from './states.js'
 * @import { Built, Palette } from './tiles.js'
 */

export const [RUN_TILES, TILE_VECTORS] = [32, 3];
const STRIDE = 4 * TILE_VECTORS;
const NEVER = 2 ** 30; // The first triangle of a tile that is not there.
const WHITE = new Vector4(1, 1, 1, 1);

export class Run {
  tiles = new Float32Array(STRIDE * RUN_TILES);
  triangles = 0;
  /** @type {Span[]} One for each tile. */
  spans = [];
  /** Multiplies the depth at which the horizon starts. */
  start = 1;
  /** It shows nothing nearer than this many far planes. */
  cut = 0;
  /** Multiplies its colour and alpha. */
  paint = WHITE;
  variant = PLAIN.opaque;
  /** @type {Palette | null} */
  palette = null;

  /**
   * Empties it, for use again.
   * @param {Variant} variant
   * @param {Palette | null} palette
   */
  reset(variant, palette) {
    this.variant = variant;
    this.palette = palette;
    this.spans.length = this.triangles = 0;
    this.start = 1;
    this.cut = variant.blended ? 1 : 0;
    this.paint = WHITE;
    for (let at = 0; at < this.tiles.length; at += STRIDE) this.tiles[at] = NEVER;
    return this;
  }

  /**
   * @param {Built} built
   * @param {number} list Which of its lists of meshlets.
   * @param {Span} span
   * @param {number[]} zero The point that the run's positions are relative to.
   */
  add({ packed: { lists, origin, bits }, lease }, list, span, zero) {
    const { tiles } = this;
    const at = STRIDE * this.spans.length;
    tiles[at] = this.triangles;
    tiles[at + 1] = lists[list].texel;
    for (let axis = 0; axis < 3; axis++) tiles[at + 4 + axis] = origin[axis] - zero[axis];
    tiles[at + 7] = 8 * lease.layer + bits;
    for (let k = 0; k < 4; k++) tiles[at + 8 + k] = lease.rectangle[k];
    this.triangles += lists[list].triangles;
    this.spans.push(span);
  }

  /** Takes its tiles' shares as they now are. */
  fade() {
    const { tiles, spans } = this;
    for (let at = 0; at < spans.length; at++) {
      tiles[STRIDE * at + 2] = spans[at].low;
      tiles[STRIDE * at + 3] = spans[at].high;
    }
  }
}
