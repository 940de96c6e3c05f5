// A mesh as the vertex shader reads it: a plain list of triangles, with two texels for each corner.
//
//   x, y, z    name offset << 3 | page << 1 | one-sided
//   u and v    colour    emission    normal

/**
 * @import { Job } from '../slices.js'
 * @import { HorizonData } from './file.js'
 *
 * @typedef {object} PackedMesh
 * @property {Uint32Array} words
 * @property {number} triangles
 * @property {boolean} oneSided
 * @property {number} texel Where it lies in the table, if tiles share it. Or else UNSENT or UNSHARED.
 */

export const [CORNER_WORDS, TRIANGLE_WORDS] = [8, 24];
export const [SHARED_PAGE, OWN_PAGE] = [1, 2];
export const WHITE = 0xffffffff;
export const [UNSHARED, UNSENT] = [-1, -2];
const STEP = 192; // Corners between pauses.

/**
 * @param {HorizonData} data
 * @param {number} mesh
 * @returns {Job<PackedMesh>}
 */
export function* meshOf(data, mesh, texel = UNSHARED) {
  const ranges = data.mesh_ranges;
  const triangles = ranges[4 * mesh + 3];
  const packed = {
    words: new Uint32Array(TRIANGLE_WORDS * triangles),
    triangles,
    oneSided: false,
    texel,
  };
  for (let corner = 0; corner < 3 * triangles; corner += STEP) {
    if (corner) yield;
    writeCorners(data, mesh, corner, Math.min(corner + STEP, 3 * triangles), packed);
  }
  return packed;
}

/**
 * @param {HorizonData} data
 * @param {number} mesh
 * @param {number} from
 * @param {number} to
 * @param {PackedMesh} packed
 */
function writeCorners(data, mesh, from, to, packed) {
  const { vertices, triangles, mesh_ranges: ranges, vertex_name: names, vertex_uv: uvs } = data;
  const { vertex_normal: normals, vertex_one_sided: sides } = data;
  const colors = new Uint32Array(data.vertex_color.buffer);
  const emissions = new Uint32Array(data.vertex_emission.buffer);
  const { words } = packed;
  const floats = new Float32Array(words.buffer);
  for (let corner = from, at = CORNER_WORDS * from; corner < to; corner++, at += CORNER_WORDS) {
    const row = ranges[4 * mesh] + triangles[3 * ranges[4 * mesh + 2] + corner];
    for (let k = 0; k < 3; k++) floats[at + k] = vertices[3 * row + k];
    const u = uvs.length ? uvs[2 * row] : -1;
    const page = u < -0.5 ? 0 : u < 1.5 ? SHARED_PAGE : OWN_PAGE;
    const oneSided = sides.length && sides[row] ? 1 : 0;
    if (oneSided) packed.oneSided = true;
    words[at + 3] = ((names.length ? names[row] : 0) << 3) | (page << 1) | oneSided;
    if (page)
      words[at + 4] = unorm(page === OWN_PAGE ? u - 2 : u) | (unorm(uvs[2 * row + 1]) << 16);
    words[at + 5] = colors.length ? colors[row] : WHITE;
    if (emissions.length) words[at + 6] = emissions[row];
    if (normals.length === 0) continue;
    words[at + 7] = normalWord(normals[3 * row], normals[3 * row + 1], normals[3 * row + 2]);
  }
}

/** @param {number} value */
function unorm(value) {
  return Math.min(Math.max(value, 0), 1) * 65535 + 0.5;
}

/**
 * Three signed bytes. Zero stands for the face's own normal.
 * @type {(x: number, y: number, z: number) => number}
 */
export const normalWord = (x, y, z) => {
  const scale = 127 / Math.max(Math.abs(x), Math.abs(y), Math.abs(z), 1e-30);
  const low = (Math.round(scale * x) & 255) | ((Math.round(scale * y) & 255) << 8);
  return low | ((Math.round(scale * z) & 255) << 16);
};

/**
 * White, two-sided and facing up.
 * @param {number[][]} corners
 * @returns {PackedMesh}
 */
export function plainMesh(corners) {
  const words = new Uint32Array(CORNER_WORDS * corners.length);
  const floats = new Float32Array(words.buffer);
  for (const [corner, position] of corners.entries()) {
    floats.set(position, CORNER_WORDS * corner);
    words.set([WHITE, 0, normalWord(0, 0, 1)], CORNER_WORDS * corner + 5);
  }
  return { words, triangles: corners.length / 3, oneSided: false, texel: UNSHARED };
}
