// The trees of tiles: a node of one, and those of a file.

import { meshOf } from './meshes.js';
import { Page } from './pages.js';

/**
 * @import { Job } from '../slices.js'
 * @import { PackedMesh } from './meshes.js'
 * @import { Instances } from './packing.js'
 * @import { HorizonData } from './file.js'
 * @import { TileMesh } from './tile-mesh.js'
 *
 * @typedef {{ sharedPage: Page | null, emissionScale: number }} Palette What a file's tiles share.
 */

const BLENDED = 1;
const STEP = 1024; // Instances between pauses.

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
  /** @type {TileMesh | null} */
  mesh = null;
  /** The number of the first edit that `mesh` does not show. */
  firstUnseenEdit = Infinity;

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
 * @returns {Palette}
 */
export function paletteOf({ pages, shared_page: shared, emission_scale: emissionScale }) {
  return { sharedPage: shared < 0 ? null : new Page(pages[shared]), emissionScale };
}

/**
 * @param {HorizonData} data
 * @param {Palette} palette
 */
export function rootsOf(data, palette) {
  const pages = data.pages.map((page) => new Page(page));
  const copied = copiedMeshesOf(data);
  const tiles = Array.from(data.tile_from, (from, index) => {
    const tile = new Tile(palette, () => instancesOf(data, index, copied));
    tile.box = [...data.tile_box.subarray(6 * index, 6 * index + 6)];
    tile.from = from;
    tile.blended = (data.tile_flags[index] & BLENDED) !== 0;
    tile.page = pages[data.tile_page[index]] ?? null;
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
 * Room for each mesh that has several copies. Those are packed once, and the others with their tile.
 * @param {HorizonData} data
 * @returns {Map<number, PackedMesh | null>}
 */
function copiedMeshesOf({ instance_mesh: meshes, mesh_ranges: ranges }) {
  const [copies, copied] = [new Uint32Array(ranges.length / 4), new Map()];
  for (let at = 0; at < meshes.length; at++)
    if (++copies[meshes[at]] === 2) copied.set(meshes[at], null);
  return copied;
}

/**
 * @param {HorizonData} data
 * @param {number} tile
 * @param {Map<number, PackedMesh | null>} copied
 * @returns {Job<Instances[]>}
 */
function* instancesOf(data, tile, copied) {
  const [first, count] = data.tile_instances.subarray(2 * tile);
  const meshes = [];
  for (let at = first; at < first + count; at++) {
    const mesh = data.instance_mesh[at];
    const packed = copied.get(mesh);
    meshes.push(packed ?? (yield* meshOf(data, mesh)));
    if (packed === null) copied.set(mesh, meshes[at - first]);
    if (!packed || at % STEP === 0) yield;
  }
  const matrices = data.instance_matrix.subarray(12 * first);
  const names = data.instance_name.subarray(first);
  const colors = new Uint32Array(data.instance_color.buffer).subarray(first);
  return [{ meshes, matrices, names, colors, sectors: data.instance_sectors.subarray(first) }];
}
