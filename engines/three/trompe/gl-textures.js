// Writing and copying parts of a texture in WebGL, for which three.js has no call that works alike
// in all its releases. It goes through a renderer's own cache of the GL state, which stays true.

/**
 * @import { Texture } from 'three'
 * @import { Region } from './horizon/atlas.js'
 * @typedef {{ gl: WebGL2RenderingContext, state: any, handleOf(texture: Texture): WebGLTexture }} Context
 */

/**
 * @param {Context} context
 * @param {Texture} texture An integer texture, or an array texture of bytes.
 * @param {number} level
 * @param {Region} region
 * @param {ArrayBufferView} texels
 */
export function write(context, texture, level, { x, y, layer, width, height }, texels) {
  const { gl, state } = context;
  const target = bind(context, texture);
  const store = state.pixelStorei ? state : gl;
  store.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, false);
  store.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
  store.pixelStorei(gl.UNPACK_ALIGNMENT, 4);
  if (target === gl.TEXTURE_2D) {
    gl.texSubImage2D(target, level, x, y, width, height, gl.RGBA_INTEGER, gl.UNSIGNED_INT, texels);
  } else {
    gl.texSubImage3D(
      target,
      level,
      x,
      y,
      layer,
      width,
      height,
      1,
      gl.RGBA,
      gl.UNSIGNED_BYTE,
      texels,
    );
  }
}

/**
 * @param {Context} context
 * @param {Texture<any>} from
 * @param {Texture} to
 * @param {number} level
 */
export function copy(context, from, to, level) {
  const { gl } = context;
  const { READ_FRAMEBUFFER: READ, COLOR_ATTACHMENT0: COLOR } = gl;
  const [source, target] = [context.handleOf(from), bind(context, to)];
  const [before, framebuffer] = [
    gl.getParameter(gl.READ_FRAMEBUFFER_BINDING),
    gl.createFramebuffer(),
  ];
  const [width, height] = [from.image.width >> level, from.image.height >> level];
  gl.bindFramebuffer(READ, framebuffer);
  if (target === gl.TEXTURE_2D) {
    gl.framebufferTexture2D(READ, COLOR, target, source, level);
    gl.copyTexSubImage2D(target, level, 0, 0, 0, 0, width, height);
  }
  for (let layer = 0; layer < (from.image.depth ?? 0); layer++) {
    gl.framebufferTextureLayer(READ, COLOR, source, level, layer);
    gl.copyTexSubImage3D(target, level, 0, 0, layer, 0, 0, width, height);
  }
  gl.bindFramebuffer(READ, before);
  gl.deleteFramebuffer(framebuffer);
}

/**
 * @param {Context} context
 * @param {Texture} texture
 */
function bind({ gl, state, handleOf }, texture) {
  const target = 'isDataArrayTexture' in texture ? gl.TEXTURE_2D_ARRAY : gl.TEXTURE_2D;
  state.activeTexture(gl.TEXTURE0);
  state.bindTexture(target, handleOf(texture), gl.TEXTURE0);
  return target;
}
