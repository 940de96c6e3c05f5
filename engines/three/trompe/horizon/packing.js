// The table: one integer texture, from which the vertex shader pulls its vertices by their number.
// It holds the meshes that tiles share, and a block for each tile. In order, a tile's block holds:
//
//   meshlets   half a texel each: a few triangles of one instance. The sectors' lists follow.
//                mirrored << 31 | triangle count << 24 | its first corner's texel, its instance's texel
//   instances  four texels each: three rows of a matrix; then its name plus one, and its colour
//   meshes     those that are not shared, as in meshes.js

import { DataTexture, RGBAIntegerFormat, UnsignedIntType } from 'three';
import { TRIANGLE_WORDS, UNSENT, UNSHARED, WHITE } from './meshes.js';

/**
 * @import { Job } from '../slices.js'
 * @import { Layout } from './atlas.js'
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
 * @property {number[]} origin What its positions are relative to.
 * @property {number} bits A meshlet has room for 2 ** this triangles.
 * @property {{ texel: number, triangles: number }[]} lists Of meshlets: all, and then each sector's.
 * @property {boolean} oneSided Whether any triangle is.
 *
 * @typedef {(texels: number) => Job<{ words: Uint32Array, texel: number }>} Allocate
 *   Gives room in the table, which need not be blank, and the texel at which it begins.
 */

export const [SECTORS, WIDTH_BITS] = [8, 12];
const WIDTH = 1 << WIDTH_BITS; // Every phone takes a texture of this width and height.
const TRIANGLE_TEXELS = TRIANGLE_WORDS / 4;
const MOST_BITS = 6;
const MOST_PADDING = 1.06; // Meshlets are as large as leaves this many triangles for each real one.
const STEP = 128; // Instances between pauses.
const COPY_STEP = 1 << 15; // Words.

/** @type {Layout} */
export const TABLE = {
  width: WIDTH,
  height: WIDTH,
  mostLayers: 1,
  images: 1,
  levels: 1,
  texture: (width, height) => tableTexture(null, width, height),
};

/** @param {Uint32Array | null} words */
export function tableTexture(words, width = 1, height = 1) {
  const texture = new DataTexture(words, width, height, RGBAIntegerFormat, UnsignedIntType);
  return Object.assign(texture, { needsUpdate: true });
}

/**
 * Moves meshes into the table for good, where any tile can refer to them.
 * @param {PackedMesh[]} meshes
 * @param {Allocate} allocate
 * @returns {Job}
 */
export function* share(meshes, allocate) {
  const triangles = meshes.reduce((sum, mesh) => sum + mesh.triangles, 0);
  const { words, texel } = yield* allocate(TRIANGLE_TEXELS * triangles);
  let at = 0;
  for (const mesh of meshes) {
    yield* copy(mesh, words, at);
    mesh.texel = texel + at / 4;
    mesh.words = words.subarray(at, (at += TRIANGLE_WORDS * mesh.triangles));
  }
}

/**
 * @param {Instances[]} groups Only a lone group may have sectors.
 * @param {number[]} origin
 * @param {Allocate} allocate
 * @param {(meshes: PackedMesh[]) => Job} [onUnsent] It must `share` them.
 * @returns {Job<PackedTile>}
 */
export function* pack(groups, origin, allocate, onUnsent) {
  const census = new Census();
  for (const { meshes } of groups) {
    for (let at = 0; at < meshes.length; at += STEP) {
      if (census.add(meshes, at, Math.min(at + STEP, meshes.length))) yield;
    }
  }
  const { meshlets, own, unsent, instances, oneSided } = census;
  if (unsent.size > 0 && onUnsent) yield* onUnsent([...unsent]);
  let bits = MOST_BITS;
  while (meshlets[bits] * 2 ** bits > MOST_PADDING * meshlets[0]) bits--;
  const hasSectors = groups[0]?.sectors.length > 0;
  const lengths = [meshlets[bits], ...Array(hasSectors ? SECTORS : 0).fill(0)];
  for (let at = 0; hasSectors && at < instances; at += STEP) {
    countSectors(groups[0], at, Math.min(at + STEP, instances), bits, lengths);
    yield;
  }
  let listTexels = 0;
  const starts = lengths.map((length) => (listTexels += (length + 1) >> 1) - ((length + 1) >> 1));
  const firstMesh = listTexels + 4 * instances;
  const { words, texel } = yield* allocate(firstMesh + census.ownTexels);

  const writer = new Writer(words, texel, { bits, own, origin, starts }, listTexels, firstMesh);
  for (const group of groups) {
    for (let at = 0; at < group.meshes.length; at++) if (writer.add(group, at)) yield;
  }
  for (const [mesh, at] of own) yield* copy(mesh, words, 4 * (firstMesh + at));
  const lists = lengths.map((length, list) => {
    return { texel: texel + starts[list], triangles: length * 2 ** bits };
  });
  return { origin, bits, lists, oneSided };
}

/** What a tile's instances need room for. */
class Census {
  instances = 0;
  /** How many there would be, for each number of bits. */
  meshlets = new Float64Array(MOST_BITS + 1);
  /** @type {Map<PackedMesh, number>} Where each mesh that is not shared lies, among the others. */
  own = new Map();
  ownTexels = 0;
  /** @type {Set<PackedMesh>} */
  unsent = new Set();
  oneSided = false;

  /**
   * Tells whether it is time for a pause.
   * @param {PackedMesh[]} meshes
   * @param {number} from
   * @param {number} to
   */
  add(meshes, from, to) {
    for (let at = from; at < to; at++) {
      const mesh = meshes[at];
      for (let bits = 0; bits <= MOST_BITS; bits++) this.meshlets[bits] += meshletsOf(mesh, bits);
      this.oneSided ||= mesh.oneSided;
      if (mesh.texel === UNSENT) this.unsent.add(mesh);
      if (mesh.texel !== UNSHARED || this.own.has(mesh)) continue;
      this.own.set(mesh, this.ownTexels);
      this.ownTexels += TRIANGLE_TEXELS * mesh.triangles;
    }
    return (this.instances += to - from) % STEP < to - from;
  }
}

/** Writes instances and their meshlets. Its texels are counted from the start of the block. */
class Writer {
  #work = 0;

  /**
   * @param {Uint32Array} words
   * @param {number} base The block's first texel in the table.
   * @param {{ bits: number, own: Map<PackedMesh, number>, origin: number[], starts: number[] }} tile
   * @param {number} firstInstance
   * @param {number} firstMesh
   */
  constructor(words, base, { bits, own, origin, starts }, firstInstance, firstMesh) {
    this.words = words;
    this.floats = new Float32Array(words.buffer, words.byteOffset, words.length);
    this.base = base;
    this.bits = bits;
    this.own = own;
    this.origin = Float64Array.from(origin);
    /** The next word of each list. */
    this.ends = Uint32Array.from(starts, (texel) => 4 * texel);
    this.instance = firstInstance;
    this.firstMesh = firstMesh;
  }

  /**
   * Tells whether it is time for a pause.
   * @param {Instances} group
   * @param {number} at
   */
  add({ meshes, matrices, names, colors, sectors }, at) {
    const { words, floats, bits, base, origin, ends } = this;
    const to = 4 * this.instance;
    for (let k = 0; k < 12; k++) {
      floats[to + k] = matrices[12 * at + k] - ((k & 3) === 3 ? origin[k >> 2] : 0);
    }
    words[to + 12] = names[at] + 1;
    words[to + 13] = colors.length ? colors[at] : WHITE;
    const { triangles, texel } = meshes[at];
    const first = texel >= 0 ? texel : base + this.firstMesh + Number(this.own.get(meshes[at]));
    const flag = mirrors(floats, to) ? 1 << 31 : 0;
    const lists = ends.length > 1 ? 1 | (sectors[at] << 1) : 1;
    for (let list = 0; lists >> list; list++) {
      let word = ends[list];
      for (let done = 0; (lists >> list) & 1 && done < triangles; done += 1 << bits) {
        const count = Math.min(triangles - done, 1 << bits);
        words[word++] = flag | (count << 24) | (first + TRIANGLE_TEXELS * done);
        words[word++] = base + this.instance;
      }
      this.#work += 8 + word - ends[list];
      ends[list] = word;
    }
    this.instance += 4;
    if (this.#work < 16 * STEP) return false;
    this.#work = 0;
    return true;
  }
}

/** @type {(mesh: PackedMesh, bits: number) => number} */
const meshletsOf = ({ triangles }, bits) => (triangles + (1 << bits) - 1) >> bits;

/**
 * @param {PackedMesh} mesh
 * @param {Uint32Array} words
 * @param {number} to
 * @returns {Job}
 */
function* copy(mesh, words, to) {
  const length = TRIANGLE_WORDS * mesh.triangles;
  for (let at = 0; at < length; at += COPY_STEP) {
    words.set(mesh.words.subarray(at, Math.min(at + COPY_STEP, length)), to + at);
    yield;
  }
}

/**
 * Adds some instances' meshlets to the lengths of their sectors' lists.
 * @param {Instances} group
 * @param {number} from
 * @param {number} to
 * @param {number} bits
 * @param {number[]} lengths
 */
function countSectors({ meshes, sectors }, from, to, bits, lengths) {
  for (let at = from; at < to; at++) {
    const length = meshletsOf(meshes[at], bits);
    for (let sector = 0; sector < SECTORS; sector++)
      lengths[1 + sector] += ((sectors[at] >> sector) & 1) * length;
  }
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
