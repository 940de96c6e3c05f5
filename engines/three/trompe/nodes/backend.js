// All that is particular to WebGPURenderer. webgl/backend.js has the same names.

import { WebGPUCoordinateSystem } from 'three/webgpu';

/**
 * @import { Camera, DataTexture, Scene, WebGPURenderer } from 'three/webgpu'
 * @import { RenderItem } from '../horizon/backdrops.js'
 */

export * from './capture.js';
export * from './horizon-materials.js';
export * from './projected-material.js';

/** The renderer makes each of the horizon's draws itself. */
export const drawRest = null;
/** @type {WeakSet<DataTexture>} */
const uploaded = new WeakSet();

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
 * @returns {RenderItem[]}
 */
export function opaqueDraws(renderer, scene, camera) {
  return renderer._renderLists?.get(scene, camera, renderer.lighting).opaque ?? [];
}

/** Uniform nodes are read at every draw. */
export function prepare() {}

/**
 * Whole, since the renderer has no way to write a part of a texture.
 * @param {WebGPURenderer} renderer
 * @param {DataTexture} texture
 */
export function upload(renderer, texture) {
  if (uploaded.has(texture)) return 0;
  uploaded.add(texture);
  renderer.initTexture(texture);
  return texture.image.data?.byteLength ?? 0;
}

/** The renderer uploads what a draw still lacks. */
export function finishUploads() {}

/** The renderer compiles a shader when it first draws with it. */
export function* compile() {}
