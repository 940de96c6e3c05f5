// A plane that reaches the true horizon: a disc that stays under the eye.

import { Color } from 'three';
import { wordOf } from '../srgb.js';
import { paint } from './packing.js';
import { TileMesh } from './tile-mesh.js';

/** @import { Vector3 } from 'three' */

// Rings keep each triangle's depths alike. The last ends a tenth of a pixel under the horizon.
const [RINGS, RING_RATIO, SIDES] = [7, 5, 8];

export class Sea {
  /** @type {number | null} In the horizon's own frame. */
  height = null;
  color = new Color(0x1a404d);
  opacity = 1;
  /** @type {TileMesh | null} */
  #mesh = null;

  /**
   * Its mesh under an eye, or null if there is no sea or the eye is below it.
   * @param {Vector3} eye In the tiles' frame, as are the others.
   * @param {number} zero The height of that frame's origin.
   * @param {number} far
   */
  meshUnder(eye, zero, far) {
    if (this.height === null || eye.z <= this.height - zero) return null;
    const mesh = (this.#mesh ??= TileMesh.plain(disc()));
    const radius = Math.max(far, eye.z - this.height + zero);
    mesh.matrix.makeScale(radius, radius, radius).setPosition(eye.x, eye.y, this.height - zero);
    paint(mesh.packed, wordOf(this.color.r, this.color.g, this.color.b, this.opacity));
    return mesh;
  }

  dispose() {
    this.#mesh?.free();
  }
}

function disc() {
  /** @type {(ring: number, side: number) => number[]} */
  const point = (ring, side) => {
    const [radius, angle] = [
      ring && RING_RATIO ** (ring - 1),
      (2 * Math.PI * (side % SIDES)) / SIDES,
    ];
    return [radius * Math.cos(angle), radius * Math.sin(angle), 0];
  };
  return Array.from({ length: RINGS * SIDES }, (_, at) => {
    const [ring, side] = [Math.floor(at / SIDES), at % SIDES];
    const [inner, opposite] = [point(ring, side), point(ring + 1, side + 1)];
    return [inner, point(ring + 1, side), opposite, inner, opposite, point(ring, side + 1)];
  }).flat();
}
