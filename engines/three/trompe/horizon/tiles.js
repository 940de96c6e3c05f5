// The trees of tiles: a node of one, and those of a file.

import { UNSENT, meshOf } from './meshes.js';
import { Page } from './pages.js';

/**
 * @import { Job } from '../slices.js'
 * @import { PackedMesh } from './meshes.js'
 * @import { Instances, PackedTile } from './packing.js'
 * @import { HorizonData } from './file.js'
 * @import { Lease } from './store.js'
 *
 * @typedef {{ lease: Lease, emissionScale: number }} Palette What a file's tiles share. It holds their page.
 * @typedef {{ packed: PackedTile, lease: Lease }} Built
 */

const BLENDED = 1;
const STEP = 256; // Instances between pauses.

export class Tile {
  /** Lowest and highest corner, round the tile and all below it. */
  box = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
  /** The distance from its box at which it is good enough. */
  from = 0;
  /** @type {Tile[]} */
  children = [];
  blended = false;
  /** @type {Page | null} */
  page = null;
  /** Whether its contents are fixed. Only then is it built just to stand in for its children. */
  isBaked = true;
  /** @type {Built | null} */
  built = null;
  /** The number of the first edit that `built` does not show. */
  firstUnseenEdit = Infinity;
  /** The builder's record: when it was asked for and is due, and its last pass and time of use. */
  request = { askedAt: -Infinity, due: Infinity, need: 0, usedIn: 0, usedAt: -Infinity };

  /**
   * @param {Palette} palette
   * @param {() => Job<Instances[]>} instances
   */
  constructor(palette, instances) {
    this.palette = palette;
    this.instances = instances;
  }
}

/**
 * @param {HorizonData} data
 * @param {Palette} palette
 * @param {Map<number, PackedMesh>} copied
 */
export function rootsOf(data, palette, copied) {
  const tiles = Array.from(data.tile_from, (from, index) => {
    const tile = new Tile(palette, () => instancesOf(data, index, copied));
    tile.box = [...data.tile_box.subarray(6 * index, 6 * index + 6)];
    tile.from = from;
    tile.blended = (data.tile_flags[index] & BLENDED) !== 0;
    const page = data.pages[data.tile_page[index]];
    tile.page = page ? new Page(page) : null;
    return tile;
  });
  let roots = tiles.length;
  for (const [index, tile] of tiles.entries()) {
    const [first, count] = data.tile_children.subarray(2 * index);
    tile.children = tiles.slice(first, first + count);
    roots -= count;
  }
  return tiles.slice(0, roots);
}

/**
 * The meshes that have several copies. Those are packed once, and the others with their tile.
 * @param {HorizonData} data
 * @returns {Job<Map<number, PackedMesh>>}
 */
export function* copiedMeshesOf(data) {
  const [copies, copied] = [new Uint32Array(data.mesh_ranges.length / 4), new Map()];
  for (let at = 0; at < data.instance_mesh.length; at++) {
    const mesh = data.instance_mesh[at];
    if (++copies[mesh] === 2) copied.set(mesh, yield* meshOf(data, mesh, UNSENT));
    if (at % STEP === 0) yield;
  }
  return copied;
}

/**
 * @param {HorizonData} data
 * @param {number} tile
 * @param {Map<number, PackedMesh>} copied
 * @returns {Job<Instances[]>}
 */
function* instancesOf(data, tile, copied) {
  const [first, count] = data.tile_instances.subarray(2 * tile);
  const meshes = [];
  for (let at = first; at < first + count; at++) {
    const mesh = data.instance_mesh[at];
    const packed = copied.get(mesh);
    meshes.push(packed ?? (yield* meshOf(data, mesh)));
    if (!packed || at % STEP === 0) yield;
  }
  const matrices = data.instance_matrix.subarray(12 * first);
  const names = data.instance_name.subarray(first);
  const colors = new Uint32Array(data.instance_color.buffer).subarray(first);
  return [{ meshes, matrices, names, colors, sectors: data.instance_sectors.subarray(first) }];
}
