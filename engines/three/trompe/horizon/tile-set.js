// A horizon's tiles once its files are read: those of the file and those of its parts, and which of
// them each camera draws.

import { MathUtils, PerspectiveCamera } from 'three';
import { Kit } from '../parts/kit.js';
import { Parts } from '../parts/parts.js';
import { LOADING_SLICE, inSlices, nextTask } from '../slices.js';
import { viewerOf } from '../viewers.js';
import { Builder, IN_VIEW } from './builder.js';
import { Lens } from './lens.js';
import { Names } from './names.js';
import { Selection } from './selection.js';
import { paletteOf, rootsOf } from './tiles.js';

/**
 * @import { Camera } from 'three'
 * @import { DrawList } from './draw-list.js'
 * @import { HorizonData } from './file.js'
 * @import { Look } from './look.js'
 * @import { Sea } from './sea.js'
 * @typedef {PerspectiveCamera & { cameras?: PerspectiveCamera[] }} AnyCamera
 */

const SLICE = 0.4; // Milliseconds of building in a frame.
const URGENT_SLICE = 1.5; // The same while a baked tile in view is missing.
const UPLOAD_RATE = 1 << 20; // Bytes for each of those milliseconds. The driver's time is not seen here.

export class TileSet {
  /** @type {WeakMap<Camera, Selection>} */
  #selections = new WeakMap();
  /** @type {Lens[]} */
  #lenses = [];
  /** @type {Selection | null} That of the last camera. */
  #latest = null;
  #disposed = false;
  #roots;
  #palettes;
  #overlap;
  #builder;
  #look;
  #sea;
  #drawList;

  /**
   * @param {HorizonData} data
   * @param {HorizonData} kit
   * @param {{ look: Look, sea: Sea, drawList: DrawList }} view
   */
  constructor(data, kit, { look, sea, drawList }) {
    this.#look = look;
    this.#sea = sea;
    this.#drawList = drawList;
    this.#palettes = [...new Set([data, kit])].map(paletteOf);
    this.#roots = rootsOf(data, this.#palettes[0]);
    // Simplified ground may lie a little above the real one, and would show the sky beneath it.
    this.#overlap = MathUtils.clamp(0.05 * data.error, 0.01, 0.4);
    this.#builder = new Builder(look.backend);
    this.names = new Names(data.names);
    this.parts = new Parts(this.#builder, data.distance);
    this.isEmpty = this.#roots.length === 0;
    const [x, y, z] = data.origin;
    drawList.position.set(x, z, -y);
    this.ready = this.#open(data, kit);
  }

  get pending() {
    const lacksLight = this.#look.lit && this.#latest && !this.#drawList.warmUp.isLitReady;
    const tiles = this.#latest ? this.#latest.missing + this.#latest.fading : 0;
    return this.parts.pending + tiles + (lacksLight ? 1 : 0);
  }

  /** @param {PerspectiveCamera} camera */
  async prepare(camera) {
    camera.updateWorldMatrix(true, false);
    this.#drawList.updateWorldMatrix(true, false);
    // What is left of the warm-up is done in the next frame, which is expected to be whole.
    this.#drawList.warmUp.isLitReady = true;
    // A copy, since the game may go on moving its own.
    const viewer = new PerspectiveCamera().copy(camera, false);
    const selection = new Selection(this.#builder);
    while (!this.#disposed) {
      this.#work(LOADING_SLICE);
      this.#select(selection, viewer, viewer);
      if (selection.lacking.length === 0 && this.parts.pending === 0) break;
      await nextTask();
    }
    this.#selections.delete(camera);
  }

  /** @param {AnyCamera} camera */
  show(camera) {
    const { names } = this;
    const { lit, haze } = this.#look;
    const viewer = viewerOf(camera);
    let selection = this.#selections.get(viewer);
    if (!selection) this.#selections.set(viewer, (selection = new Selection(this.#builder)));
    if (viewer === camera) {
      this.#latest = selection;
      this.#work(selection.missing > 0 && this.parts.pending === 0 ? URGENT_SLICE : SLICE);
    }
    const { cameras, start, beacons } = this.#select(selection, viewer, camera);
    const lenses = this.#lenses;
    const { near, far } = viewer;
    const flat = !lit && haze === 0 && names.tinted + names.hidden === 0;
    this.#drawList.show({
      cameras,
      near,
      start,
      far,
      lenses,
      beacons,
      names: names.texture,
      draws: selection.draws,
      sea: this.#sea.meshUnder(lenses[0].eye, this.#drawList.position.y, far / lenses[0].scale),
      seaIsClear: lit && this.#sea.opacity < 1,
      skylineOnly: flat && !isSplit(lenses, far),
    });
  }

  dispose() {
    this.#disposed = true;
    this.#latest = null;
    for (const each of [this.names.texture, this.parts, this.#builder]) each.dispose();
    for (const { sharedPage } of this.#palettes) sharedPage?.release(this);
  }

  /**
   * @param {HorizonData} data
   * @param {HorizonData} kit
   */
  async #open(data, kit) {
    const palettes = this.#palettes;
    await Promise.all(palettes.map(({ sharedPage }) => sharedPage?.hold(this)));
    // The roots come first, so that something can always stand in.
    while (!this.#disposed && this.#roots.some(({ mesh }) => !mesh)) {
      for (const root of this.#roots) this.#builder.want(root, IN_VIEW);
      this.#work(LOADING_SLICE);
      await nextTask();
    }
    const models = await inSlices(Kit.of(kit));
    if (this.#disposed) return;
    await inSlices(this.names.index());
    this.parts.open(this.names, models, palettes[palettes.length - 1], data.origin);
    this.#drawList.warmUp.start(palettes, data.lit);
  }

  /** @param {number} milliseconds */
  #work(milliseconds) {
    const builder = this.#builder;
    if (this.parts.isIdle && builder.isIdle) return;
    const now = performance.now();
    // Reading parts must leave time for tiles, or a long stream of them would never show.
    this.parts.work(now + milliseconds / (builder.isIdle ? 1 : 2));
    builder.renderer = this.#drawList.renderer;
    builder.work(now + milliseconds, milliseconds * UPLOAD_RATE);
  }

  /**
   * @param {Selection} selection
   * @param {PerspectiveCamera} viewer
   * @param {AnyCamera} camera Another, for a wall's picture.
   */
  #select(selection, viewer, camera) {
    const cameras = camera.cameras?.length ? camera.cameras : [camera];
    const lenses = this.#lenses;
    lenses.length = cameras.length;
    for (let at = 0; at < cameras.length; at++) {
      const each = cameras[at];
      (lenses[at] ??= new Lens()).set(
        this.#drawList.matrixWorld,
        each === camera ? viewer : each,
        each,
      );
    }
    const { near, far } = viewer;
    // The real geometry's last stretch may also round to the farthest depth.
    const start = far * (1 - MathUtils.clamp(far / near / 2 ** 22, this.#overlap, 0.5));
    const beacons = this.names.tinted > 0 && !this.#look.lit;
    const roots = this.parts.withRoots(this.#roots);
    if (viewer !== camera) {
      selection.glance(roots, lenses, beacons ? 0 : start);
    } else {
      const now = performance.now();
      this.#builder.begin(now);
      selection.advance(roots, lenses, {
        start: beacons ? 0 : start,
        far,
        now,
        others: this.#sea.height === null ? 0 : 2,
        revision: this.parts.edits + this.#builder.built,
      });
      this.parts.land(selection.lacking);
    }
    return { cameras, start, beacons };
  }
}

/**
 * Whether an ArrayCamera's eyes are those of several players, and not of one head.
 * @param {Lens[]} lenses
 * @param {number} far
 */
function isSplit(lenses, far) {
  return lenses.some(({ eye, scale }) => scale * eye.distanceTo(lenses[0].eye) > far / 100);
}
