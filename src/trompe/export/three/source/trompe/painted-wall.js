import { Box3, EventDispatcher, MathUtils, Matrix4, Vector3 } from 'three';
import { coatFor } from './coat.js';
import { cornersOf } from './framing.js';
import { beforeNextFrame, takePictures } from './snapshot.js';

export class PaintedWall extends EventDispatcher {
  #wall;
  #camera;
  #aimed;
  #leftOut;
  #meshes = [];
  #restorers = [];
  #triggers = new Set();
  #pictures = [];
  #coats = [];
  #spot = null;
  #cancelPainting = null;

  constructor(wall, camera, { framing = 'auto', solid = true, leaveOut = [] } = {}) {
    super();
    if (!wall?.isObject3D) throw new Error('trompe: the wall must be an Object3D');
    if (!camera?.isPerspectiveCamera) throw new Error('trompe: a wall needs a PerspectiveCamera');
    if (framing !== 'auto' && framing !== 'aimed') {
      throw new Error(`trompe: framing is 'auto' or 'aimed', not '${framing}'`);
    }
    wall.traverse((object) => object.isMesh && this.#meshes.push(object));
    if (this.#meshes.length === 0) throw new Error(`trompe: the wall '${wall.name}' has no mesh`);
    if (this.#meshes.some((m) => m.isInstancedMesh || m.isBatchedMesh || m.isSkinnedMesh)) {
      throw new Error(`trompe: the wall '${wall.name}' must not be instanced, batched or skinned`);
    }
    this.#wall = wall;
    this.#camera = camera;
    this.#aimed = framing === 'aimed';
    this.#leftOut = leaveOut;

    this.#borrow(wall, 'visible', false);
    for (const mesh of this.#meshes) {
      // A shadow that appeared with the wall would give it away.
      this.#borrow(mesh, 'castShadow', false);
      const raycast = mesh.raycast.bind(mesh);
      this.#borrow(mesh, 'raycast', (...args) => {
        if (solid && this.painted) raycast(...args);
      });
    }
  }

  get painted() {
    return this.#spot !== null;
  }

  get spot() {
    return this.painted ? this.#wall.localToWorld(this.#spot.clone()) : null;
  }

  get distanceFromSpot() {
    return this.spot?.distanceTo(positionOf(this.#camera)) ?? Infinity;
  }

  get opacity() {
    return this.#coats[0]?.material.blendAlpha ?? 0;
  }

  set opacity(opacity) {
    for (const { material } of this.#coats) material.blendAlpha = MathUtils.clamp(opacity, 0, 1);
  }

  paint() {
    let scene = this.#wall;
    while (scene.parent) scene = scene.parent;
    if (!scene.isScene) throw new Error('trompe: add the wall to a Scene before painting it');
    this.#cancelPainting?.();
    this.#cancelPainting = beforeNextFrame(scene, this.#camera, (renderer) => {
      this.#expose(renderer, scene);
    });
  }

  clear() {
    this.#cancelPainting?.();
    if (!this.painted) return;
    this.#takeOff();
    this.#wall.visible = false;
    this.dispatchEvent({ type: 'cleared' });
  }

  paintWhenNear(distance, options) {
    const box = this.#box();
    return this.#trigger((point) => {
      const nearest = this.#wall.worldToLocal(point.clone()).clamp(box.min, box.max);
      return this.#wall.localToWorld(nearest).distanceTo(point) <= distance;
    }, options);
  }

  paintOnEntering(volume, options) {
    if (volume.isBox3) return this.#trigger((point) => volume.containsPoint(point), options);
    const meshes = volume.getObjectsByProperty('isMesh', true);
    if (meshes.length === 0) throw new Error(`trompe: the volume '${volume.name}' has no mesh`);
    const box = boxAround(meshes, volume);
    return this.#trigger((point) => box.containsPoint(volume.worldToLocal(point)), options);
  }

  update() {
    for (const trigger of this.#triggers) {
      const inside = trigger.holds(positionOf(trigger.player));
      if (inside && !trigger.inside) {
        this.paint();
        if (trigger.once) this.#triggers.delete(trigger);
      }
      trigger.inside = inside;
    }
  }

  dispose() {
    this.#triggers.clear();
    this.clear();
    for (const restore of this.#restorers.splice(0)) restore();
  }

  #trigger(holds, { once = true, player = this.#camera } = {}) {
    const trigger = { holds, once, player, inside: false };
    this.#triggers.add(trigger);
    return { remove: () => void this.#triggers.delete(trigger) };
  }

  #expose(renderer, scene) {
    this.#takeOff();
    const corners = cornersOf(this.#box(), this.#wall.matrixWorld);
    // What the player holds stays out, but not the light that they carry.
    const held = this.#camera.children.filter((each) => !each.getObjectByProperty('isLight', true));
    this.#pictures = takePictures(renderer, scene, this.#camera, corners, {
      aimed: this.#aimed,
      absent: [this.#wall, ...held, ...this.#leftOut],
    });
    const spot = positionOf(this.#camera);
    this.#coats = this.#meshes.flatMap((mesh) =>
      this.#pictures.map((picture, layer) => coatFor(mesh, picture, spot, layer)),
    );
    this.#spot = this.#wall.worldToLocal(spot);
    this.#wall.visible = true;
    // After the frame, so that a listener may change the scene.
    queueMicrotask(() => this.painted && this.dispatchEvent({ type: 'painted' }));
  }

  #takeOff() {
    for (const coat of this.#coats.splice(0)) coat.removeFromParent().material.dispose();
    for (const { target } of this.#pictures.splice(0)) target.dispose();
    this.#spot = null;
  }

  #box() {
    return boxAround(this.#meshes, this.#wall);
  }

  #borrow(object, key, value) {
    const found = object[key];
    this.#restorers.push(() => (object[key] = found));
    object[key] = value;
  }
}

function positionOf(object) {
  return object.getWorldPosition(new Vector3());
}

/** In the space of `root`. */
function boxAround(meshes, root) {
  root.updateWorldMatrix(true, true);
  const toRoot = root.matrixWorld.clone().invert();
  const box = new Box3();
  for (const { geometry, matrixWorld } of meshes) {
    if (!geometry.boundingBox) geometry.computeBoundingBox();
    const placement = new Matrix4().multiplyMatrices(toRoot, matrixWorld);
    box.union(geometry.boundingBox.clone().applyMatrix4(placement));
  }
  return box;
}
