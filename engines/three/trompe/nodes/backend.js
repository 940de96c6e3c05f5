// All that is particular to WebGPURenderer. webgl/backend.js has the same names.

import { WebGPUCoordinateSystem } from 'three/webgpu';

/**
 * @import { Camera, Scene, WebGPURenderer } from 'three/webgpu'
 * @import { RenderList } from '../horizon/backdrops.js'
 */

export * from './capture.js';
export * from './horizon-materials.js';
export * from './horizon-textures.js';
export * from './projected-material.js';

/** The renderer has no draw but that of a mesh. */
export const fillDepth = null;

/** @param {object} renderer */
export function check(renderer) {
  if (!('isWebGLRenderer' in renderer)) return;
  throw new Error("trompe: with WebGLRenderer, import from 'trompe' (trompe/index.js)");
}

/** @param {WebGPURenderer} renderer */
export function clipZ({ reversedDepthBuffer, coordinateSystem }) {
  if (reversedDepthBuffer) return [0, 1];
  return [1, coordinateSystem === WebGPUCoordinateSystem ? -1 : -2];
}

/**
 * @param {any} renderer
 * @param {Scene} scene
 * @param {Camera} camera
 * @returns {RenderList | null}
 */
export function renderList(renderer, scene, camera) {
  return renderer._renderLists?.get(scene, camera, renderer.lighting) ?? null;
}

/** @type {(renderer: any, scene: Scene, camera: Camera, list: any, at: number) => void} */
export const drawItem = (renderer, scene, camera, { opaque, lightsNode }, at) => {
  const { object, geometry, material, group, clippingContext } = opaque[at];
  renderer.renderObject(
    object,
    scene,
    camera,
    geometry,
    material,
    group,
    lightsNode,
    clippingContext,
  );
};

/** Uniform nodes are read at every draw. */
export function prepare() {}

/** The same holds for the horizon's. */
export function resendUniforms() {}

/** The renderer compiles a shader when it first draws with it. */
export function* compile() {}
