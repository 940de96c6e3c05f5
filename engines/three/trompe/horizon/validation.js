// Checks on a loaded horizon, so that damage shows at load and not in the middle of a game.

import { crc32 } from '../zlib.js';

/**
 * @import { Job } from '../slices.js'
 * @import { ARRAYS, Arrays, HorizonData, KitData } from './file.js'
 */

const LARGEST = 1e18; // Of a length, so that its square fits single precision.
const LARGEST_PAGE = 4096; // Texels along a side.
const FULLEST_TILE = 1 << 25; // Triangles or vertices. A few instances could ask for any amount.
const STEP = 1 << 16; // Numbers checked between pauses.

/**
 * Throws the cause, if a number or an index is out of range.
 * @param {HorizonData} data
 * @param {typeof ARRAYS} layout
 * @returns {Job}
 */
export function* validate(data, layout) {
  const { distance, error, emission_scale: scale, origin, names, pages } = data;
  need(
    distance > 0 && error > 0 && scale >= 0 && bounded([distance, error, scale]),
    'a bad number',
  );
  const { roughness = 1 } = data;
  need(roughness >= 0 && roughness <= 1, 'a bad roughness');
  need(origin.length === 3 && bounded(origin), 'a bad origin');
  need(
    names.every((path) => path.every((name) => typeof name === 'string')),
    'a bad name',
  );

  const counts = { vertex: data.vertices.length / 3, instance: data.instance_mesh.length };
  /** @type {Record<string, number>} */
  const rowsOf = { ...counts, tile: data.tile_from.length };
  for (const [key, [Type, width]] of Object.entries(layout)) {
    const array = data[/** @type {keyof Arrays} */ (key)];
    const rows = array.length / width;
    const absent = rows === 0 && /^vertex_|^instance_(color|sectors)/.test(key);
    const fits = Number.isInteger(rows) && rows === (rowsOf[key.split('_')[0]] ?? rows);
    need(absent || fits, 'arrays differ in length');
    for (let at = 0; Type === Float32Array && at < array.length; at += STEP) {
      yield need(bounded(array.subarray(at, at + STEP)), 'a position is not a number');
    }
  }
  yield* checkMeshes(data);
  checkTiles(data);
  for (const { width, height, color, emission, checksum } of pages) {
    const fits = (/** @type {number} */ side) => side > 0 && isIndex(side, LARGEST_PAGE + 1);
    need(fits(width) && fits(height), 'a page has a bad size');
    let sum = (width << 16) | height;
    for (const image of [color, emission]) {
      for (let at = 0; at < image.length; at += STEP) {
        sum = crc32(image.subarray(at, at + STEP), sum);
        yield;
      }
    }
    need(sum === checksum, 'a page does not match its checksum');
  }
  const used = [...data.tile_page, data.shared_page];
  need(
    used.every((page) => page === -1 || isIndex(page, pages.length)),
    'a bad page index',
  );
  if (data.kit) checkKit(data.kit, data.mesh_ranges.length / 4);
}

/**
 * @param {HorizonData} data
 * @returns {Job}
 */
function* checkMeshes({ mesh_ranges: ranges, vertices, triangles, vertex_name: offsets, ...data }) {
  const lastOffsets = [];
  let [vertexSum, triangleSum] = [0, 0];
  for (let at = 0; at < ranges.length; at += 4) {
    const [first, count, start, length] = ranges.subarray(at, at + 4);
    const lastVertex = Math.max(first + count, (vertexSum += count));
    const lastTriangle = Math.max(start + length, (triangleSum += length));
    const fits = 3 * lastVertex <= vertices.length && 3 * lastTriangle <= triangles.length;
    need(fits, 'a mesh lies outside the mesh data');
    need(!length || most(triangles, 3 * start, 3 * length) < count, 'a bad vertex index');
    lastOffsets.push(offsets.length ? most(offsets, first, count) : 0);
    yield;
  }
  for (let at = 0; at < data.instance_mesh.length; at++) {
    const lastName = data.instance_name[at] + lastOffsets[data.instance_mesh[at]];
    need(lastName < data.names.length, 'a bad mesh or name index');
    if (at % STEP === 0) yield;
  }
}

/** @param {HorizonData} data */
function checkTiles(data) {
  const { tile_box: boxes, tile_from: from, mesh_ranges: ranges, instance_mesh: meshes } = data;
  const isChild = new Uint8Array(from.length);
  for (let tile = 0; tile < from.length; tile++) {
    const ordered = [0, 1, 2].every((axis) => boxes[6 * tile + axis] <= boxes[6 * tile + axis + 3]);
    need(ordered && from[tile] >= 0, 'a tile has a bad box or distance');
    const [first, count] = data.tile_instances.subarray(2 * tile);
    need(first + count <= meshes.length, 'a bad instance index');
    let size = 0;
    for (let at = first; at < first + count; at++) {
      size += Math.max(ranges[4 * meshes[at] + 1], ranges[4 * meshes[at] + 3]);
    }
    need(size <= FULLEST_TILE, 'a tile is too large');
    const [eldest, children] = data.tile_children.subarray(2 * tile);
    for (let child = eldest; child < eldest + children; child++) {
      need(child > tile && isChild[child]++ === 0, 'the tiles are not a tree');
    }
  }
  need(
    isChild.every((flag, tile) => flag || !isChild[tile - 1]),
    'the tiles are not a tree',
  );
}

/**
 * @param {KitData} kit
 * @param {number} meshCount
 */
function checkKit({ shapes, models }, meshCount) {
  for (const { meshes, distances } of shapes) {
    const paired = meshes.length > 0 && meshes.length === distances.length && bounded(distances);
    need(paired && meshes.every((mesh) => isIndex(mesh, meshCount)), 'a bad kit shape');
  }
  for (const { shape, matrix } of Object.values(models).flat()) {
    need(isIndex(shape, shapes.length) && matrix.length === 12 && bounded(matrix), 'a bad model');
  }
}

/**
 * The largest of a run, or infinity if one is negative.
 * @type {(values: ArrayLike<number>, first: number, count: number) => number}
 */
const most = (values, first, count) => {
  let largest = 0;
  for (let at = first; at < first + count; at++) {
    if (values[at] > largest) largest = values[at];
    else if (values[at] < 0) return Infinity;
  }
  return largest;
};

/** @param {ArrayLike<number>} numbers */
export function bounded(numbers) {
  for (let at = 0; at < numbers.length; at++) if (!(Math.abs(numbers[at]) < LARGEST)) return false;
  return true;
}

/** @type {(index: number, length: number) => boolean} */
const isIndex = (index, length) => Number.isInteger(index) && index >= 0 && index < length;

/**
 * @param {boolean} holds
 * @param {string} otherwise
 */
function need(holds, otherwise) {
  if (!holds) throw new Error(otherwise);
}
