import { DoubleSide, EventDispatcher, MathUtils, Matrix4, PerspectiveCamera, Vector3 } from 'three';
import { Borrowing } from '../borrowing.js';
import { fogOf } from '../fog.js';
import { shareView } from '../viewers.js';
import { Alignment } from './alignment.js';
import { beforeNextFrame, takePictures } from './capture.js';
import { Doorway } from './doorway.js';
import { boxAround, cornersOf, extentOf, poseCamera } from './framing.js';
import { lightAt } from './light.js';
import { decodePainting, encodePainting, imageOf } from './painting-file.js';
import { Painting } from './painting.js';
import { Triggers, regionNear } from './triggers.js';

/**
 * @import { Box3, Mesh, Object3D, Scene } from 'three'
 * @import { Backend, Renderer } from '../backend.js'
 * @import { AlignmentOptions, PaintedWallEventMap, PaintedWallOptions, TriggerOptions } from '../index.js'
 */

/**
 * Each entry point subclasses it with the `backend` for its renderer.
 * @extends {EventDispatcher<PaintedWallEventMap>}
 */
export class PaintedWall extends EventDispatcher {
  /** @type {Backend} */
  static backend;
  #backend = /** @type {typeof PaintedWall} */ (this.constructor).backend;
  #wall;
  #camera;
  #aimed;
  #leftOut;
  #style;
  /** @type {Mesh[]} */
  #meshes = [];
  #borrowed = new Borrowing();
  #triggers = new Triggers();
  /** @type {Painting | null} */
  #painting = null;
  /** @type {(() => unknown) | null} */
  #cancelPainting = null;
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
    this.#meshes = meshesOf(wall);
    if (this.#meshes.length === 0) throw new Error(`trompe: the wall '${wall.name}' has no mesh`);
    if (
      this.#meshes.some(
        (m) => 'isInstancedMesh' in m || 'isBatchedMesh' in m || 'isSkinnedMesh' in m,
      )
    ) {
      throw new Error(`trompe: the wall '${wall.name}' must not be instanced, batched or skinned`);
    }
    this.#wall = wall;
    this.#camera = camera;
    this.#aimed = framing === 'aimed';
    this.#leftOut = leaveOut;
    this.#style = { opacity: 1, brightness: 1, dimWithLights };

    this.#borrowed.set(wall, 'visible', false);
    for (const mesh of this.#meshes) {
      // A shadow that appeared with the wall would give it away.
      this.#borrowed.set(mesh, 'castShadow', false);
      const raycast = mesh.raycast.bind(mesh);
      this.#borrowed.set(mesh, 'raycast', (/** @type {Parameters<Mesh['raycast']>} */ ...args) => {
        if (solid && this.painted) fromBothSides(mesh, () => raycast(...args));
      });
    }
  }

  get painted() {
    return this.#painting !== null;
  }

  get spot() {
    return this.#painting && this.#wall.localToWorld(this.#painting.spot.clone());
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
    this.#request(() => this.#camera);
  }

  /** @param {any} marker An Object3D or a Vector3. */
  paintFrom(marker) {
    if (!marker?.isObject3D && !marker?.isVector3) {
      throw new Error('trompe: the marker must be an Object3D or a Vector3');
    }
    if (marker.isObject3D) marker.updateWorldMatrix(true, false);
    const pose = marker.matrixWorld?.clone() ?? new Matrix4().setPosition(marker);
    this.#request(() => this.#eyeAt(pose), { aimed: marker.isVector3 });
  }

  clear() {
    this.#cancelPainting?.();
    if (!this.painted) return;
    this.#show(null);
    this.#checkAlignment();
    this.dispatchEvent({ type: 'cleared' });
  }

  async getPicture() {
    const painting = this.#painting;
    await painting?.read();
    return painting && imageOf(painting);
  }

  async save() {
    const painting = this.#painting;
    if (!painting) throw new Error("trompe: the wall has no picture to save; wait for 'painted'");
    await painting.read();
    return encodePainting(painting);
  }

  /** @param {ArrayBuffer | ArrayBufferView<ArrayBuffer> | Blob} bytes */
  async load(bytes) {
    // As with paint(), a later paint(), load() or clear() replaces it.
    let wanted = true;
    const cancelEarlier = this.#cancelPainting;
    this.#cancelPainting = () => {
      wanted = false;
      cancelEarlier?.();
    };
    const saved = await decodePainting(bytes);
    if (!wanted) return;
    cancelEarlier?.();
    this.#cancelPainting = null;
    this.#show(new Painting(this.#backend, saved));
    this.#announce();
  }

  /**
   * @param {number} distance
   * @param {TriggerOptions} [options]
   */
  paintWhenNear(distance, options) {
    return this.#triggers.add(regionNear(this.#wall, this.#box(), distance), this.#camera, options);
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
    this.#doorway = null;
  }

  #checkAlignment() {
    const isOnScreen = () => {
      this.#camera.updateWorldMatrix(true, false);
      return extentOf(this.#corners(), this.#camera) !== null;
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
      const eye = this.#eyeAt(this.#camera.matrixWorld.clone().setPosition(position));
      shareView(eye, this.#camera);
      return eye;
    };
    this.#request(view, { silent: true });
  }

  /** @param {Matrix4} pose */
  #eyeAt(pose) {
    return poseCamera(new PerspectiveCamera(), this.#camera, pose);
  }

  /**
   * Paints just before the player's next frame, from the camera that `view()` then gives.
   * @param {() => PerspectiveCamera} view
   * @param {{ aimed?: boolean, silent?: boolean }} options
   */
  #request(view, options = {}) {
    const scene = sceneOf(this.#wall);
    if (!scene) throw new Error('trompe: add the wall to a Scene before painting it');
    this.#cancelPainting?.();
    this.#cancelPainting = beforeNextFrame(this.#backend, scene, this.#camera, (renderer) => {
      this.#cancelPainting = null;
      this.#capture(renderer, scene, view(), options);
      if (this.#backend.isLost(renderer)) this.#request(view, options);
      else if (!options.silent) this.#announce();
    });
  }

  /**
   * @param {Renderer} renderer
   * @param {Scene} scene
   * @param {PerspectiveCamera} eye
   * @param {{ aimed?: boolean }} options
   */
  #capture(renderer, scene, eye, { aimed }) {
    const wall = this.#wall;
    // What the player holds stays out, but not the light that they carry.
    const held = this.#camera.children.filter((each) => !each.getObjectByProperty('isLight', true));
    const pictures = takePictures(this.#backend, renderer, scene, eye, this.#corners(), {
      aimed: aimed || this.#aimed,
      absent: [wall, ...held, ...this.#leftOut],
      present: this.#doorway?.room ? [this.#doorway.room] : [],
    });
    for (const { projector } of pictures) projector.multiply(wall.matrixWorld);
    const pose = wall.matrixWorld.clone().invert().multiply(eye.matrixWorld);
    const spot = new Vector3().setFromMatrixPosition(pose);
    const light = lightAt(scene, wall.localToWorld(this.#box().getCenter(new Vector3())));
    const facts = { pictures, spot, light, fog: fogOf(scene) };
    const painting = new Painting(this.#backend, facts, renderer);
    painting.onLost = () => {
      if (this.#cancelPainting || !sceneOf(wall)) return;
      const view = () => this.#eyeAt(wall.matrixWorld.clone().multiply(pose));
      this.#request(view, { aimed, silent: true });
    };
    this.#show(painting);
  }

  /** @param {Painting | null} painting */
  #show(painting) {
    this.#painting?.dispose();
    this.#painting = painting;
    this.#wall.visible = painting !== null;
    painting?.apply(this.#wall, this.#meshes, this.#box().getCenter(new Vector3()), this.#style);
  }

  #announce() {
    this.#style.opacity = 1;
    // After the frame, so that a listener may change the scene.
    queueMicrotask(() => this.painted && this.dispatchEvent({ type: 'painted' }));
  }

  #box() {
    return boxAround(this.#meshes, this.#wall);
  }

  #corners() {
    return cornersOf(this.#box(), this.#wall.matrixWorld);
  }
}

/** @param {Object3D} object */
function meshesOf(object) {
  return /** @type {Mesh[]} */ (object.getObjectsByProperty('isMesh', true));
}

/** @param {Object3D} object */
function positionOf(object) {
  return object.getWorldPosition(new Vector3());
}

/** @param {Object3D} object */
function sceneOf(object) {
  while (object.parent) object = object.parent;
  return 'isScene' in object ? /** @type {Scene} */ (object) : null;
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
