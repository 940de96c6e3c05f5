// What the horizon draws for one camera: its tiles, gathered into runs. They serve until the camera
// has moved on or a setting has changed, so most frames have nothing to do here.

import { Lens } from './lens.js';
import { RUN_TILES, Run } from './run.js';
import { WHOLE } from './selection.js';
import { BEACON, LIT } from './states.js';

/**
 * @import { Camera, Matrix4, PerspectiveCamera } from 'three'
 * @import { Sea } from './sea.js'
 * @import { Draw, Selection } from './selection.js'
 * @import { Surfaces, Variant } from './states.js'
 * @import { Palette } from './tiles.js'
 * @typedef {PerspectiveCamera & { cameras?: PerspectiveCamera[] }} AnyCamera
 *
 * @typedef {object} Settings
 * @property {Surfaces} surfaces
 * @property {boolean} flat Whether only the outline shows.
 * @property {boolean} beacons
 * @property {Sea | null} sea
 * @property {number | null} seaHeight
 * @property {boolean} seaIsClear
 * @property {Variant | null} cold One to have compiled.
 * @property {number} built Changes whenever a tile is built again.
 */

const SEA_BEHIND = 1.02; // Its depth is this many times its own, so that a level's own water wins.
const BEACON_REACH = 1.05; // In far planes. A beacon is drawn a little nearer than it is.
const ZERO_GRID = 16; // In far planes. Positions are relative to a point near the eye, for precision.

export class View {
  /** @type {Run[]} In order. There is always one, which may be empty. */
  runs = [];
  /** Changes whenever its cameras, or its runs' number or variants, may have. */
  revision = 0;
  zero = [0, 0, 0];
  /** @type {Camera[]} One, or those of an ArrayCamera. */
  cameras = [];
  /** @type {Lens[]} */
  lenses = [];
  near = 0;
  /** The depth at which the horizon begins. */
  start = 0;
  far = 0;
  /** @type {Run[]} */
  #spare = [];
  /** @type {any} Those for which the runs were gathered. */
  #settings = null;
  #traversals = 0;

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
  }

  /**
   * @param {Matrix4} frame From the tiles to the world.
   * @param {PerspectiveCamera} viewer
   * @param {AnyCamera} camera Another, for a wall's picture.
   * @param {number} overlap The share of the far plane by which the horizon begins before it.
   */
  aim(frame, viewer, camera, overlap) {
    const { cameras, lenses } = this;
    const count = camera.cameras?.length || 1;
    if (cameras.length !== count) cameras.length = lenses.length = count;
    for (let at = 0; at < count; at++) {
      const each = camera.cameras?.[at] ?? camera;
      if (cameras[at] !== each) this.revision++;
      cameras[at] = each;
      (lenses[at] ??= new Lens()).set(frame, each === camera ? viewer : each, each);
    }
    const { near, far } = viewer;
    this.near = near;
    this.far = far;
    // The real geometry's last stretch may also round to the farthest depth.
    this.start = far * (1 - Math.min(Math.max(far / near / 2 ** 22, overlap), 0.5));
  }

  /**
   * Brings the runs up to date with the selection.
   * @param {Settings} settings
   */
  refresh(settings) {
    const [last, { traversals, fading }] = [this.#settings, this.selection];
    let isSame = last !== null && traversals === this.#traversals;
    for (const key in settings)
      isSame &&= settings[/** @type {keyof Settings} */ (key)] === last[key];
    this.#settings = settings;
    this.#traversals = traversals;
    if (!isSame) this.#gather(settings);
    for (let at = 0; (fading || !isSame) && at < this.runs.length; at++) this.runs[at].fade();
  }

  /** @param {Settings} settings */
  #gather(settings) {
    const { surfaces, beacons, sea, seaIsClear, cold } = settings;
    const { lenses, start, far } = this;
    const grid = (ZERO_GRID * far) / lenses[0].scale;
    for (let axis = 0; axis < 3; axis++) {
      this.zero[axis] = grid * Math.round(lenses[0].eye.getComponent(axis) / grid) || 0;
    }
    this.runs.length = 0;
    this.revision++;
    // It writes no depth, so all that the game draws lies over it.
    if (sea && !seaIsClear) this.#addSea(sea, LIT.blended, this.near / start, 0);

    const draws = this.selection.draws.sort(inDrawingOrder);
    const skylineOnly = settings.flat && !isSplit(lenses, far);
    let seaToDraw = sea;
    for (let at = 0; at <= draws.length; at++) {
      const draw = draws[at];
      if (seaToDraw && (!draw || draw.tile.blended)) {
        const variant = seaIsClear ? surfaces.blended : surfaces.opaque;
        this.#addSea(seaToDraw, variant, 1 / SEA_BEHIND, seaIsClear ? 1 : 0);
        seaToDraw = null;
      }
      if (!draw) break;
      const { tile, margin } = draw;
      if (beacons && !lenses.some((lens) => lens.sees(tile.box, start, margin))) continue;
      const solid = discards(draw) ? surfaces.discarding : surfaces.opaque;
      const hasSectors = skylineOnly && Number(tile.built?.packed.lists.length) > 1;
      this.#add(draw, tile.blended ? surfaces.blended : solid, hasSectors);
    }
    if (cold || this.runs.length === 0) this.#open(cold ?? surfaces.discarding, null);
    for (const draw of beacons ? draws : []) {
      const reach = BEACON_REACH * far + draw.margin;
      const isNear = lenses.some((lens) => lens.leastDepth(draw.tile.box) < reach);
      if (isNear && draw.span.low === 0) this.#add(draw, BEACON, false);
    }
  }

  /**
   * @param {Draw} draw
   * @param {Variant} variant
   * @param {boolean} hasSectors
   */
  #add({ tile: { built, box, palette }, span }, variant, hasSectors) {
    const list = hasSectors ? 1 + this.lenses[0].sectorOf(box) : 0;
    if (!built?.packed.lists[list].triangles) return;
    const last = this.runs[this.runs.length - 1];
    const follows = last?.variant === variant && last.palette === palette;
    const run = follows && last.spans.length < RUN_TILES ? last : this.#open(variant, palette);
    run.add(built, list, span, this.zero);
  }

  /**
   * @param {Sea} sea
   * @param {Variant} variant
   * @param {number} start
   * @param {number} cut
   */
  #addSea(sea, variant, start, cut) {
    const run = Object.assign(this.#open(variant, null), { start, cut, paint: sea.paint });
    run.add(sea.under(this.lenses[0].eye), 0, WHOLE, this.zero);
  }

  /**
   * @param {Variant} variant
   * @param {Palette | null} palette
   */
  #open(variant, palette) {
    const run = (this.#spare[this.runs.length] ??= new Run()).reset(variant, palette);
    this.runs.push(run);
    return run;
  }
}

/** @param {Draw} draw */
function discards({ tile, span }) {
  return span !== WHOLE || Boolean(tile.built?.packed.oneSided);
}

/**
 * Solid tiles in as few runs as can be, each nearest first. Then blended ones, farthest first.
 * @param {Draw} a
 * @param {Draw} b
 */
function inDrawingOrder(a, b) {
  if (a.tile.blended || b.tile.blended) {
    return Number(a.tile.blended) - Number(b.tile.blended) || b.distance - a.distance;
  }
  const byFile = a.tile.palette === b.tile.palette ? 0 : a.tile.isBaked ? -1 : 1;
  return byFile || Number(discards(a)) - Number(discards(b)) || a.distance - b.distance;
}

/**
 * Whether an ArrayCamera's eyes are those of several players, and not of one head.
 * @param {Lens[]} lenses
 * @param {number} far
 */
function isSplit(lenses, far) {
  return lenses.some(({ eye, scale }) => scale * eye.distanceTo(lenses[0].eye) > far / 100);
}
