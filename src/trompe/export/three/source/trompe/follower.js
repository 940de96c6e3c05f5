// When to choose pieces again as one camera moves, and how to spread that work over frames.

import { build } from './batch.js';
import { SLACK } from './silhouettes.js';

const MILLISECONDS_PER_FRAME = 1;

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

  /** Brings `batch` up to date. `eye` is in the frame of the baked arrays. */
  follow(eye, zoom) {
    const need = { eye: eye.clone(), zoom, cell: this.#baked.cellAt(eye) };
    const jumped = !this.#lastEye || this.#lastEye.distanceTo(eye) > 2 * this.#slack;
    this.#lastEye = need.eye;

    if (jumped || !this.#willDo(need)) {
      this.#work = this.#choose(need);
      this.#run(Infinity);
    } else if (this.#work || !this.#suits(need)) {
      this.#work ??= this.#choose(this.#steadied(need));
      this.#run(MILLISECONDS_PER_FRAME);
    }
  }

  dispose() {
    this.batch?.geometry.dispose();
  }

  #suits({ eye, zoom, cell }) {
    const made = this.#madeFor;
    const near = made.eye.distanceTo(eye) <= this.#slack;
    return near && made.cell === cell && zoom >= 0.8 * made.zoom && zoom <= 1.02 * made.zoom;
  }

  /** For a few frames, until a better batch is ready. */
  #willDo({ eye, zoom }) {
    const made = this.#madeFor;
    return made.eye.distanceTo(eye) <= this.#baked.distance && zoom < 2 * made.zoom;
  }

  /** Stepping to and fro between two cells must not switch details to and fro. */
  #steadied(need) {
    const { eye } = this.#madeFor;
    return eye.distanceTo(need.eye) <= this.#slack / 2 ? { ...need, eye } : need;
  }

  *#choose(need) {
    const batch = yield* build(this.#baked, need.cell, need.eye, need.zoom);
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
