// A plane that reaches the true horizon: a disc that stays under the eye.

import { Color, Vector4 } from 'three';
import { finished } from '../slices.js';
import { plainMesh } from './meshes.js';
import { pack } from './packing.js';
import { Lease } from './store.js';

/**
 * @import { Vector3 } from 'three'
 * @import { Store } from './store.js'
 * @import { Built } from './tiles.js'
 */

// Rings keep each triangle's depths alike. The first is one far plane wide, and from five far planes
// up the last still ends within a tenth of a pixel of the horizon.
const [RINGS, RING_RATIO, SIDES] = [8, 5, 8];

export class Sea {
  /** @type {number | null} In the horizon's own frame. */
  height = null;
  color = new Color(0x1a404d);
  opacity = 1;
  paint = new Vector4();
  /** @type {Built | null} */
  #disc = null;
  #zero = 0;

  /**
   * @param {Store} store
   * @param {{ distance: number, origin: number[] }} file
   */
  open(store, { distance: size, origin }) {
    const matrices = [size, 0, 0, 0, 0, size, 0, 0, 0, 0, size, 0];
    const one = { meshes: [plainMesh(disc())], matrices, names: [-1], colors: [], sectors: [] };
    const lease = new Lease(store);
    this.#disc = { packed: finished(pack([one], [0, 0, 0], lease.allocate)), lease };
    this.#zero = origin[2];
    lease.publish();
  }

  /**
   * Call it in each frame. It tells whether there is a sea, with the eye above it.
   * @param {Vector3} eye In the tiles' frame.
   */
  update(eye) {
    if (this.height === null) return false;
    this.paint.set(this.color.r, this.color.g, this.color.b, this.opacity);
    return eye.z > this.height - this.#zero;
  }

  /** @param {Vector3} eye */
  under(eye) {
    const built = /** @type {Built} */ (this.#disc);
    built.packed.origin = [eye.x, eye.y, Number(this.height) - this.#zero];
    return built;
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
