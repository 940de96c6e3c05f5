// checkHorizon: the horizon against a raised far plane, in the game's own renderer.

import { Box3, Euler, Layers, Matrix4, PerspectiveCamera, Vector3 } from 'three';
import { Borrowing } from '../borrowing.js';
import { display } from './check-sheet.js';
import { survey } from './survey.js';

/**
 * @import { Object3D } from 'three'
 * @import { Check, LeftOut } from './index.js'
 * @typedef {{ canvas: HTMLCanvasElement, blocks: Float32Array, calls: number, triangles: number }} Shot
 * @typedef {{ view: number, whole: Shot, raised: Shot, trick: Shot } & ReturnType<typeof compare>} Result
 */

const HEADINGS = 8;
const BLOCK = 4 / 1080; // Of the picture's height: the side of the squares whose means are compared.
const CHANGED = 1; // Out of 255. A square that the raised far plane or the horizon changes is distant.
const NO_LAYER = /* @__PURE__ */ Object.assign(new Layers(), { mask: 0 });
const MOST_ERROR = { mean: 5, worst: 10 };

/** @type {typeof import('./index.js').checkHorizon} */
export async function checkHorizon(scene, anyRenderer, camera, horizon, options = {}) {
  const renderer = /** @type {any} */ (anyRenderer);
  const { render = () => renderer.render(scene, camera), views, show } = options;
  if (!camera?.isPerspectiveCamera || !horizon?.prepare) {
    throw new Error('trompe: checkHorizon takes a scene, its renderer, its camera and a horizon');
  }
  if (!scene.getObjectById(horizon.id))
    throw new Error('trompe: add the horizon to the scene first');
  const poses = views?.map(poseOf) ?? headingsFrom(poseOf(camera));
  const { placements, leftOut } = await survey(scene, options);
  const taken = new Set(placements.map((each) => /** @type {Object3D} */ (each.mesh)));
  // A backdrop that the far plane cuts off is the game's to put right, so it counts.
  const excused = leftOut.filter(({ object, reason }) => {
    return !taken.has(object) && reason !== 'sky or overlay' && reason !== 'hidden';
  });
  /** @type {Set<LeftOut>} */
  const lost = new Set();
  const results = [];
  for (const [view, pose] of poses.entries()) {
    const viewer = new PerspectiveCamera().copy(camera, false);
    pose.decompose(viewer.position, viewer.quaternion, new Vector3());
    viewer.updateMatrix();
    await horizon.prepare(viewer);
    const far = options.far ?? reachOf(scene, viewer.position);
    const absent = excused.filter(({ object }) => leastDepthOf(object, pose) > camera.far);
    for (const each of absent) lost.add(each);
    /** @type {(plane: number, visible: boolean, without?: LeftOut[]) => Shot} */
    const shot = (plane, visible, without = []) => {
      const borrowed = new Borrowing();
      borrowed.set(horizon, 'visible', visible);
      borrowed.set(renderer.info, 'autoReset', false);
      for (const { object } of without) borrowed.set(object, 'layers', NO_LAYER);
      const undo = place(camera, pose, plane);
      try {
        return shoot(renderer, render);
      } finally {
        undo();
        borrowed.restore();
      }
    };
    // With no pause between them, so that the game stands still.
    const [short, whole] = [shot(camera.far, false), shot(far, false)];
    const [raised, trick] = [
      absent.length ? shot(far, false, absent) : whole,
      shot(camera.far, true),
    ];
    results.push({ view, whole, raised, trick, ...compare(short, whole, raised, trick) });
  }
  const check = { ...summed(results), leftOut: [...lost] };
  if (show) display(check);
  return check;
}

/**
 * @param {Result[]} results
 * @returns {Omit<Check, 'leftOut'>}
 */
function summed(results) {
  /** @param {(result: (typeof results)[0]) => number} of */
  const mean = (of) => results.reduce((sum, each) => sum + of(each), 0) / results.length;
  const distant = mean(({ count }) => count);
  if (!distant) throw new Error('trompe: no view shows anything beyond the far plane');
  // A view that shows a sliver must not be the worst by chance.
  const errorOf = (/** @type {(typeof results)[0]} */ { error, count }) =>
    error / Math.max(count, distant / 4);
  const worst = results.reduce((a, b) => (errorOf(b) > errorOf(a) ? b : a));
  const [drawCalls, triangles] = /** @type {const} */ (['calls', 'triangles']).map((key) => {
    const [raised, withHorizon] = [
      mean((each) => each.whole[key]),
      mean((each) => each.trick[key]),
    ].map(Math.round);
    return { raised, withHorizon, saved: raised - withHorizon };
  });
  const error = mean((each) => each.error) / distant;
  const errorWithout = mean(({ without }) => without) / distant;
  const [raised, withHorizon] = [worst.raised, worst.trick].map(({ canvas }) => canvas.toDataURL());
  return {
    passed: error <= MOST_ERROR.mean && errorOf(worst) <= MOST_ERROR.worst && error < errorWithout,
    error,
    errorWithout,
    errorWithLeftOut: mean(({ withLeftOut }) => withLeftOut) / distant,
    worst: { view: worst.view, error: errorOf(worst), raised, withHorizon },
    drawCalls,
    triangles,
  };
}

/** @param {Object3D} object */
function poseOf(object) {
  object.updateWorldMatrix(true, false);
  return object.matrixWorld.clone();
}

/**
 * @param {Object3D} object
 * @param {Matrix4} pose The camera's.
 */
function leastDepthOf(object, pose) {
  const box = new Box3().setFromObject(object).applyMatrix4(pose.clone().invert());
  return box.isEmpty() ? 0 : -box.max.z;
}

/** @param {Matrix4} pose */
function headingsFrom(pose) {
  const { y } = new Euler().setFromRotationMatrix(new Matrix4().extractRotation(pose), 'YXZ');
  return Array.from({ length: HEADINGS }, (_, at) => {
    return new Matrix4().makeRotationY(y + (2 * Math.PI * at) / HEADINGS).copyPosition(pose);
  });
}

/**
 * @param {Object3D} scene
 * @param {Vector3} eye
 */
function reachOf(scene, eye) {
  const box = new Box3().expandByPoint(eye);
  scene.traverse((object) => {
    if ('isMesh' in object) box.expandByObject(object);
  });
  return box.getSize(new Vector3()).length() || 1e6;
}

/**
 * The game's own camera, since its passes hold it. Gives the function that puts it back.
 * @param {PerspectiveCamera} camera
 * @param {Matrix4} pose
 * @param {number} far
 */
function place(camera, pose, far) {
  const { position, rotation, quaternion, matrix } = camera;
  const before = { far: camera.far, matrix: matrix.clone() };
  // Field by field, since an angle does not come back the same from a quaternion.
  const fields = [position, rotation, quaternion].map((each) => [each, { ...each }]);
  const refresh = (/** @type {number} */ plane) => {
    Object.assign(camera, { far: plane }).updateProjectionMatrix();
    camera.updateMatrixWorld(true);
  };
  matrix.copy(camera.parent ? poseOf(camera.parent).invert().multiply(pose) : pose);
  matrix.decompose(position, quaternion, new Vector3());
  refresh(far);
  return () => {
    for (const [each, own] of fields) Object.assign(each, own);
    matrix.copy(before.matrix);
    refresh(before.far);
  };
}

/**
 * @param {any} renderer
 * @param {() => void} render
 * @returns {Shot}
 */
function shoot(renderer, render) {
  // WebGPURenderer runs a pass only once in a frame.
  renderer._nodes?.nodeFrame.update();
  renderer.info.reset();
  render();
  const { drawCalls, calls, triangles } = renderer.info.render;
  const { width, height } = renderer.domElement;
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext('2d', { willReadFrequently: true })
  );
  context.drawImage(renderer.domElement, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  const side = Math.max(Math.round(BLOCK * height), 4);
  const across = Math.ceil(width / side);
  const blocks = new Float32Array(3 * across * Math.ceil(height / side));
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 4) {
      const block = 3 * (Math.floor(y / side) * across + Math.floor(x / side));
      for (let k = 0; k < 3; k++) blocks[block + k] += data[at + k] / side ** 2;
    }
  }
  return { canvas, blocks, calls: drawCalls ?? calls, triangles };
}

/**
 * Sums over the distant squares.
 * @param {Shot[]} shots With the far plane as it is; raised; raised, less what is left out; with the horizon.
 */
function compare(...shots) {
  const [short, whole, raised, trick] = shots.map(({ blocks }) => blocks);
  /** @type {(a: Float32Array, b: Float32Array, at: number) => number} */
  const apart = (a, b, at) => {
    return (
      (Math.abs(a[at] - b[at]) +
        Math.abs(a[at + 1] - b[at + 1]) +
        Math.abs(a[at + 2] - b[at + 2])) /
      3
    );
  };
  const sums = { count: 0, error: 0, without: 0, withLeftOut: 0 };
  for (let at = 0; at < short.length; at += 3) {
    if (Math.max(apart(short, raised, at), apart(short, trick, at)) < CHANGED) continue;
    sums.count++;
    sums.error += apart(trick, raised, at);
    sums.withLeftOut += apart(trick, whole, at);
    sums.without += apart(short, raised, at);
  }
  return sums;
}
