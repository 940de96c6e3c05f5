// The horizon as a game sees it: its settings and its calls. tile-set.js does the work.

import { Color, LOD } from 'three';
import { DrawList } from './draw-list.js';
import { emptyHorizon, fetchHorizon, openHorizon } from './file.js';
import { Look } from './look.js';
import { Sea } from './sea.js';
import { TileSet } from './tile-set.js';

/**
 * @import { Camera, ColorRepresentation, Matrix4, Object3D, PerspectiveCamera, Scene } from 'three'
 * @import { Backend } from '../backend.js'
 * @import { HorizonOptions, Part } from '../index.js'
 * @import { HorizonData, HorizonFile } from './file.js'
 *
 * @typedef {ArrayBuffer | ArrayBufferView | HorizonFile} Content
 * @typedef {Omit<HorizonOptions, 'kit'> & { kit?: Content | null, distance?: number }} Options
 */

/**
 * It is an LOD because a renderer calls an LOD's update() with each camera, before drawing it.
 * Each entry point subclasses it with the `backend` for its renderer.
 */
export class Horizon extends LOD {
  /** @type {Backend} */
  static backend;
  name = 'horizon';
  isHorizon = true;
  #file;
  /** @type {Promise<this>} */
  #ready;
  #look;
  #drawList;
  #sea = new Sea();
  /** @type {TileSet | null} */
  #tiles = null;
  #isReady = false;
  #isHeard = false;
  #announced = false;
  #disposed = false;

  /**
   * @param {string | URL} url
   * @param {HorizonOptions} options
   */
  static async load(url, options = {}) {
    const [file, kit] = await Promise.all(
      [url, options.kit].map((each) => each && fetchHorizon(each)),
    );
    return new this(file || null, { ...options, kit: kit || null }).ready;
  }

  /**
   * @param {Content | null} content
   * @param {Options} options
   */
  constructor(content, options = {}) {
    super();
    const { shading = 'standard', distance, kit: kitContent, ...settings } = options;
    if (shading !== 'standard' && shading !== 'lambert') {
      throw new Error(`trompe: shading is 'standard' or 'lambert', not '${shading}'`);
    }
    if (!content && !(distance && distance > 0 && distance < Infinity)) {
      throw new Error('trompe: a horizon needs the content of a file, or else a distance');
    }
    const file = (this.#file = content ? opened(content) : emptyHorizon(Number(distance)));
    const kit = kitContent ? opened(kitContent) : file;
    const { backend } = /** @type {typeof Horizon} */ (this.constructor);
    this.#look = new Look(backend, shading);
    this.add((this.#drawList = new DrawList(this.#look, this.layers)));
    this.#drawList.rotation.x = -Math.PI / 2;
    const { color, hazeColor, haze = 0, lit, sea, seaColor, seaOpacity = 1 } = settings;
    Object.assign(this, { color, hazeColor, haze, lit, sea, seaColor, seaOpacity });
    const both = Promise.all([file.data, kit.data]);
    this.#ready = both.then(([data, kitData]) => this.#take(data, kitData));
  }

  get ready() {
    return this.#ready;
  }

  get distance() {
    return this.#file.distance;
  }

  get hasColor() {
    return this.#file.lit;
  }

  get pending() {
    return this.#tiles?.pending ?? 0;
  }

  /** @returns {Color | null} */
  get color() {
    return this.#look.color;
  }

  /** @param {ColorRepresentation | null} color */
  set color(color) {
    this.#look.color = colorOf(color);
  }

  /** @returns {Color | null} */
  get hazeColor() {
    return this.#look.hazeColor;
  }

  /** @param {ColorRepresentation | null} color */
  set hazeColor(color) {
    this.#look.hazeColor = colorOf(color);
  }

  get haze() {
    return this.#look.haze;
  }

  set haze(haze) {
    this.#look.haze = share('haze', haze);
  }

  get lit() {
    return this.#look.lit;
  }

  set lit(lit) {
    if (lit && !this.hasColor) {
      throw new Error('trompe: this horizon has no colour; bake it with `trompe bake --lit`');
    }
    this.#look.lit = Boolean(lit);
  }

  get sea() {
    return this.#sea.height;
  }

  set sea(height) {
    if (!Number.isFinite(height ?? 0))
      throw new Error(`trompe: sea is a height or null, not ${height}`);
    this.#sea.height = height ?? null;
  }

  /** @returns {Color} */
  get seaColor() {
    return this.#sea.color;
  }

  /** @param {ColorRepresentation} color */
  set seaColor(color) {
    this.#sea.color = colorOf(color) ?? new Sea().color;
  }

  get seaOpacity() {
    return this.#sea.opacity;
  }

  set seaOpacity(opacity) {
    this.#sea.opacity = share('seaOpacity', opacity);
  }

  /**
   * @param {string} name
   * @param {ColorRepresentation | null} color
   */
  tint(name, color, strength = 1) {
    if (this.#disposed) return;
    const { names, parts, isEmpty } = this.#loaded('a tint');
    if (typeof name !== 'string') throw new Error(`trompe: a tint needs a name, not ${name}`);
    const found = names.tint(name, color, share("a tint's strength", strength));
    // A part may yet come by that name.
    if (found || isEmpty || parts.isUsed) return;
    throw new Error(`trompe: nothing in the horizon is named '${name}'`);
  }

  /**
   * @param {unknown} key
   * @param {Part} part
   * @param {Matrix4} [transform]
   */
  setPart(key, part, transform) {
    if (this.#disposed) return;
    this.#loaded('a part').parts.set(key, part, transform, this);
    this.#announce();
  }

  /** @param {unknown} key */
  removePart(key) {
    if (this.#disposed) return;
    this.#loaded('a part').parts.remove(key);
    this.#announce();
  }

  /** @param {PerspectiveCamera} camera */
  async prepare(camera) {
    await this.#ready;
    await this.#tiles?.prepare(camera);
    return this;
  }

  /** @param {Camera} anyCamera */
  update(anyCamera) {
    const camera = /** @type {PerspectiveCamera} */ (anyCamera);
    // A pass for shadows, depth or normals must see sky here.
    if (!this.#isReady || !camera.isPerspectiveCamera || sceneOf(this).overrideMaterial) {
      return this.#drawList.hide();
    }
    this.#tiles?.show(camera);
    if (this.#isHeard && this.pending > 0) this.#announce();
  }

  /** @type {(type: any, listener: any) => void} */
  addEventListener(type, listener) {
    this.#isHeard ||= type === 'change';
    super.addEventListener(type, listener);
  }

  dispose() {
    this.removeFromParent();
    this.#disposed = true;
    for (const each of [this.#tiles, this.#look]) each?.dispose();
    this.#drawList.hide();
    this.#tiles = null;
  }

  /** @param {string} purpose */
  #loaded(purpose) {
    if (this.#isReady && this.#tiles) return this.#tiles;
    throw new Error(`trompe: await horizon.ready before ${purpose}`);
  }

  /**
   * @param {HorizonData} data
   * @param {HorizonData} kit
   */
  async #take(data, kit) {
    if (this.#disposed) return this;
    const view = { look: this.#look, sea: this.#sea, drawList: this.#drawList };
    await (this.#tiles = new TileSet(data, kit, view)).ready;
    this.#isReady = true;
    return this;
  }

  /** Asks a game that draws only on demand for another frame. */
  #announce() {
    // Most games draw all the time, and a second callback in a frame would cost them for nothing.
    if (this.#announced || !this.#isHeard) return;
    this.#announced = true;
    globalThis.requestAnimationFrame?.(() => {
      this.#announced = false;
      if (!this.#disposed) /** @type {any} */ (this).dispatchEvent({ type: 'change' });
    });
  }
}

/** @param {Content} content */
function opened(content) {
  return typeof content === 'object' && 'data' in content ? content : openHorizon(content);
}

/**
 * A Color is kept, so that the game can go on changing it.
 * @param {ColorRepresentation | null | undefined} color
 */
function colorOf(color) {
  if (color === null || color === undefined) return null;
  return typeof color === 'object' && color.isColor ? color : new Color(color);
}

/**
 * @param {string} name
 * @param {number} value
 */
function share(name, value) {
  if (!(value >= 0 && value <= 1))
    throw new Error(`trompe: ${name} runs from 0 to 1, not to ${value}`);
  return value;
}

/** @param {Object3D} object */
function sceneOf(object) {
  while (object.parent) object = object.parent;
  return /** @type {Scene} */ (object);
}
