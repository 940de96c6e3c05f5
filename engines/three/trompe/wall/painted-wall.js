// The painted wall as a game sees it: its calls, its events and its puzzles. painter.js paints it.

import { DoubleSide, EventDispatcher, MathUtils, Matrix4, Vector3 } from 'three';
import { Borrowing } from '../borrowing.js';
import { shareView } from '../viewers.js';
import { Alignment } from './alignment.js';
import { Doorway } from './doorway.js';
import { boxAround, extentOf } from './framing.js';
import { Painter } from './painter.js';
import { encodePainting, imageOf } from './painting-file.js';
import { Triggers, regionNear } from './triggers.js';

/**
 * @import { Box3, Mesh, Object3D, PerspectiveCamera } from 'three'
 * @import { Backend } from '../backend.js'
 * @import { AlignmentOptions, PaintedWallEventMap, PaintedWallOptions, TriggerOptions } from '../index.js'
 */

/**
 * Each entry point subclasses it with the `backend` for its renderer.
 * @extends {EventDispatcher<PaintedWallEventMap>}
 */
export class PaintedWall extends EventDispatcher {
  /** @type {Backend} */
  static backend;
  #wall;
  #camera;
  #aimed;
  #style;
  #painter;
  #borrowed = new Borrowing();
  #triggers = new Triggers();
  #alignment = new Alignment();
  #watching = false;
  /** @type {Doorway | null} */
  #doorway = null;

  /**
   * @param {Object3D} wall
   * @param {PerspectiveCamera} camera
   * @param {PaintedWallOptions} options
   */
  constructor(wall, camera, options = {}) {
    super();
    const { framing = 'auto', solid = true, leaveOut = [], dimWithLights = false } = options;
    if (!wall?.isObject3D) throw new Error('trompe: the wall must be an Object3D');
    if (!camera?.isPerspectiveCamera) throw new Error('trompe: a wall needs a PerspectiveCamera');
    if (framing !== 'auto' && framing !== 'aimed') {
      throw new Error(`trompe: framing is 'auto' or 'aimed', not '${framing}'`);
    }
    const meshes = meshesOf(wall);
    if (meshes.length === 0) throw new Error(`trompe: the wall '${wall.name}' has no mesh`);
    if (
      meshes.some((m) => 'isInstancedMesh' in m || 'isBatchedMesh' in m || 'isSkinnedMesh' in m)
    ) {
      throw new Error(`trompe: the wall '${wall.name}' must not be instanced, batched or skinned`);
    }
    this.#wall = wall;
    this.#camera = camera;
    this.#aimed = framing === 'aimed';
    this.#style = { opacity: 1, brightness: 1, dimWithLights };
    const { backend } = /** @type {typeof PaintedWall} */ (this.constructor);
    this.#painter = new Painter(backend, { wall, meshes, camera, leaveOut, style: this.#style });

    this.#borrowed.set(wall, 'visible', false);
    for (const mesh of meshes) {
      // A shadow that appeared with the wall would give it away.
      this.#borrowed.set(mesh, 'castShadow', false);
      const raycast = mesh.raycast.bind(mesh);
      this.#borrowed.set(mesh, 'raycast', (/** @type {Parameters<Mesh['raycast']>} */ ...args) => {
        if (solid && this.painted) fromBothSides(mesh, () => raycast(...args));
      });
    }
  }

  get painted() {
    return this.#painter.painting !== null;
  }

  get spot() {
    return this.#painter.painting && this.#wall.localToWorld(this.#painter.painting.spot.clone());
  }

  get distanceFromSpot() {
    return this.spot?.distanceTo(positionOf(this.#camera)) ?? Infinity;
  }

  get alignment() {
    return this.#alignment.measure(this.distanceFromSpot);
  }

  get aligned() {
    return this.#alignment.aligned;
  }

  get opacity() {
    return this.painted ? this.#style.opacity : 0;
  }

  set opacity(opacity) {
    this.#style.opacity = MathUtils.clamp(opacity, 0, 1);
  }

  get brightness() {
    return this.#style.brightness;
  }

  set brightness(brightness) {
    if (!(brightness >= 0 && brightness < Infinity)) {
      throw new Error(`trompe: brightness is a number from 0 up, not ${brightness}`);
    }
    this.#style.brightness = brightness;
  }

  paint() {
    this.#painter.paint(() => this.#camera, this.#aimed, this.#announce);
  }

  /** @param {any} marker An Object3D or a Vector3. */
  paintFrom(marker) {
    if (!marker?.isObject3D && !marker?.isVector3) {
      throw new Error('trompe: the marker must be an Object3D or a Vector3');
    }
    if (marker.isObject3D) marker.updateWorldMatrix(true, false);
    const pose = marker.matrixWorld?.clone() ?? new Matrix4().setPosition(marker);
    const aimed = this.#aimed || Boolean(marker.isVector3);
    this.#painter.paint(() => this.#painter.eyeAt(pose), aimed, this.#announce);
  }

  clear() {
    const { painted } = this;
    this.#painter.clear();
    if (!painted) return;
    this.#checkAlignment();
    this.dispatchEvent({ type: 'cleared' });
  }

  async getPicture() {
    const painting = this.#painter.painting;
    await painting?.read();
    return painting && imageOf(painting);
  }

  async save() {
    const painting = this.#painter.painting;
    if (!painting) throw new Error("trompe: the wall has no picture to save; wait for 'painted'");
    await painting.read();
    return encodePainting(painting);
  }

  /** @param {ArrayBuffer | ArrayBufferView<ArrayBuffer> | Blob} bytes */
  async load(bytes) {
    if (await this.#painter.load(bytes)) this.#announce();
  }

  /**
   * @param {number} distance
   * @param {TriggerOptions} [options]
   */
  paintWhenNear(distance, options) {
    if (!(distance >= 0))
      throw new Error(`trompe: a distance is a number from 0 up, not ${distance}`);
    return this.#triggers.add(
      regionNear(this.#wall, this.#painter.box, distance),
      this.#camera,
      options,
    );
  }

  /**
   * @param {Box3 | Object3D} volume
   * @param {TriggerOptions} [options]
   */
  paintOnEntering(volume, options) {
    if ('isBox3' in volume) {
      return this.#triggers.add((point) => volume.containsPoint(point), this.#camera, options);
    }
    const meshes = meshesOf(volume);
    if (meshes.length === 0) throw new Error(`trompe: the volume '${volume.name}' has no mesh`);
    const box = boxAround(meshes, volume);
    return this.#triggers.add(
      (point) => box.containsPoint(volume.worldToLocal(point)),
      this.#camera,
      options,
    );
  }

  /** @param {AlignmentOptions} [options] */
  watchAlignment(options) {
    const alignment = (this.#alignment = new Alignment(options));
    this.#watching = true;
    return {
      remove: () => {
        if (this.#alignment !== alignment) return;
        this.#alignment = new Alignment();
        this.#watching = false;
      },
    };
  }

  /**
   * @param {Object3D | null} room
   * @param {AlignmentOptions & { seconds?: number }} options
   */
  openWhenAligned(room = null, { seconds = 0.25, ...options } = {}) {
    if (room && !room.isObject3D) throw new Error('trompe: the room must be an Object3D or null');
    new Alignment(options); // Refuses bad options before anything changes.
    this.#removeDoorway();
    const doorway = (this.#doorway = new Doorway(room, seconds, this.watchAlignment(options)));
    this.#painter.room = room;
    return { remove: () => void (this.#doorway === doorway && this.#removeDoorway()) };
  }

  update() {
    this.#triggers.update(() => this.paint());
    if (!this.#doorway?.isGliding) this.#checkAlignment();
    if (this.#doorway && this.aligned) this.#glide(this.#doorway);
  }

  dispose() {
    this.#triggers.clear();
    this.clear();
    this.#removeDoorway();
    this.#watching = false;
    this.#borrowed.restore();
  }

  #removeDoorway() {
    this.#doorway?.remove();
    this.#doorway = this.#painter.room = null;
  }

  #checkAlignment() {
    const isOnScreen = () => {
      this.#camera.updateWorldMatrix(true, false);
      return extentOf(this.#painter.corners, this.#camera) !== null;
    };
    if (!this.#watching || !this.#alignment.update(this.distanceFromSpot, isOnScreen)) return;
    this.#doorway?.stop();
    this.dispatchEvent({ type: this.aligned ? 'aligned' : 'unaligned' });
  }

  /**
   * Repaints from ever nearer the eye, so that taking the wall away at last changes no pixel.
   * @param {Doorway} doorway
   */
  #glide(doorway) {
    if (doorway.hasArrived) {
      this.clear();
      if (this.#doorway === doorway) this.#removeDoorway();
      if (doorway.room) doorway.room.visible = true;
      this.dispatchEvent({ type: 'opened' });
      return;
    }
    const toward = doorway.glideFrom(this.spot ?? new Vector3());
    const view = () => {
      const position = toward(positionOf(this.#camera));
      const eye = this.#painter.eyeAt(this.#camera.matrixWorld.clone().setPosition(position));
      shareView(eye, this.#camera);
      return eye;
    };
    this.#painter.paint(view, this.#aimed);
  }

  #announce = () => {
    this.#style.opacity = 1;
    // After the frame, so that a listener may change the scene.
    queueMicrotask(() => this.painted && this.dispatchEvent({ type: 'painted' }));
  };
}

/** @param {Object3D} object */
function meshesOf(object) {
  return /** @type {Mesh[]} */ (object.getObjectsByProperty('isMesh', true));
}

/** @param {Object3D} object */
function positionOf(object) {
  return object.getWorldPosition(new Vector3());
}

/**
 * @param {Mesh} mesh
 * @param {() => void} raycast
 */
function fromBothSides(mesh, raycast) {
  const borrowed = new Borrowing();
  for (const material of [mesh.material].flat()) borrowed.set(material, 'side', DoubleSide);
  raycast();
  borrowed.restore();
}
