// A painted wall that becomes real: its room is hidden until the picture has glided to the eye.

import { MathUtils } from 'three';
import { Borrowing } from '../borrowing.js';

/** @import { Object3D, Vector3 } from 'three' */

export class Doorway {
  /** Whether the last picture was taken from the eye itself. */
  hasArrived = false;
  /** @type {{ from: Vector3, began: number } | null} */
  #glide = null;
  #hiding = new Borrowing();
  #seconds;
  #watch;

  /**
   * @param {Object3D | null} room
   * @param {number} seconds
   * @param {{ remove(): void }} watch Of the alignment. It ends with the doorway.
   */
  constructor(room, seconds, watch) {
    this.room = room;
    this.#seconds = seconds;
    this.#watch = watch;
    if (room) this.#hiding.set(room, 'visible', false);
  }

  get isGliding() {
    return this.#glide !== null;
  }

  /**
   * Gives the function that places this frame's picture, between the first one's spot and the eye.
   * @param {Vector3} spot
   */
  glideFrom(spot) {
    const { from, began } = (this.#glide ??= { from: spot, began: performance.now() });
    const elapsed = (performance.now() - began) / 1000;
    const share = elapsed < this.#seconds ? MathUtils.smoothstep(elapsed, 0, this.#seconds) : 1;
    return (/** @type {Vector3} */ eye) => {
      this.hasArrived = share === 1;
      return from.clone().lerp(eye, share);
    };
  }

  stop() {
    this.#glide = null;
    this.hasArrived = false;
  }

  remove() {
    this.#watch.remove();
    this.#hiding.restore();
  }
}
