// What WebGLRenderer has no call for: an upload in bands, and a run of draws that differ only in a
// few uniforms. These go through its own caches of the GL state, which therefore stay true.

import { RGBAIntegerFormat, Vector4, WebGLRenderTarget } from 'three';

/**
 * @import { Camera, DataTexture, Scene } from 'three'
 * @import { Renderer } from '../backend.js'
 * @import { Run } from '../horizon/draw-list.js'
 * @import { Look } from '../horizon/look.js'
 * @import { TileMesh } from '../horizon/tile-mesh.js'
 */

/**
 * How many rows of a texture are on the GPU. It goes by the renderer's record of the texture, which
 * is new after a disposal or a lost context.
 * @type {WeakMap<object, number>}
 */
const rowsSent = new WeakMap();
/** @type {WeakMap<TileMesh, { owner: object, handles: WebGLTexture[] }>} In the order of `OWN`. */
const bindings = new WeakMap();
const OWN = /** @type {const} */ (['table', 'ownColor', 'ownEmission']);
const SAMPLERS = OWN.map((name) => `trompe_${name}`);
const COMPILE_FRAMES = 6; // A guess, for a driver that cannot be asked without a stall.
const _tile = /* @__PURE__ */ new Vector4();

/**
 * Uploads about so many more bytes of a texture, and tells how many that were.
 * @param {Renderer} renderer
 * @param {DataTexture} texture
 * @param {number} bytes
 * @returns {number}
 */
export function upload(renderer, texture, bytes) {
  const record = renderer.properties.get(texture);
  const { data, width, height } = /** @type {any} */ (texture.image);
  const isInteger = texture.format === RGBAIntegerFormat;
  if (!rowsSent.has(record)) {
    if (isInteger) texture.internalFormat = 'RGBA32UI'; // r159 cannot work it out.
    // Before r161, a texture cannot be made without being filled.
    const isWhole = data.byteLength <= bytes || !texture.source.dataReady || record.__webglInit;
    if (!isWhole) texture.source.dataReady = false;
    renderer.initTexture(texture);
    rowsSent.set(record, isWhole ? height : 0);
    if (isWhole) return data.byteLength;
    texture.source.dataReady = true;
  }
  const first = Number(rowsSent.get(record));
  if (first === height) return 0;
  const rowBytes = data.byteLength / height;
  const rows = Math.min(Math.ceil(bytes / rowBytes), height - first);
  const [gl, { state }] = [renderer.getContext(), renderer];
  state.activeTexture(gl.TEXTURE0);
  state.bindTexture(gl.TEXTURE_2D, record.__webglTexture, gl.TEXTURE0);
  for (const flag of [gl.UNPACK_FLIP_Y_WEBGL, gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL]) {
    (state.pixelStorei ? state : gl).pixelStorei(flag, false);
  }
  (state.pixelStorei ? state : gl).pixelStorei(gl.UNPACK_ALIGNMENT, 4);
  const [format, type] = isInteger
    ? [gl.RGBA_INTEGER, gl.UNSIGNED_INT]
    : [gl.RGBA, gl.UNSIGNED_BYTE];
  const band = data.subarray(4 * width * first, 4 * width * (first + rows));
  gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, first, width, rows, format, type, band);
  rowsSent.set(record, first + rows);
  if (first + rows === height && texture.generateMipmaps) gl.generateMipmap(gl.TEXTURE_2D);
  return band.byteLength;
}

/**
 * Just before a run is drawn. As a rule there is nothing left to do.
 * @param {Renderer} renderer
 * @param {Run} run
 * @param {Look} look
 */
export function finishUploads(renderer, { variant, meshes }, look) {
  const owner = renderer.properties;
  for (let at = 0; at < meshes.length; at++) {
    if (bindings.get(meshes[at])?.owner === owner) continue;
    look.bind(meshes[at]);
    const own = OWN.map((name) => /** @type {DataTexture} */ (look.materials.uniforms[name].value));
    for (const texture of own) upload(renderer, texture, Infinity);
    const handles = own.map((texture) => owner.get(texture).__webglTexture);
    bindings.set(meshes[at], { owner, handles });
  }
  const page = (variant.shader === 'lit' || variant.blended) && meshes[0].palette.sharedPage;
  if (page && page.color) upload(renderer, page.color, Infinity);
  if (page && page.emission) upload(renderer, page.emission, Infinity);
}

/**
 * Just after the renderer has drawn the first of these meshes, with its state as that left it.
 * @type {((renderer: Renderer, meshes: TileMesh[], material: object) => void) | null}
 */
export const drawRest = (renderer, meshes, material) => {
  const { state, info } = renderer;
  const gl = renderer.getContext();
  const { map } = renderer.properties.get(material).currentProgram.getUniforms();
  const zero = meshes[0].packed.origin;
  for (let at = 1; at < meshes.length; at++) {
    const { draw, page, range, packed } = meshes[at];
    const { origin, bits } = packed;
    map.trompe_draw?.setValue(gl, draw);
    map.trompe_tile?.setValue(
      gl,
      _tile.set(origin[0] - zero[0], origin[1] - zero[1], origin[2] - zero[2], bits),
    );
    const handles = bindings.get(meshes[at])?.handles ?? [];
    for (let k = 0; k < (page ? SAMPLERS.length : 1); k++) {
      const sampler = map[SAMPLERS[k]];
      if (sampler) state.bindTexture(gl.TEXTURE_2D, handles[k], gl.TEXTURE0 + sampler.cache[0]);
    }
    gl.drawArrays(gl.TRIANGLES, range.start, range.count);
    info.update(range.count, gl.TRIANGLES, 1);
  }
};

/**
 * Has a mesh's shader compiled, and yields in each frame until the driver has done so.
 * @param {TileMesh} mesh
 * @param {{ renderer: Renderer, scene: Scene, camera: Camera, toCanvas: boolean }} view
 */
export function* compile(mesh, { renderer, scene, camera, toCanvas }) {
  const { material } = mesh;
  let isWanted = true;
  // Not in the middle of a frame, whose state it would lose.
  queueMicrotask(() => {
    if (!isWanted) return;
    const [before, target] = [renderer.getRenderTarget(), new WebGLRenderTarget()];
    renderer.setRenderTarget(toCanvas ? null : target);
    renderer.compile(Object.assign(mesh, { material }), camera, scene);
    renderer.setRenderTarget(before);
    target.dispose();
  });
  try {
    const canAsk = renderer.extensions.has('KHR_parallel_shader_compile');
    for (let frame = 0; frame < (canAsk ? 1 : COMPILE_FRAMES); frame++) yield;
    while (renderer.properties.get(material).currentProgram?.isReady() === false) yield;
  } finally {
    isWanted = false;
  }
}
