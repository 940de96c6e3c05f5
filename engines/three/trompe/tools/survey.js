// Which of a scene's meshes belong in a level, and why the others do not.

import { AdditiveBlending, BackSide, Matrix4, Vector3 } from 'three';
import { drawnBy } from '../placements.js';

/**
 * @import { Mesh, Object3D } from 'three'
 * @import { Drawn } from '../placements.js'
 * @import { ExportOptions, LeftOut, Reason } from './index.js'
 *
 * @typedef {Drawn & { mesh: Mesh, matrix: Matrix4, path: Step[] }} Placement
 * @typedef {{ object: Object3D, name: string }} Step A node on the way to a mesh, or the mesh.
 * @typedef {Map<Object3D, Map<number, Matrix4 | null>>} Poses Each copy's, or null once it has moved.
 */

const LONGEST_FRAME = 200; // Milliseconds. A hidden tab has no frames.

/**
 * `toCanvas` tells whether the game draws the scene with no post-processing.
 * @param {Object3D} root
 * @param {ExportOptions} options
 */
export async function survey(root, { filter, frames = 10 }) {
  const { poses, toCanvas } = await watch(root, frames);
  /** @type {Placement[]} */
  const placements = [];
  /** @type {LeftOut[]} */
  const leftOut = [];
  let unnamed = 0;

  /** @type {(object: any, above: Step[], inherited: Reason | null) => void} */
  const visit = (object, above, inherited) => {
    if (object.isHorizon || object.name === 'trompe picture') return;
    const isDrawn = object.isMesh || object.isPoints || object.isLine || object.isSprite;
    const given = object.userData.name || object.name;
    const name = String(given || (isDrawn ? `${kindOf(object)}_${unnamed++}` : ''));
    const path = name ? [...above, { object, name }] : above;
    if (object.isMesh) take(object, path, inherited);
    else if (isDrawn) leftOut.push({ object, name, reason: 'points, lines or a sprite' });
    for (const child of object.children) {
      const level = object.isLOD
        ? object.levels.findIndex((/** @type {any} */ at) => at.object === child)
        : -1;
      const hidden = level < 0 && !child.visible ? 'hidden' : null;
      if (level <= 0) visit(child, path, inherited ?? (object.isCamera ? 'on a camera' : hidden));
    }
  };

  /** @type {(mesh: any, path: Step[], inherited: Reason | null) => void} */
  const take = (mesh, path, inherited) => {
    if (!mesh.geometry.attributes.position) return;
    /** @type {Map<Reason | null, boolean>} */
    const verdicts = new Map();
    /** @param {Reason | null} reason */
    const takes = (reason) => {
      if (!verdicts.has(reason)) verdicts.set(reason, Boolean(filter?.(mesh, reason) ?? !reason));
      return verdicts.get(reason);
    };
    const own = inherited ?? reasonOfMesh(mesh);
    const matrix = mesh.matrixWorld.clone();
    for (const drawn of drawnBy(mesh)) {
      if (drawn.copies.length === 0) continue;
      const still = drawn.copies.filter(({ index }) => poses.get(mesh)?.get(index) !== null);
      const sections = drawn.sections.filter(({ material }) => {
        return takes((still.length ? null : 'moves') ?? own ?? reasonOfMaterial(material));
      });
      const someMove = sections.length > 0 && still.length < drawn.copies.length;
      const copies = someMove && takes('moves') ? drawn.copies : still;
      if (sections.length && copies.length)
        placements.push({ ...drawn, sections, copies, mesh, matrix, path });
    }
    if ([mesh.material].flat().some(({ visible }) => !visible)) verdicts.set('hidden', false);
    for (const [reason, taken] of verdicts) {
      if (!taken)
        leftOut.push({
          object: mesh,
          name: path[path.length - 1].name,
          reason: reason ?? 'filtered out',
        });
    }
  };

  visit(root, [], null);
  return { placements, leftOut, toCanvas };
}

/**
 * @param {any} mesh
 * @returns {Reason | null}
 */
function reasonOfMesh({ isSkinnedMesh, isInstancedMesh, geometry, count }) {
  if (isSkinnedMesh) return 'skinned';
  return geometry.isInstancedBufferGeometry || (!isInstancedMesh && count > 1)
    ? 'placed by its shader'
    : null;
}

/**
 * @param {any} material
 * @returns {Reason | null}
 */
function reasonOfMaterial({ blending, colorWrite, depthTest, depthWrite, side, ...material }) {
  if (!colorWrite || material.isShadowMaterial || material.isShadowNodeMaterial) return 'hidden';
  if (blending === AdditiveBlending) return 'additive';
  if (!depthTest || (!depthWrite && side === BackSide)) return 'sky or overlay';
  return material.wireframe ? 'wireframe' : null;
}

/** @param {any} object */
function kindOf({ geometry, material, type }) {
  return geometry.name || [material].flat()[0]?.name || type.toLowerCase();
}

/**
 * @param {Object3D} root
 * @param {number} frames
 */
async function watch(root, frames) {
  /** @type {Poses} */
  const poses = new Map();
  const targets = new Set();
  let isWatching = true;
  let scene = root;
  while (scene.parent) scene = scene.parent;
  const { onBeforeRender } = scene;
  const hook = (scene.onBeforeRender = (/** @type {any[]} */ ...given) => {
    if (isWatching) targets.add(given[0].getRenderTarget());
    Reflect.apply(onBeforeRender, scene, given);
  });
  try {
    for (let frame = 0; ; frame++) {
      root.updateWorldMatrix(true, true);
      root.traverse((object) => note(poses, object));
      if (!(frame < frames)) break;
      await new Promise((next) => [requestAnimationFrame(next), setTimeout(next, LONGEST_FRAME)]);
    }
  } finally {
    isWatching = false;
    // A wall, or the game, may have put its own hook over this one meanwhile.
    if (scene.onBeforeRender === hook) scene.onBeforeRender = onBeforeRender;
  }
  return { poses, toCanvas: targets.size === 0 || targets.has(null) };
}

const _size = new Vector3();

/**
 * @param {Poses} poses
 * @param {any} mesh
 */
function note(poses, mesh) {
  if (!mesh.isMesh || !mesh.geometry.attributes.position) return;
  const seen = poses.get(mesh) ?? new Map();
  poses.set(mesh, seen);
  for (const { index, matrix } of drawnBy(mesh).flatMap(({ copies }) => copies)) {
    const now = new Matrix4().multiplyMatrices(mesh.matrixWorld, matrix);
    const first = seen.get(index);
    // A matrix that is composed anew in each frame may differ in its last bits.
    const slack = 1e-9 * (1 + _size.setFromMatrixPosition(now).length());
    if (first === undefined) seen.set(index, now);
    else if (
      first &&
      now.elements.some((value, at) => Math.abs(value - first.elements[at]) > slack)
    ) {
      seen.set(index, null);
    }
  }
}
