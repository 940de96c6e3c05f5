// When to choose pieces again as one camera moves, and how to spread that work over frames.

import { build } from './batch.js';
import { NO_CELL, SLACK } from './silhouettes.js';

const MILLISECONDS_PER_FRAME = 1;
// How far the eye may stray before something could be missing at the far plane, in baked distances.
const REACH = 0.25;

export class Follower {
  batch = null;
  #baked;
  #slack;
  #madeFor = null;
  #work = null;
  #lastEye = null;

  constructor(baked) {
    this.#baked = baked;
    this.#slack = SLACK * baked.distance;
  }

  /** Brings `batch` up to date. `eye` and `far` are in the frame of the baked arrays. */
  follow(eye, far, zoom) {
    // A cell does not list what lies within the baked distance.
    const cell = far < this.#baked.distance - this.#slack ? NO_CELL : this.#baked.cellAt(eye);
    const need = { eye: eye.clone(), far, zoom, cell };
    const teleported = !this.#lastEye || this.#lastEye.distanceTo(eye) > 2 * this.#slack;
    this.#lastEye = need.eye;

    if (!teleported) {
      if (!this.#work && !this.#suits(need)) this.#work = this.#choose(this.#steadied(need));
      if (this.#work) this.#run(MILLISECONDS_PER_FRAME);
    }
    if (teleported || !this.#covers(need)) {
      this.#work = this.#choose(need);
      this.#run(Infinity);
    }
  }

  dispose() {
    this.batch?.geometry.dispose();
  }

  #suits({ eye, far, zoom, cell }) {
    const made = this.#madeFor;
    return (
      made.cell === cell &&
      made.eye.distanceTo(eye) <= this.#slack &&
      within(far / made.far, 0.98, 1.25) &&
      within(zoom / made.zoom, 0.8, 1.02)
    );
  }

  /** Whether the batch will do for a few frames, until a better one is ready. */
  #covers({ eye, far, zoom }) {
    const made = this.#madeFor;
    const strayed = made.eye.distanceTo(eye) + Math.max(made.far - far, 0);
    return strayed <= REACH * this.#baked.distance && zoom <= 1.3 * made.zoom;
  }

  /** Stepping to and fro between two cells must not switch details to and fro. */
  #steadied(need) {
    const { eye } = this.#madeFor;
    return eye.distanceTo(need.eye) <= this.#slack / 2 ? { ...need, eye } : need;
  }

  *#choose(need) {
    const far = need.far - (REACH - SLACK) * this.#baked.distance;
    const batch = yield* build(this.#baked, need.cell, need.eye, far, need.zoom);
    this.dispose();
    this.batch = batch;
    this.#madeFor = need;
    this.#work = null;
  }

  #run(milliseconds) {
    const deadline = performance.now() + milliseconds;
    do this.#work.next();
    while (this.#work && performance.now() < deadline);
  }
}

function within(value, low, high) {
  return low <= value && value <= high;
}
