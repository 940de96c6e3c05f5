// The meshes of one frame, in order: the game's skies, the tiles with depth of their own, and a
// reset of that depth to just short of the far plane. The game's scene follows.

import { Group } from 'three';
import { drawSkiesFirst } from './backdrops.js';
import { BEACON, CLEAR, LIT, PLAIN, RESET } from './states.js';
import { NO_DRAW, TileMesh } from './tile-mesh.js';
import { WarmUp } from './warm-up.js';

/**
 * @import { Camera, Layers, Object3D, Scene, Texture } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { RenderItem } from './backdrops.js'
 * @import { Lens } from './lens.js'
 * @import { Look } from './look.js'
 * @import { Draw } from './selection.js'
 * @import { Variant } from './states.js'
 *
 * @typedef {object} Frame
 * @property {Camera[]} cameras One, or those of an ArrayCamera.
 * @property {number} near
 * @property {number} start The depth at which the horizon begins.
 * @property {number} far
 * @property {Texture} names
 * @property {Lens[]} lenses
 * @property {Draw[]} draws
 * @property {TileMesh | null} sea
 * @property {boolean} seaIsClear
 * @property {boolean} skylineOnly Whether what cannot meet the sky may be left out.
 * @property {boolean} beacons
 *
 * @typedef {{ variant: Variant, meshes: TileMesh[] }} Run The renderer sees only its first mesh.
 */

const BEFORE_SCENE = -(2 ** 40);
const SEA_BEHIND = 1.02; // Its depth is this many times its own, so that a level's own water wins.
const STAND_IN = { ...PLAIN, opaque: PLAIN.discarding }; // One shader fewer to compile at once.
const BEACON_REACH = 1.05; // In far planes. A beacon is drawn a little nearer than it is.

/** Its frame is that of the tiles. Its children are replaced for each camera. */
export class DrawList extends Group {
  name = 'trompe tiles';
  renderOrder = BEFORE_SCENE;
  /** @type {Renderer | null} That of the last frame. */
  renderer = null;
  /** @type {Frame | null} */
  #frame = null;
  /** @type {Run[]} */
  #runs = [];
  /** @type {WeakMap<Camera, Run[]>} A mirror shows another list in the middle of a frame. */
  #runsOf = new WeakMap();
  #shown = 0;
  #first = screen();
  #clear = screen();
  #reset = screen();
  #look;

  /**
   * @param {Look} look
   * @param {Layers} layers
   */
  constructor(look, layers) {
    super();
    this.#look = look;
    this.layers = layers;
    this.warmUp = new WarmUp(look);
    this.#first.onBeforeRender = this.#begin;
    for (const mesh of [this.#clear, this.#reset]) {
      mesh.onBeforeRender = () => look.geometry.setDrawRange(0, mesh.range.count);
    }
  }

  /** A game that walks its scene, to switch shadows on or to count vertices, does not meet the tiles. */
  traverse(/** @type {(object: Object3D) => unknown} */ visit) {
    visit(this);
  }

  traverseVisible(/** @type {(object: Object3D) => unknown} */ visit) {
    if (this.visible) visit(this);
  }

  hide() {
    this.children.length = 0;
  }

  /** @param {Frame} frame */
  show(frame) {
    const { draws, sea, start, far, lenses, cameras } = (this.#frame = frame);
    const surfaces = !this.#look.lit ? PLAIN : this.warmUp.isLitReady ? LIT : STAND_IN;
    this.hide();
    this.#runs = [];
    for (let at = 0; at < cameras.length; at++) this.#runsOf.set(cameras[at], this.#runs);
    // Its order tells this frame's render list from those of earlier frames.
    this.#shown = (this.#shown + 1) % 1024;
    this.#place(this.#first, CLEAR).renderOrder = this.#shown - 1024;
    this.#place(this.#clear, CLEAR);
    if (sea && !frame.seaIsClear) {
      // It writes no depth, so all that the game draws lies over it.
      twinOf(sea).draw.set(0, 1, frame.near / start, 0);
      this.#add(twinOf(sea), LIT.blended);
    }

    draws.sort(inDrawingOrder);
    for (let at = 0; at < draws.length; at++) {
      const { tile, low, high } = draws[at];
      const mesh = /** @type {TileMesh} */ (tile.mesh);
      const { starts } = mesh.packed;
      const list = frame.skylineOnly && starts.length > 2 ? 1 + lenses[0].sectorOf(tile.box) : 0;
      if (starts[list] === starts[list + 1] || low >= high) continue;
      if (sea && tile.blended && !this.children.includes(sea)) this.#addSea(frame, surfaces);
      mesh.range.start = starts[list];
      mesh.range.count = starts[list + 1] - starts[list];
      mesh.draw.set(low, high, 1, tile.blended ? 1 : 0);
      if (frame.beacons && !lenses.some((lens) => lens.sees(tile.box, start))) continue;
      const solid = discards(draws[at]) ? surfaces.discarding : surfaces.opaque;
      this.#add(mesh, tile.blended ? surfaces.blended : solid);
    }
    if (sea && !this.children.includes(sea)) this.#addSea(frame, surfaces);
    for (let at = 0; frame.beacons && at < draws.length; at++) {
      const { tile, low, high } = draws[at];
      const isNear = lenses.some((lens) => lens.leastDepth(tile.box) < BEACON_REACH * far);
      if (isNear && low === 0 && high > 0 && tile.mesh) this.#add(twinOf(tile.mesh), BEACON);
    }
    const cold = this.warmUp.next();
    if (cold) this.#add(this.warmUp.mesh, cold);
    this.#place(this.#reset, RESET);
  }

  dispose() {
    this.hide();
    this.renderer = null;
    this.warmUp.dispose();
    for (const mesh of [this.#first, this.#clear, this.#reset]) mesh.free();
  }

  /**
   * @param {Frame} frame
   * @param {typeof LIT} surfaces
   */
  #addSea({ sea, seaIsClear }, surfaces) {
    sea?.draw.set(0, 1, 1 / SEA_BEHIND, seaIsClear ? 1 : 0);
    if (sea) this.#add(sea, seaIsClear ? surfaces.blended : surfaces.opaque);
  }

  /**
   * @param {TileMesh} mesh
   * @param {Variant} variant
   */
  #add(mesh, variant) {
    const last = this.#runs[this.#runs.length - 1];
    const follows = last?.variant === variant && last.meshes[0].palette === mesh.palette;
    if (follows && this.#look.backend.drawRest) return void last.meshes.push(mesh);
    this.#runs.push({ variant, meshes: [mesh] });
    this.#place(mesh, variant);
    mesh.onBeforeRender = (renderer, scene, camera) => this.#beforeRun(renderer, camera, mesh);
    mesh.onAfterRender = (renderer, scene, camera, geometry, material) => {
      const meshes = this.#runOf(camera, mesh)?.meshes;
      if (meshes && meshes.length > 1) this.#look.backend.drawRest?.(renderer, meshes, material);
    };
  }

  /**
   * @param {TileMesh} mesh
   * @param {Variant} variant
   */
  #place(mesh, variant) {
    const turn = this.#runs.length;
    mesh.material = this.#look.materials.materialFor(variant, mesh, turn);
    mesh.geometry = this.#look.geometry;
    mesh.matrixWorld.multiplyMatrices(this.matrixWorld, mesh.matrix);
    mesh.renderOrder = this.children.length;
    mesh.layers = this.layers;
    mesh.parent = this;
    this.children.push(mesh);
    return mesh;
  }

  /**
   * @param {Camera} camera
   * @param {TileMesh} first
   */
  #runOf(camera, first) {
    return (this.#runsOf.get(camera) ?? this.#runs).find(({ meshes }) => meshes[0] === first);
  }

  /**
   * @param {Renderer} renderer
   * @param {Camera} camera
   * @param {TileMesh} first
   */
  #beforeRun(renderer, camera, first) {
    const run = this.#runOf(camera, first);
    if (run) this.#look.backend.finishUploads(renderer, run, this.#look);
    this.#look.bind(first);
  }

  /** @type {(renderer: any, scene: Scene, camera: any) => void} */
  #begin = (renderer, scene, camera) => {
    const look = this.#look;
    look.backend.check(renderer);
    this.renderer = renderer;
    if (this.#frame) look.prepare(renderer, scene, this.#frame);
    this.warmUp.see(renderer, scene, camera);
    const list = look.backend.opaqueDraws(renderer, scene, camera, this.#isFirst);
    const skyHasDepth = drawSkiesFirst(list, list.findIndex(this.#isFirst), camera);
    this.#clear.range.count = skyHasDepth ? 3 : NO_DRAW;
    look.geometry.setDrawRange(0, NO_DRAW);
  };

  /** @param {RenderItem} item */
  #isFirst = ({ object, renderOrder }) =>
    object === this.#first && renderOrder === object.renderOrder;
}

/** Its shader makes one triangle that covers the view. */
function screen() {
  return TileMesh.plain(Array(3).fill([0, 0, 0]));
}

/** @param {TileMesh} mesh */
function twinOf(mesh) {
  mesh.twin ??= new TileMesh(mesh.packed, mesh.palette);
  mesh.twin.matrix = mesh.matrix;
  mesh.twin.range = mesh.range;
  return mesh.twin;
}

/** @param {Draw} draw */
function discards({ tile, low, high }) {
  return high - low < 1 || Boolean(tile.mesh?.packed.oneSided);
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
  const byTree = Number(b.tile.isBaked) - Number(a.tile.isBaked);
  return byTree || Number(discards(a)) - Number(discards(b)) || a.distance - b.distance;
}
