// What WebGLRenderer does too slowly, or has no call for: filling the depth buffer, and compiling.

import { Material, WebGLRenderTarget } from 'three';

/**
 * @import { Camera, Mesh, Scene } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { Variant } from '../horizon/states.js'
 * @typedef {{ program: WebGLProgram, material: Material }} Filler
 */

const COMPILE_FRAMES = 6; // A guess, for a driver that cannot be asked without a stall.
/** @type {WeakMap<object, Map<Variant, Filler>>} By the renderer's state, which is new after a lost context. */
const fillers = new WeakMap();

/**
 * Draws one triangle over the view, for less than a mesh would cost. It goes through the
 * renderer's own cache of the GL state, which stays true.
 * @type {((renderer: Renderer, variant: Variant) => void) | null}
 */
export const fillDepth = (renderer, variant) => {
  const { state, info } = renderer;
  const gl = renderer.getContext();
  const { program, material } = fillers.get(state)?.get(variant) ?? newFiller(renderer, variant);
  state.useProgram(program);
  state.setMaterial(material, false);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
  info.update(3, gl.TRIANGLES, 1);
};

/**
 * @param {Renderer} renderer
 * @param {Variant} variant
 */
function newFiller(renderer, variant) {
  const gl = renderer.getContext();
  const [far, near] = clipZ(renderer);
  const depth = (far + near * variant.nearness).toFixed(12);
  const corner = '4.0 * vec2(gl_VertexID == 1, gl_VertexID == 2) - 1.0';
  const program = gl.createProgram();
  for (const [stage, body] of [
    [gl.VERTEX_SHADER, `gl_Position = vec4(${corner}, ${depth}, 1.0);`],
    [gl.FRAGMENT_SHADER, ''],
  ]) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, `#version 300 es\nvoid main() { ${body} }`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    gl.deleteShader(shader);
  }
  gl.linkProgram(program);
  const filler = { program, material: Object.assign(new Material(), variant.state) };
  fillers.set(renderer.state, new Map(fillers.get(renderer.state)).set(variant, filler));
  return filler;
}

/**
 * Just before a draw. The renderer sends uniforms only when the material or the program changes.
 * @param {Renderer} renderer
 */
export function resendUniforms({ state }) {
  state.useProgram(null);
}

/**
 * Clip-space z is `[w, near]` times these, for a projection with no far plane.
 * @param {Renderer} renderer
 */
export function clipZ({ capabilities }) {
  return capabilities.reversedDepthBuffer ? [0, 1] : [1, -2];
}

/**
 * Has a mesh's shader compiled, and yields in each frame until the driver has done so.
 * @param {Mesh} mesh
 * @param {{ renderer: Renderer, scene: Scene, camera: Camera, toCanvas: boolean }} view
 */
export function* compile(mesh, { renderer, scene, camera, toCanvas }) {
  let isWanted = true;
  // Not in the middle of a frame, whose state it would lose.
  queueMicrotask(() => {
    if (!isWanted) return;
    const [before, target] = [renderer.getRenderTarget(), new WebGLRenderTarget()];
    renderer.setRenderTarget(toCanvas ? null : target);
    renderer.compile(mesh, camera, scene);
    renderer.setRenderTarget(before);
    target.dispose();
  });
  try {
    const canAsk = renderer.extensions.has('KHR_parallel_shader_compile');
    for (let frame = 0; frame < (canAsk ? 1 : COMPILE_FRAMES); frame++) yield;
    while (renderer.properties.get(mesh.material).currentProgram?.isReady() === false) yield;
  } finally {
    isWanted = false;
  }
}
