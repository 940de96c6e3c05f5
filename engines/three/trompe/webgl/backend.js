// All that is particular to WebGLRenderer. nodes/backend.js has the same names.

/**
 * @import { Camera, Material, Scene, ShaderMaterial, WebGLRenderer } from 'three'
 * @import { RenderItem, RenderList } from '../horizon/backdrops.js'
 */

export * from './capture.js';
export * from './horizon-materials.js';
export * from './horizon-draws.js';
export * from './horizon-textures.js';
export * from './projected-material.js';

const DEEPEST = 3; // A mirror draws in the middle of a frame, and so one call deeper.

/** @param {object} renderer */
export function check(renderer) {
  if (!('isWebGPURenderer' in renderer)) return;
  throw new Error("trompe: with WebGPURenderer, import from 'trompe/webgpu' (trompe/webgpu.js)");
}

/**
 * The renderer's own list of the draws that it is making.
 * @param {WebGLRenderer} renderer
 * @param {Scene} scene
 * @param {Camera} camera
 * @param {(item: RenderItem) => boolean} isInIt
 * @returns {RenderList | null}
 */
export function renderList({ renderLists }, scene, camera, isInIt) {
  for (let depth = 0; depth <= DEEPEST; depth++) {
    const list = /** @type {any} */ (renderLists.get(scene, depth));
    if (list.opaque.some(isInIt)) return list;
  }
  return null;
}

/**
 * Makes one of that list's opaque draws now, as the renderer would.
 * @type {(renderer: any, scene: Scene, camera: Camera, list: any, at: number) => void}
 */
export const drawItem = (renderer, scene, camera, list, at) => {
  const { object, geometry, material, group } = list.opaque[at];
  if (!object.layers.test(camera.layers)) return;
  object.onBeforeRender(renderer, scene, camera, geometry, material, group);
  object.modelViewMatrix.multiplyMatrices(camera.matrixWorldInverse, object.matrixWorld);
  object.normalMatrix.getNormalMatrix(object.modelViewMatrix);
  material.onBeforeRender?.(renderer, scene, camera, geometry, object, group);
  renderer.renderBufferDirect(camera, scene, geometry, material, object, group);
  object.onAfterRender(renderer, scene, camera, geometry, material, group);
};

/**
 * After a change to a material's uniforms, just before it is drawn.
 * @param {Material} material
 */
export function prepare(material) {
  /** @type {ShaderMaterial} */ (material).uniformsNeedUpdate = true;
}
