// A horizon's tiles once its files are read: those of the file and those of its parts, and which of
// them each camera draws.

import { MathUtils, PerspectiveCamera } from 'three';
import { Kit } from '../parts/kit.js';
import { Parts } from '../parts/parts.js';
import { LOADING_SLICE, inSlices, nextTask } from '../slices.js';
import { viewerOf } from '../viewers.js';
import { Builder, IN_VIEW } from './builder.js';
import { Names } from './names.js';
import { Page } from './pages.js';
import { Selection } from './selection.js';
import { LIT, PLAIN, STAND_IN } from './states.js';
import { Lease, Store } from './store.js';
import { copiedMeshesOf, rootsOf } from './tiles.js';
import { View } from './view.js';
import { WarmUp } from './warm-up.js';

/**
 * @import { Camera } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { DrawList } from './draw-list.js'
 * @import { HorizonData } from './file.js'
 * @import { Look } from './look.js'
 * @import { Sea } from './sea.js'
 * @import { Palette, Tile } from './tiles.js'
 * @import { AnyCamera } from './view.js'
 */

const SLICE = 0.6; // Milliseconds from the start of a frame's selection to the end of its building.
const URGENT_SLICE = 1.5; // The same while a baked tile in view is missing.
const [BURST, BURST_SLICE] = [16, 1]; // The same while so many parts are pending.
const PATIENCE = 60; // Milliseconds. A stream of edits would otherwise have tiles chosen in most frames.
const UPLOAD_RATE = 1 << 20; // Bytes for each of those milliseconds. The driver's time is not seen here.

export class TileSet {
  /** @type {WeakMap<Camera, View>} */
  #views = new WeakMap();
  /** @type {Selection | null} That of the last camera. */
  #latest = null;
  /** @type {Renderer | null} That of the last frame. */
  #renderer = null;
  /** @type {Tile[]} */
  #roots = [];
  #disposed = false;
  #overlap;
  #builder;
  #warmUp;
  #look;
  #sea;
  #drawList;

  /**
   * @param {HorizonData} data
   * @param {HorizonData} kit
   * @param {{ look: Look, sea: Sea, drawList: DrawList }} shown
   */
  constructor(data, kit, { look, sea, drawList }) {
    this.#look = look;
    this.#sea = sea;
    this.#drawList = drawList;
    // Simplified ground may lie a little above the real one, and would show the sky beneath it.
    this.#overlap = MathUtils.clamp(0.05 * data.error, 0.01, 0.4);
    const files = [...new Set([data, kit])];
    this.store = new Store(look.backend, files);
    this.#builder = new Builder(this.store);
    this.names = new Names(data.names);
    this.parts = new Parts(this.#builder, data.distance);
    this.isEmpty = data.tile_from.length === 0;
    look.roughness = (this.isEmpty ? kit : data).roughness ?? 1;
    const palettes = files.map((file) => {
      return { lease: new Lease(this.store), emissionScale: file.emission_scale };
    });
    const leases = palettes.map(({ lease }) => lease);
    this.#warmUp = new WarmUp(look, leases, data.lit);
    const [x, y, z] = data.origin;
    drawList.position.set(x, z, -y);
    drawList.updateMatrix();
    drawList.onBegin = (renderer, scene, camera, view) => {
      this.#renderer = renderer;
      look.prepare(renderer, scene, view, this);
      this.#warmUp.see(renderer, scene, camera);
    };
    this.ready = this.#open(files, palettes);
  }

  get pending() {
    const lacksLight = this.#look.lit && this.#latest && !this.#warmUp.isLitReady;
    const tiles = this.#latest ? this.#latest.lacking.length + this.#latest.fading : 0;
    return this.parts.pending + tiles + (lacksLight ? 1 : 0);
  }

  /** @param {PerspectiveCamera} camera */
  async prepare(camera) {
    camera.updateWorldMatrix(true, false);
    this.#drawList.updateWorldMatrix(true, false);
    this.#warmUp.hurry(); // The next frame is expected to be whole.
    // A copy, since the game may go on moving its own.
    const viewer = new PerspectiveCamera().copy(camera, false);
    const view = new View(new Selection(this.#builder));
    view.aim(this.#drawList.matrixWorld, viewer, viewer, this.#overlap);
    while (!this.#disposed) {
      this.#work(performance.now(), LOADING_SLICE);
      this.#select(view, performance.now(), 0);
      const { lacking, prefetch } = view.selection;
      prefetch.work(0, Infinity);
      if (lacking.length + prefetch.lacking + this.parts.pending === 0) break;
      await nextTask();
    }
    this.#views.delete(camera);
  }

  /** @param {AnyCamera} camera */
  show(camera) {
    const now = performance.now();
    const viewer = viewerOf(camera);
    let view = this.#views.get(viewer);
    if (!view) this.#views.set(viewer, (view = new View(new Selection(this.#builder))));
    const { selection } = view;
    // A wall's picture has the viewer's tiles, in runs of its own.
    if (viewer !== camera) view = new View(selection);
    view.aim(this.#drawList.matrixWorld, viewer, camera, this.#overlap);
    if (viewer === camera) {
      this.#latest = selection;
      this.#select(view, now, PATIENCE);
    } else {
      const start = this.#hasBeacons ? 0 : view.start;
      selection.glance(this.parts.withRoots(this.#roots), view.lenses, start);
    }

    const { names } = this;
    const { lit, haze } = this.#look;
    const cold = this.#warmUp.next();
    view.refresh({
      surfaces: !lit ? PLAIN : this.#warmUp.isLitReady ? LIT : STAND_IN,
      flat: !lit && haze === 0 && names.tinted + names.hidden === 0,
      beacons: this.#hasBeacons,
      sea: this.#sea.update(view.lenses[0].eye) ? this.#sea : null,
      seaHeight: this.#sea.height,
      seaIsClear: lit && this.#sea.opacity < 1,
      cold,
      built: this.#builder.revision,
    });
    this.#drawList.show(view);
    // The first frame has enough to do.
    if (viewer !== camera || !this.#renderer) return;
    const slice = this.#sliceFor(selection);
    selection.prefetch.work(now, now + slice / 2);
    this.#work(now, slice);
  }

  dispose() {
    this.#disposed = true;
    this.#latest = this.#renderer = null;
    this.#drawList.onBegin = () => {};
    const owned = [this.names.texture, this.parts, this.#builder, this.#warmUp, this.store];
    for (const each of owned) each.dispose();
  }

  get #hasBeacons() {
    return this.names.tinted > 0 && !this.#look.lit;
  }

  /**
   * @param {HorizonData[]} files The level's, and the kit's if that is another.
   * @param {Palette[]} palettes One for each.
   */
  async #open(files, palettes) {
    const [data, last] = [files[0], files.length - 1];
    const pages = files.map(({ pages, shared_page: at }) => pages[at] && new Page(pages[at]));
    const loading = Promise.all(pages.map((page) => page?.load(this.store.pages.layout)));
    const copied = await inSlices(copiedMeshesOf(data));
    const kit = await inSlices(Kit.of(files[last]));
    this.#sea.open(this.store, data);
    await inSlices(this.names.index());
    await loading;
    for (const [at, page] of pages.entries())
      if (page) await inSlices(palettes[at].lease.add(page));
    this.#roots = rootsOf(data, palettes[0], copied);
    // Blended tiles take their alpha from it in every look.
    if (this.#roots.some(({ blended }) => blended)) palettes[0].lease.publish();
    // The roots come first, so that something can always stand in.
    while (!this.#disposed && this.#roots.some(({ built }) => !built)) {
      for (const root of this.#roots) this.#builder.want(root, IN_VIEW);
      this.#work(performance.now(), LOADING_SLICE);
      await nextTask();
    }
    if (!this.#disposed) this.parts.open(this.names, kit, palettes[last], data.origin);
  }

  /** @param {Selection} selection */
  #sliceFor({ missing }) {
    const { pending } = this.parts;
    if (pending >= BURST) return BURST_SLICE;
    return missing > 0 && this.#roots.length > 0 && pending === 0 ? URGENT_SLICE : SLICE;
  }

  /**
   * @param {number} since
   * @param {number} milliseconds
   */
  #work(since, milliseconds) {
    const builder = this.#builder;
    if (this.parts.isIdle && builder.isIdle) return;
    const until = since + milliseconds;
    // Reading parts must leave time for tiles, or a long stream of them would never show.
    if (!this.parts.isIdle)
      this.parts.work(builder.isIdle ? until : (performance.now() + until) / 2);
    builder.work(until, milliseconds * UPLOAD_RATE, this.#renderer);
  }

  /**
   * @param {View} view
   * @param {number} now
   * @param {number} patience
   */
  #select({ selection, lenses, start: depth, far }, now, patience) {
    const start = this.#hasBeacons ? 0 : depth;
    const revision = this.parts.edits + this.#builder.revision;
    if (selection.coast(lenses, start, now, revision, patience)) return;
    selection.advance(this.parts.withRoots(this.#roots), lenses, { start, far, now, revision });
    this.parts.land(selection.lacking);
  }
}
