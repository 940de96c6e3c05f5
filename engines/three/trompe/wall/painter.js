// Puts a painting on a wall, from a camera or from a file. Of two requests, the later one wins.

import { PerspectiveCamera, Vector3 } from 'three';
import { fogOf } from '../fog.js';
import { beforeNextFrame, takePictures } from './capture.js';
import { boxAround, cornersOf, poseCamera } from './framing.js';
import { lightAt } from './light.js';
import { decodePainting } from './painting-file.js';
import { Painting } from './painting.js';

/**
 * @import { Matrix4, Mesh, Object3D, Scene } from 'three'
 * @import { Backend, Renderer } from '../backend.js'
 * @import { Style } from './painting.js'
 *
 * @typedef {object} Subject
 * @property {Object3D} wall
 * @property {Mesh[]} meshes
 * @property {PerspectiveCamera} camera The player's.
 * @property {Object3D[]} leaveOut
 * @property {Style} style
 */

export class Painter {
  /** @type {Painting | null} */
  painting = null;
  /** @type {Object3D | null} It is hidden, but is in the pictures. */
  room = null;
  /** @type {(() => unknown) | null} Cancels the picture that waits for a frame. */
  #cancelCapture = null;
  /** Counts the calls that replace a load. */
  #requests = 0;
  #backend;
  #subject;

  /**
   * @param {Backend} backend
   * @param {Subject} subject
   */
  constructor(backend, subject) {
    this.#backend = backend;
    this.#subject = subject;
  }

  /** In the wall's own space. */
  get box() {
    return boxAround(this.#subject.meshes, this.#subject.wall);
  }

  get corners() {
    return cornersOf(this.box, this.#subject.wall.matrixWorld);
  }

  /**
   * A camera with the player's lens.
   * @param {Matrix4} pose
   */
  eyeAt(pose) {
    return poseCamera(new PerspectiveCamera(), this.#subject.camera, pose);
  }

  /**
   * Paints just before the player's next frame, from the camera that `view()` then gives.
   * @param {() => PerspectiveCamera} view
   * @param {boolean} aimed
   * @param {() => void} [onPainted]
   */
  paint(view, aimed, onPainted) {
    if (!this.#scene) throw new Error('trompe: add the wall to a Scene before painting it');
    this.#requests++;
    this.#schedule(view, aimed, onPainted);
  }

  /**
   * Tells whether the painting went up, or a later request had replaced it.
   * @param {Parameters<typeof decodePainting>[0]} bytes
   */
  async load(bytes) {
    const request = ++this.#requests;
    const saved = await decodePainting(bytes);
    if (request !== this.#requests) return false;
    this.#cancel();
    this.#show(new Painting(this.#backend, saved));
    return true;
  }

  clear() {
    this.#requests++;
    this.#cancel();
    if (this.painting) this.#show(null);
  }

  get #scene() {
    let object = this.#subject.wall;
    while (object.parent) object = object.parent;
    return 'isScene' in object ? /** @type {Scene} */ (object) : null;
  }

  #cancel() {
    this.#cancelCapture?.();
    this.#cancelCapture = null;
  }

  /** @type {Painter['paint']} */
  #schedule = (view, aimed, onPainted) => {
    const scene = this.#scene;
    this.#cancel();
    if (!scene) return;
    this.#cancelCapture = beforeNextFrame(
      this.#backend,
      scene,
      this.#subject.camera,
      (renderer) => {
        this.#cancelCapture = null;
        this.#capture(renderer, scene, view(), aimed);
        if (this.#backend.isLost(renderer)) this.#schedule(view, aimed, onPainted);
        else onPainted?.();
      },
    );
  };

  /**
   * @param {Renderer} renderer
   * @param {Scene} scene
   * @param {PerspectiveCamera} eye
   * @param {boolean} aimed
   */
  #capture(renderer, scene, eye, aimed) {
    const { wall, camera, leaveOut } = this.#subject;
    // What the player holds stays out, but not the light that they carry.
    const held = camera.children.filter((each) => !each.getObjectByProperty('isLight', true));
    const pictures = takePictures(this.#backend, renderer, scene, eye, this.corners, {
      aimed,
      absent: [wall, ...held, ...leaveOut],
      present: this.room ? [this.room] : [],
    });
    for (const { projector } of pictures) projector.multiply(wall.matrixWorld);
    const pose = wall.matrixWorld.clone().invert().multiply(eye.matrixWorld);
    const spot = new Vector3().setFromMatrixPosition(pose);
    const light = lightAt(scene, wall.localToWorld(this.box.getCenter(new Vector3())));
    const painting = new Painting(
      this.#backend,
      { pictures, spot, light, fog: fogOf(scene) },
      renderer,
    );
    painting.onLost = () => {
      if (this.#cancelCapture) return;
      this.#schedule(() => this.eyeAt(wall.matrixWorld.clone().multiply(pose)), aimed);
    };
    this.#show(painting);
  }

  /** @param {Painting | null} painting */
  #show(painting) {
    const { wall, meshes, style } = this.#subject;
    this.painting?.dispose();
    this.painting = painting;
    wall.visible = painting !== null;
    painting?.apply(wall, meshes, this.box.getCenter(new Vector3()), style);
  }
}
