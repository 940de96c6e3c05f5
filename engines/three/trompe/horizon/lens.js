// What a camera sees, in the frame of the tiles' boxes.

import { Matrix4, Vector3 } from 'three';
import { SECTORS } from './packing.js';

/** @import { PerspectiveCamera } from 'three' */

const TAN_30 = Math.tan(Math.PI / 6); // Errors are stated for a 60° field of view.
const DEPTH = 16; // Where in `#planes` the depth's is.
const _matrix = new Matrix4();

export class Lens {
  eye = new Vector3();
  zoom = 1;
  /** World units to one unit of the tiles. */
  scale = 1;
  /** The four sides of the frustum, and the depth: x, y, z and w of each, for distances in the world. */
  #planes = new Float64Array(20);

  /**
   * @param {Matrix4} frame From the tiles to the world.
   * @param {PerspectiveCamera} viewer Gives the eye and the zoom.
   * @param {PerspectiveCamera} camera Gives the frustum.
   */
  set(frame, viewer, camera) {
    this.eye.setFromMatrixPosition(viewer.matrixWorld).applyMatrix4(_matrix.copy(frame).invert());
    this.zoom = Math.max(1, TAN_30 * viewer.projectionMatrix.elements[5]);
    this.scale = frame.getMaxScaleOnAxis();
    _matrix.multiplyMatrices(camera.matrixWorldInverse, frame).premultiply(camera.projectionMatrix);
    const e = _matrix.elements;
    const planes = this.#planes;
    for (let k = 0; k < 4; k++) {
      const x = e[4 * k],
        y = e[4 * k + 1],
        w = e[4 * k + 3];
      planes[k] = w + x;
      planes[4 + k] = w - x;
      planes[8 + k] = w + y;
      planes[12 + k] = w - y;
      planes[DEPTH + k] = w;
    }
    for (let at = 0; at < DEPTH; at += 4) {
      const length = Math.sqrt(planes[at] ** 2 + planes[at + 1] ** 2 + planes[at + 2] ** 2);
      for (let k = 0; k < 4; k++) planes[at + k] *= this.scale / length;
    }
    return this;
  }

  /** @param {Lens} other */
  copy(other) {
    this.eye.copy(other.eye);
    this.zoom = other.zoom;
    this.#planes.set(other.#planes);
    return this;
  }

  /**
   * The most that any of its planes is turned from another's, in radians.
   * @param {Lens} other
   */
  angleTo(other) {
    const a = this.#planes;
    const b = other.#planes;
    let most = Number.MIN_VALUE;
    for (let at = 0; at <= DEPTH; at += 4) {
      const square =
        (a[at] - b[at]) ** 2 + (a[at + 1] - b[at + 1]) ** 2 + (a[at + 2] - b[at + 2]) ** 2;
      most = Math.max(most, square);
    }
    return Math.sqrt(most) / this.scale;
  }

  /**
   * Whether some of a box is in the frustum, and deeper than `depth`.
   * @param {number[]} box
   * @param {number} depth
   * @param {number} margin By which it may miss.
   */
  sees(box, depth, margin = 0) {
    for (let at = 0; at < DEPTH; at += 4) if (this.#extent(box, at, 1) < -margin) return false;
    return this.#extent(box, DEPTH, 1) > depth - margin;
  }

  /** @param {number[]} box */
  leastDepth(box) {
    return this.#extent(box, DEPTH, -1);
  }

  /** @param {number[]} box */
  distanceTo(box) {
    const { x, y, z } = this.eye;
    const u = Math.max(box[0] - x, x - box[3], 0),
      v = Math.max(box[1] - y, y - box[4], 0);
    const w = Math.max(box[2] - z, z - box[5], 0);
    return Math.sqrt(u * u + v * v + w * w);
  }

  /**
   * The distance to a box's farthest corner, in the world's units.
   * @param {number[]} box
   */
  reachOf(box) {
    const { x, y, z } = this.eye;
    const u = Math.max(x - box[0], box[3] - x),
      v = Math.max(y - box[1], box[4] - y);
    const w = Math.max(z - box[2], box[5] - z);
    return this.scale * Math.sqrt(u * u + v * v + w * w);
  }

  /** @param {number[]} box */
  sectorOf(box) {
    const angle = Math.atan2(
      this.eye.y - (box[1] + box[4]) / 2,
      this.eye.x - (box[0] + box[3]) / 2,
    );
    return Math.floor((angle / (2 * Math.PI)) * SECTORS) & (SECTORS - 1);
  }

  /**
   * The most (1) or the least (-1) of a plane's function over a box.
   * @param {number[]} box
   * @param {number} at
   * @param {number} side
   */
  #extent(box, at, side) {
    const planes = this.#planes;
    let sum = planes[at + 3];
    for (let axis = 0; axis < 3; axis++) {
      sum += planes[at + axis] * box[planes[at + axis] * side > 0 ? axis + 3 : axis];
    }
    return sum;
  }
}
