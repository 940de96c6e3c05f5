// Hands a view's runs to the renderer. In a frame come the game's skies, the runs with depth of their
// own, and a reset of that depth. The game's scene follows.

import { Group, Matrix4, Mesh } from 'three';
import { mayReachFar, moveSkiesBefore, writesDepth } from './backdrops.js';
import { BEACON, CLEAR, RESET } from './states.js';

/**
 * @import { Camera, Layers, Object3D, Scene } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { RenderItem } from './backdrops.js'
 * @import { Look } from './look.js'
 * @import { Variant } from './states.js'
 * @import { View } from './view.js'
 */

const BEFORE_SCENE = -(2 ** 40);
/** A draw range that a renderer prepares for, with its shader and textures, and then does not draw. */
const NO_DRAW = -1;

/** One draw call. It gets its material when it is shown, and its place just before it is drawn. */
export class RunMesh extends Mesh {
  name = 'trompe horizon';
  frustumCulled = false;
  matrixAutoUpdate = false;

  raycast() {}

  updateMatrixWorld() {}
}

/** Its frame is that of the tiles. Its children are replaced for each view. */
export class DrawList extends Group {
  name = 'trompe tiles';
  renderOrder = BEFORE_SCENE;
  matrixAutoUpdate = false;
  /** @type {(renderer: Renderer, scene: Scene, camera: Camera, view: View) => void} */
  onBegin = () => {};
  /** @type {View | null} */
  #view = null;
  #revision = 0;
  /** @type {WeakMap<Camera, View>} A mirror shows another view in the middle of a frame. */
  #views = new WeakMap();
  #frames = 0;
  /** What the frame's list of draws was found to hold. */
  #list = { hasDepthBefore: false, mayReachFar: false };
  /** @type {RunMesh[]} One for each run. */
  #meshes = [];
  /** @type {RunMesh[]} They clear and reset the depth, for a renderer that has no quicker way. */
  #screens;
  /** The mesh that is drawn first. */
  #leader;
  #offset = new Matrix4();
  #look;

  /**
   * @param {Look} look
   * @param {Layers} layers
   */
  constructor(look, layers) {
    super();
    this.#look = look;
    this.layers = layers;
    const counts = [() => (this.#list.hasDepthBefore ? 3 : 0), () => 3];
    this.#screens = look.backend.fillDepth ? [] : counts.map((count) => this.#newMesh(count));
    this.#leader = this.#screens[0] ?? this.#meshFor(0);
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
    this.#view = null;
  }

  /** @param {View} view */
  show(view) {
    const { runs, cameras, revision } = view;
    if (view !== this.#view || revision !== this.#revision) {
      this.hide();
      this.#view = view;
      this.#revision = revision;
      const [clear, reset] = this.#screens;
      if (clear) this.#place(clear, CLEAR);
      for (let at = 0; at < runs.length; at++) this.#place(this.#meshFor(at), runs[at].variant);
      if (reset) this.#place(reset, RESET);
      for (const camera of cameras) this.#views.set(camera, view);
    }
    // Its order tells this frame's render list from those of earlier frames.
    this.#frames = (this.#frames + 1) % 1024;
    this.#leader.renderOrder = this.#frames - 1024;
  }

  /**
   * @param {RunMesh} mesh
   * @param {Variant} variant
   */
  #place(mesh, variant) {
    mesh.material = this.#look.materialFor(variant);
    mesh.renderOrder = this.children.push(mesh);
  }

  /** @param {(renderer: Renderer, view: View) => number} prepare Gives how many vertices to draw. */
  #newMesh(prepare) {
    const { geometry } = this.#look;
    const mesh = Object.assign(new RunMesh(geometry), { layers: this.layers, parent: this });
    mesh.onBeforeRender = (renderer, scene, camera) => {
      const view = this.#views.get(camera) ?? this.#view;
      const isDue = view && (mesh !== this.#leader || this.#begin(renderer, scene, camera, view));
      geometry.setDrawRange(0, (isDue && prepare(renderer, view)) || NO_DRAW);
    };
    return mesh;
  }

  /** @param {number} at */
  #meshFor(at) {
    if (this.#meshes[at]) return this.#meshes[at];
    const { backend } = this.#look;
    let isLast = false;
    const mesh = this.#newMesh((renderer, { runs, zero }) => {
      const run = runs[at];
      if (!run) return 0;
      if (at === 0 && this.#list.hasDepthBefore) backend.fillDepth?.(renderer, CLEAR);
      isLast = run.variant !== BEACON && (runs[at + 1]?.variant ?? BEACON) === BEACON;
      this.#look.bind(run);
      if (at > 0 && runs[at - 1].variant === run.variant) backend.resendUniforms(renderer);
      this.#offset.setPosition(zero[0], zero[1], zero[2]);
      mesh.matrixWorld.multiplyMatrices(this.matrixWorld, this.#offset);
      return 3 * run.triangles;
    });
    mesh.onAfterRender = (renderer) => {
      if (isLast && backend.fillDepth) {
        if (this.#list.mayReachFar) backend.fillDepth(renderer, RESET);
        else renderer.clearDepth();
      }
      isLast = false;
    };
    return (this.#meshes[at] = mesh);
  }

  /**
   * Tells whether the leader's turn has come. If not, it comes again after the skies.
   * @param {Renderer} renderer
   * @param {Scene} scene
   * @param {any} camera
   * @param {View} view
   */
  #begin(renderer, scene, camera, view) {
    const { backend } = this.#look;
    backend.check(renderer);
    const list = backend.renderList(renderer, scene, camera, this.#isLeader);
    const at = list?.opaque.findIndex(this.#isLeader) ?? -1;
    const hasSkies = list && at >= 0 && moveSkiesBefore(list.opaque, at, camera);
    if (hasSkies) backend.drawItem(renderer, scene, camera, list, at);
    this.onBegin(renderer, scene, camera, view);
    this.#look.bind(view.runs[0]);
    this.#list.hasDepthBefore = list !== null && writesDepth(list.opaque, at);
    // Clearing would also take the depth of an ArrayCamera's other views.
    this.#list.mayReachFar = !list || view.cameras.length > 1 || mayReachFar(list, at);
    return !hasSkies;
  }

  /** @param {RenderItem} item */
  #isLeader = ({ object, renderOrder }) =>
    object === this.#leader && renderOrder === object.renderOrder;
}
