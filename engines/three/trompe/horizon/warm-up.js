// Compiles the shaders and uploads the shared pages over the first frames, so that none of them
// stalls, and nor does a later change of look. Until the lit look is ready, the flat one stands in.

import { LIT, PLAIN } from './states.js';
import { NO_DRAW, TileMesh } from './tile-mesh.js';

/**
 * @import { Camera, Scene } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { Look } from './look.js'
 * @import { Variant } from './states.js'
 * @import { Palette } from './tiles.js'
 */

const FRAME_UPLOAD = 2 << 20; // Bytes.

export class WarmUp {
  isLitReady = false;
  /** Drawn with a variant, it has the renderer do all but draw. */
  mesh = TileMesh.plain([]);
  /** @type {Generator<Variant | void, void, void> | null} One step for each frame. */
  #steps = null;
  /** @type {{ renderer: Renderer, scene: Scene, camera: Camera, toCanvas: boolean } | null} */
  #seen = null;
  #look;

  /** @param {Look} look */
  constructor(look) {
    this.#look = look;
    this.mesh.geometry = look.geometry;
    this.mesh.range.count = NO_DRAW;
  }

  /**
   * @param {Palette[]} palettes
   * @param {boolean} hasColor
   */
  start(palettes, hasColor) {
    this.#steps = this.#warm(palettes, hasColor);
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

  /** The variant to draw `mesh` with in this frame, if any. */
  next() {
    const step = this.#seen && this.#steps?.next();
    if (step?.done) this.#steps = this.#seen = null;
    return step?.value;
  }

  dispose() {
    this.#steps?.return();
    this.#steps = this.#seen = null;
    this.mesh.free();
  }

  /**
   * @param {Palette[]} palettes
   * @param {boolean} hasColor
   */
  *#warm(palettes, hasColor) {
    const { backend, materials, lit } = this.#look;
    for (const surfaces of !hasColor ? [PLAIN] : lit ? [LIT, PLAIN] : [PLAIN, LIT]) {
      const pages = surfaces === LIT ? palettes.map(({ sharedPage }) => sharedPage) : [];
      for (const texture of pages.flatMap((page) => page?.textures ?? [])) {
        while (backend.upload(this.#seen?.renderer, texture, FRAME_UPLOAD)) yield;
      }
      for (const variant of [surfaces.discarding, surfaces.opaque]) {
        this.mesh.material = materials.materialFor(variant, this.mesh, 0);
        if (this.#seen) yield* backend.compile(this.mesh, this.#seen);
        yield variant;
      }
      this.isLitReady ||= surfaces === LIT;
    }
  }
}
