// Compiles the shaders and uploads the shared pages over the first frames, so that none of them
// stalls, and nor does a later change of look. Until the lit look is ready, the flat one stands in.

import { RunMesh } from './draw-list.js';
import { LIT, PLAIN } from './states.js';

/**
 * @import { Camera, Scene } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { Look } from './look.js'
 * @import { Variant } from './states.js'
 * @import { Lease } from './store.js'
 */

const FRAME_UPLOAD = 2 << 20; // Bytes.

export class WarmUp {
  isLitReady = false;
  /** @type {Generator<Variant | void, void, void> | null} One step for each frame. */
  #steps;
  /** @type {{ renderer: Renderer, scene: Scene, camera: Camera, toCanvas: boolean } | null} */
  #seen = null;
  #pages;

  /**
   * @param {Look} look
   * @param {Lease[]} pages The shared ones.
   * @param {boolean} hasColor
   */
  constructor(look, pages, hasColor) {
    this.#pages = pages;
    this.#steps = this.#warm(look, hasColor);
  }

  /**
   * A shader depends on the scene's lights, and on what it draws into.
   * @param {Renderer} renderer
   * @param {Scene} scene
   * @param {Camera} camera
   */
  see(renderer, scene, camera) {
    if (!this.#steps) return;
    const target = renderer.getRenderTarget();
    this.#seen = { renderer, scene, camera, toCanvas: !target || target.isXRRenderTarget };
  }

  /** The variant to draw nothing with in this frame, if any. The renderer then does all but draw. */
  next() {
    const step = this.#seen && this.#steps?.next();
    if (step?.done) this.#steps = this.#seen = null;
    return step?.value ?? null;
  }

  /** Leaves what the lit look still lacks to the next frame. */
  hurry() {
    for (const lease of this.#pages) lease.publish();
    this.isLitReady = true;
  }

  dispose() {
    this.#steps?.return();
    this.#steps = this.#seen = null;
  }

  /**
   * @param {Look} look
   * @param {boolean} hasColor
   */
  *#warm(look, hasColor) {
    for (const surfaces of hasColor ? [PLAIN, LIT] : [PLAIN]) {
      for (const variant of [surfaces.discarding, surfaces.opaque]) {
        const mesh = new RunMesh(look.geometry, look.materialFor(variant));
        const isDrawn = variant === PLAIN.discarding && !this.isLitReady;
        if (this.#seen && !isDrawn) yield* look.backend.compile(mesh, this.#seen);
        yield variant;
      }
    }
    yield* this.#upload();
    this.hurry();
  }

  *#upload() {
    let sent = 0;
    for (const lease of this.#pages) {
      for (const bytes of lease.upload(this.#seen?.renderer)) {
        if ((sent += bytes) < FRAME_UPLOAD) continue;
        sent = 0;
        yield;
        if (this.isLitReady) return;
      }
    }
  }
}
