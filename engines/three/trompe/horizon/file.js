// Reads a horizon file, as trompe's docs/format.md describes it.

import { FileLoader } from 'three';
import { inSlices } from '../slices.js';
import { inflate } from '../zlib.js';
import { validate } from './validation.js';

/**
 * @import { Bytes } from '../zlib.js'
 * @typedef {{ width: number, height: number, color: Bytes, emission: Bytes, checksum: number }} PageData
 * @typedef {{ meshes: number[], distances: number[] }} KitShape
 * @typedef {{ shapes: KitShape[], models: Record<string, { shape: number, matrix: number[] }[]> }} KitData
 * @typedef {{ [Name in keyof typeof ARRAYS]: (typeof ARRAYS)[Name][0]['prototype'] }} Arrays
 *
 * @typedef {object} Facts
 * @property {number} distance
 * @property {number} error
 * @property {'y' | 'z'} up
 * @property {number[]} origin
 * @property {boolean} lit
 * @property {number} emission_scale
 * @property {number} [roughness]
 * @property {string[][]} names
 * @property {PageData[]} pages
 * @property {number} shared_page
 * @property {KitData | null} kit
 *
 * @typedef {Facts & Arrays} HorizonData
 * @typedef {{ distance: number, lit: boolean, data: HorizonData | Promise<HorizonData> }} HorizonFile
 */

const GLB = 0x46546c67; // 'glTF'
const OLD_BIN = 0x504d5254; // 'TRMP'
const VERSION = 3;
const OLD = 'has an old format; run `trompe upgrade FILE` on it';

/** Each array's type, and the length of its rows. */
export const ARRAYS = /** @type {const} */ ({
  vertices: [Float32Array, 3],
  triangles: [Uint32Array, 3],
  mesh_ranges: [Uint32Array, 4],
  vertex_name: [Float32Array, 1],
  vertex_uv: [Float32Array, 2],
  vertex_color: [Uint8Array, 4],
  vertex_emission: [Uint8Array, 4],
  vertex_normal: [Float32Array, 3],
  vertex_one_sided: [Uint8Array, 1],
  instance_mesh: [Uint32Array, 1],
  instance_matrix: [Float32Array, 12],
  instance_name: [Uint32Array, 1],
  instance_color: [Uint8Array, 4],
  instance_sectors: [Uint8Array, 1],
  tile_box: [Float32Array, 6],
  tile_from: [Float32Array, 1],
  tile_children: [Uint32Array, 2],
  tile_instances: [Uint32Array, 2],
  tile_page: [Int32Array, 1],
  tile_flags: [Uint8Array, 1],
});

/**
 * As `openHorizon`, from a URL and with its data ready.
 * @param {string | URL} url
 */
export async function fetchHorizon(url) {
  const loading = new FileLoader().setResponseType('arraybuffer').loadAsync(String(url));
  const content = await loading.catch((cause) => {
    throw new Error(`trompe: cannot load ${url} (${cause.message})`, { cause });
  });
  const file = openHorizon(/** @type {ArrayBuffer} */ (content), String(url));
  return { ...file, data: await file.data };
}

/**
 * Reads the header at once, and the rest in the background.
 * @param {ArrayBuffer | ArrayBufferView} content
 * @param {string} name For messages.
 * @returns {HorizonFile}
 */
export function openHorizon(content, name = 'the data') {
  const bytes = ArrayBuffer.isView(content)
    ? new Uint8Array(content.buffer, content.byteOffset, content.byteLength)
    : new Uint8Array(content);
  const header = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  /** @type {(cause: string) => Error} */
  const refusal = (cause) => new Error(`trompe: ${name} ${cause}`);
  /** @type {(cause: any) => never} */
  const damaged = (cause) => {
    throw refusal(`is damaged (${cause.message}); bake it again`);
  };
  const magic = bytes.length >= 20 && header.getUint32(0, true);
  if (magic === OLD_BIN) throw refusal(OLD);
  if (magic !== GLB) throw refusal('is not a horizon file; a wrong URL often gives a web page');
  if (header.getUint32(8, true) > bytes.length) throw refusal('is cut short');
  const jsonEnd = 20 + header.getUint32(12, true);
  let document;
  try {
    document = JSON.parse(new TextDecoder().decode(bytes.subarray(20, jsonEnd)));
  } catch (cause) {
    damaged(cause);
  }
  const facts = document?.extras?.trompe;
  if (!facts) throw refusal('is a model and not a horizon; make one from it with `trompe bake`');
  if (facts.version < VERSION) throw refusal(OLD);
  if (facts.version > VERSION) throw refusal(`has format ${facts.version}; upgrade this add-on`);
  /** @param {number | null} view */
  const block = (view) => {
    if (view === null) return new Uint8Array();
    const { byteOffset = 0, byteLength } = document.bufferViews[view];
    return bytes.slice(jsonEnd + 8 + byteOffset, jsonEnd + 8 + byteOffset + byteLength);
  };
  return { distance: facts.distance, lit: facts.lit, data: read(facts, block).catch(damaged) };
}

/**
 * A file with nothing in it, for a horizon that has only parts.
 * @param {number} distance
 * @returns {HorizonFile}
 */
export function emptyHorizon(distance) {
  const arrays = Object.entries(ARRAYS).map(([key, [Type]]) => [key, new Type()]);
  const facts = { distance, error: 2, up: 'y', origin: [0, 0, 0], lit: true, emission_scale: 4 };
  const rest = { names: [], pages: [], shared_page: -1, kit: null };
  return { distance, lit: true, data: { ...facts, ...rest, ...Object.fromEntries(arrays) } };
}

/**
 * @param {any} facts
 * @param {(view: number | null) => Bytes} block
 * @returns {Promise<HorizonData>}
 */
async function read(facts, block) {
  // All is copied before the first pause, so the caller may use its buffer again.
  const keys = [...Object.keys(ARRAYS), 'names'];
  const blocks = Object.fromEntries(keys.map((key) => [key, block(facts.arrays[key])]));
  const pages = facts.pages.map((/** @type {any} */ page) => {
    return { ...page, color: block(page.color), emission: block(page.emission) };
  });
  const buffers = await Promise.all(
    keys.map((key) =>
      facts.sizes[key] === 0 ? new ArrayBuffer(0) : inflate(blocks[key], facts.sizes[key]),
    ),
  );
  const data = { ...facts, pages, names: JSON.parse(new TextDecoder().decode(buffers.pop())) };
  for (const [at, [key, [Type]]] of Object.entries(ARRAYS).entries())
    data[key] = new Type(buffers[at]);
  await inSlices(validate(data, ARRAYS));
  return data;
}
