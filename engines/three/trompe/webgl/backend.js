// All that is particular to WebGLRenderer. nodes/backend.js has the same names.

/**
 * @import { Camera, Material, Scene, ShaderMaterial, WebGLRenderer } from 'three'
 * @import { RenderItem } from '../horizon/backdrops.js'
 */

export * from './capture.js';
export * from './horizon-materials.js';
export * from './horizon-draws.js';
export * from './projected-material.js';

const DEEPEST = 3; // A mirror draws in the middle of a frame, and so one call deeper.

/** @param {object} renderer */
export function check(renderer) {
  if (!('isWebGPURenderer' in renderer)) return;
  throw new Error("trompe: with WebGPURenderer, import from 'trompe/webgpu' (trompe/webgpu.js)");
}

/**
 * Clip-space z is `[w, near]` times these, for a projection with no far plane.
 * @param {WebGLRenderer} renderer
 */
export function clipZ({ capabilities }) {
  return capabilities.reversedDepthBuffer ? [0, 1] : [1, -2];
}

/**
 * The renderer's own list of the opaque draws that it is making.
 * @param {WebGLRenderer} renderer
 * @param {Scene} scene
 * @param {Camera} camera
 * @param {(item: RenderItem) => boolean} isInIt
 * @returns {RenderItem[]}
 */
export function opaqueDraws({ renderLists }, scene, camera, isInIt) {
  for (let depth = 0; depth <= DEEPEST; depth++) {
    const list = /** @type {any[]} */ (renderLists.get(scene, depth).opaque);
    if (list.some(isInIt)) return list;
  }
  return [];
}

/**
 * After a change to a material's uniforms, just before it is drawn.
 * @param {Material} material
 */
export function prepare(material) {
  /** @type {ShaderMaterial} */ (material).uniformsNeedUpdate = true;
}
