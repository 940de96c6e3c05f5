// A tile as one integer texture, from which the vertex shader pulls its vertices by their number.
// Each of its meshes is held once, however many copies there are. In order, the texture holds:
//
//   meshlets   half a texel each: a few triangles of one instance. The sectors' lists follow.
//                mirrored << 31 | triangle count << 24 | its first corner's texel, its instance's texel
//   instances  four texels each: three rows of a matrix; then its name plus one, and its colour
//   meshes     as in meshes.js

import { DataTexture, RGBAIntegerFormat, UnsignedIntType } from 'three';
import { TRIANGLE_WORDS, WHITE } from './meshes.js';

/**
 * @import { Job } from '../slices.js'
 * @import { PackedMesh } from './meshes.js'
 *
 * @typedef {object} Instances A row of each array for each instance.
 * @property {PackedMesh[]} meshes
 * @property {ArrayLike<number>} matrices Three rows of four.
 * @property {ArrayLike<number>} names Indices into `Names`.
 * @property {ArrayLike<number>} colors sRGB and alpha, in a word. White if it is empty.
 * @property {ArrayLike<number>} sectors All, if it is empty.
 *
 * @typedef {object} PackedTile
 * @property {DataTexture} table
 * @property {ArrayBuffer} buffer Holds the table.
 * @property {number[]} origin What its positions are relative to.
 * @property {number} bits A meshlet has room for 2 ** this triangles.
 * @property {number[]} starts The vertex at which each list begins, and the last ends.
 * @property {boolean} oneSided Whether any triangle is.
 *
 * @typedef {Map<PackedMesh, { copies: number, texel: number }>} Uses
 */

export const [SECTORS, WIDTH_BITS] = [8, 12];
const WIDTH = 1 << WIDTH_BITS; // Every phone takes a texture of this width and height.
const MOST_BITS = 6;
const MOST_PADDING = 1.06; // Meshlets are as large as leaves this many triangles for each real one.
const STEP = 1024; // Meshlets between pauses: some 30 microseconds.
const COPY_STEP = 1 << 15; // Words.

/**
 * @param {Instances[]} groups Only a lone group may have sectors.
 * @param {number[]} origin
 * @param {(bytes: number) => ArrayBuffer} allocate It may be longer, and need not be blank.
 * @returns {Job<PackedTile>}
 */
export function* pack(groups, origin, allocate = (bytes) => new ArrayBuffer(bytes)) {
  /** @type {Uses} */
  const uses = new Map();
  let instances = 0;
  for (const { meshes } of groups) {
    count(meshes, uses);
    instances += meshes.length;
    yield;
  }
  let bits = MOST_BITS;
  while (meshletsOf(uses, bits) * 2 ** bits > MOST_PADDING * meshletsOf(uses, 0)) bits--;
  const sectored = groups[0]?.sectors.length ? groups[0] : null;
  const ends = [meshletsOf(uses, bits)];
  for (let sector = 0; sectored && sector < SECTORS; sector++) {
    ends.push(ends[sector] + copySector(sectored, bits, sector, null, 0));
  }
  let texel = Math.ceil(ends[ends.length - 1] / 2);
  let texels = texel + 4 * instances;
  for (const [mesh, use] of uses) {
    use.texel = texels;
    texels += (TRIANGLE_WORDS / 4) * mesh.triangles;
  }
  if (texels > WIDTH ** 2) throw new Error('it has too many triangles');
  const [width, height] = [Math.min(texels || 1, WIDTH), Math.ceil(texels / WIDTH) || 1];
  const buffer = allocate(16 * width * height);
  const words = new Uint32Array(buffer, 0, 4 * width * height);

  const out = { words, floats: new Float32Array(buffer, 0, words.length), uses, bits, meshlet: 0 };
  let pause = STEP;
  for (const group of groups) {
    for (let at = 0; at < group.meshes.length; at++, texel += 4) {
      writeInstance(out, group, at, texel, origin);
      if (out.meshlet + texel < pause) continue;
      pause = out.meshlet + texel + STEP;
      yield;
    }
  }
  for (let sector = 0; sectored && sector < SECTORS; sector++) {
    copySector(sectored, bits, sector, words, ends[sector]);
    yield;
  }
  let oneSided = false;
  for (const [mesh, use] of uses) {
    oneSided ||= mesh.oneSided;
    for (let at = 0; at < TRIANGLE_WORDS * mesh.triangles; at += COPY_STEP) {
      const end = Math.min(at + COPY_STEP, TRIANGLE_WORDS * mesh.triangles);
      words.set(mesh.words.subarray(at, end), 4 * use.texel + at);
      yield;
    }
  }
  const table = new DataTexture(words, width, height, RGBAIntegerFormat, UnsignedIntType);
  table.needsUpdate = true;
  const starts = [0, ...ends.map((end) => 3 * end * 2 ** bits)];
  return { table, buffer, origin, bits, starts, oneSided };
}

/**
 * Changes the colour of the instance that a tile draws first.
 * @param {PackedTile} tile
 * @param {number} color
 */
export function paint({ table }, color) {
  const words = /** @type {Uint32Array} */ (table.image.data);
  if (words[4 * words[1] + 13] === color) return;
  words[4 * words[1] + 13] = color;
  table.needsUpdate = true;
}

/**
 * @param {PackedMesh[]} meshes
 * @param {Uses} uses
 */
function count(meshes, uses) {
  for (let at = 0; at < meshes.length; at++) {
    const use = uses.get(meshes[at]);
    if (use) use.copies++;
    else uses.set(meshes[at], { copies: 1, texel: 0 });
  }
}

/**
 * @param {Uses} uses
 * @param {number} bits
 */
function meshletsOf(uses, bits) {
  let sum = 0;
  uses.forEach(({ copies }, { triangles }) => (sum += copies * Math.ceil(triangles / (1 << bits))));
  return sum;
}

/**
 * With its meshlets.
 * @param {{ words: Uint32Array, floats: Float32Array, uses: Uses, bits: number, meshlet: number }} out
 * @param {Instances} group
 * @param {number} at
 * @param {number} texel
 * @param {number[]} origin
 */
function writeInstance(out, { meshes, matrices, names, colors }, at, texel, origin) {
  const { words, floats, bits } = out;
  const to = 4 * texel;
  for (let k = 0; k < 12; k++) {
    floats[to + k] = matrices[12 * at + k] - ((k & 3) === 3 ? origin[k >> 2] : 0);
  }
  words[to + 12] = names[at] + 1;
  words[to + 13] = colors.length ? colors[at] : WHITE;
  const { triangles } = meshes[at];
  const first = (out.uses.get(meshes[at])?.texel ?? 0) | (mirrors(floats, to) ? 1 << 31 : 0);
  for (let done = 0; done < triangles; done += 1 << bits, out.meshlet++) {
    const corner = first + (TRIANGLE_WORDS / 4) * done;
    words[2 * out.meshlet] = corner | (Math.min(triangles - done, 1 << bits) << 24);
    words[2 * out.meshlet + 1] = texel;
  }
}

/**
 * Counts the meshlets that show from a sector, and copies them to the meshlet `to`.
 * @param {Instances} group
 * @param {number} bits
 * @param {number} sector
 * @param {Uint32Array | null} words
 * @param {number} to
 */
function copySector({ meshes, sectors }, bits, sector, words, to) {
  let copied = 0;
  for (let at = 0, from = 0; at < meshes.length; at++) {
    const length = 2 * Math.ceil(meshes[at].triangles / (1 << bits));
    if ((sectors[at] >> sector) & 1) {
      for (let k = 0; words && k < length; k++) words[2 * to + copied + k] = words[from + k];
      copied += length;
    }
    from += length;
  }
  return copied / 2;
}

/**
 * @param {Float32Array} m
 * @param {number} at
 */
function mirrors(m, at) {
  const x = m[at] * (m[at + 5] * m[at + 10] - m[at + 6] * m[at + 9]);
  const y = m[at + 1] * (m[at + 4] * m[at + 10] - m[at + 6] * m[at + 8]);
  return x - y + m[at + 2] * (m[at + 4] * m[at + 9] - m[at + 5] * m[at + 8]) < 0;
}
