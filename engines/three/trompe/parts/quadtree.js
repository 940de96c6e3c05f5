// The tiles that hold parts: a sparse quadtree over the ground, in which each cell holds all the
// pieces below it, at the LODs that will do from where the cell is drawn.

import { Tile } from '../horizon/tiles.js';

/**
 * @import { Instances } from '../horizon/packing.js'
 * @import { Builder } from '../horizon/builder.js'
 * @import { Palette } from '../horizon/tiles.js'
 * @import { Job } from '../slices.js'
 * @import { Shape } from './kit.js'
 * @import { Piece } from './reading.js'
 *
 * @typedef {object} Placing
 * @property {number} x
 * @property {number} y
 * @property {boolean} blended
 * @property {Shape[]} shapes
 * @property {Float32Array} scales
 * @property {number[]} box
 * @property {number} triangles At their finest.
 *
 * @typedef {Placing & Instances & { names: Int32Array }} Batch
 *   The pieces of one part whose middles lie in one leaf. They are kept in a few arrays, since the
 *   collector's pauses grow with the number of objects.
 */

const LEAF_WIDTH = 0.5; // In far planes.
const ROOT_LEVEL = 8; // A root is 2 ** this leaves wide.
const OFFSET = 85; // In leaves: a third of a root, so that the world's origin is on no large border.
const FROM = 2; // A cell is drawn from this many of its widths away.
const LIGHT = 8192; // Triangles. A cell with no more is drawn whole from any distance.
const STEP = 256; // Pieces between pauses.
const NO_SECTORS = new Uint8Array();

class Cell extends Tile {
  isBaked = false;
  /** @type {Set<Batch>} Only a leaf has any. */
  batches = new Set();
  /** @type {Cell[]} */
  cells = [];
  triangles = 0;

  /**
   * @param {Palette} palette
   * @param {{ x: number, y: number, level: number, blended: boolean }} place
   * @param {number} far
   */
  constructor(palette, { x, y, level, blended }, far) {
    super(palette, () => instancesOf(this.#allBatches(), Math.max(this.from, far)));
    this.x = x;
    this.y = y;
    this.level = level;
    this.blended = blended;
    this.width = LEAF_WIDTH * far * 2 ** level;
  }

  /**
   * After a change in it or below it.
   * @param {number} edit
   */
  refresh(edit) {
    this.box = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];
    this.triangles = 0;
    for (const { box, triangles } of this.level ? this.cells : this.batches) {
      include(this.box, box);
      this.triangles += triangles;
    }
    // Once it is split it stays so for a while, or a stream of edits would flip it to and fro.
    const isLeaf = this.level === 0 || this.triangles <= (this.children.length ? LIGHT / 2 : LIGHT);
    this.children = isLeaf ? [] : this.cells;
    this.from = isLeaf ? 0 : FROM * this.width;
    this.firstUnseenEdit = Math.min(this.firstUnseenEdit, edit);
  }

  /** @returns {Batch[]} */
  #allBatches() {
    return this.level ? this.cells.flatMap((cell) => cell.#allBatches()) : [...this.batches];
  }
}

export class Quadtree {
  /** @type {Cell[]} */
  roots = [];
  #palette;
  #far;
  #builder;

  /**
   * @param {Palette} palette
   * @param {number} far
   * @param {Builder} builder
   */
  constructor(palette, far, builder) {
    this.#palette = palette;
    this.#far = far;
    this.#builder = builder;
  }

  /**
   * @param {Piece[]} pieces
   * @returns {Job<Map<Batch, Piece[]>>} Their names are left to fill in.
   */
  *batchesOf(pieces) {
    /** @type {Map<string, Piece[]>} */
    const leaves = new Map();
    for (const [at, piece] of pieces.entries()) {
      const key = `${this.#leafOf(piece, 0)} ${this.#leafOf(piece, 1)} ${piece.blended}`;
      if (!leaves.get(key)?.push(piece)) leaves.set(key, [piece]);
      if (at % STEP === STEP - 1) yield;
    }
    const batches = new Map();
    for (const own of leaves.values()) batches.set(yield* this.#batchOf(own), own);
    return batches;
  }

  /**
   * @param {Piece} piece
   * @param {number} axis
   */
  #leafOf({ box }, axis) {
    return Math.floor((box[axis] + box[axis + 3]) / 2 / (LEAF_WIDTH * this.#far)) + OFFSET;
  }

  /**
   * @param {Piece[]} pieces
   * @returns {Job<Batch>}
   */
  *#batchOf(pieces) {
    const [first, count] = [pieces[0], pieces.length];
    const batch = {
      x: this.#leafOf(first, 0),
      y: this.#leafOf(first, 1),
      blended: first.blended,
      shapes: pieces.map(({ shape }) => shape),
      meshes: pieces.map(({ shape }) => shape.lods[0]),
      scales: new Float32Array(count),
      matrices: new Float64Array(12 * count),
      names: new Int32Array(count),
      colors: new Uint32Array(count),
      sectors: NO_SECTORS,
      box: [...first.box],
      triangles: 0,
    };
    for (let at = 0; at < count; at++) {
      const { shape, matrix, scale, color, box } = pieces[at];
      batch.matrices.set(matrix, 12 * at);
      batch.scales[at] = scale;
      batch.colors[at] = color;
      batch.triangles += lodOf(shape, this.#far / scale).triangles;
      include(batch.box, box);
      if (at % STEP === STEP - 1) yield;
    }
    return batch;
  }

  /**
   * @param {Batch} batch
   * @param {number} edit
   */
  add(batch, edit) {
    const path = this.#pathTo(batch);
    path[0].cell.batches.add(batch);
    for (const { cell } of path) cell.refresh(edit);
  }

  /**
   * @param {Batch} batch
   * @param {number} edit
   */
  remove(batch, edit) {
    const path = this.#pathTo(batch);
    path[0].cell.batches.delete(batch);
    for (const { cell, siblings } of path) {
      cell.refresh(edit);
      if (cell.batches.size + cell.cells.length > 0) continue;
      siblings.splice(siblings.indexOf(cell), 1);
      this.#builder.drop(cell);
    }
  }

  /**
   * From a batch's leaf up to its root. Missing cells are made.
   * @param {Batch} batch
   */
  #pathTo({ x: leafX, y: leafY, blended }) {
    const path = [];
    let siblings = this.roots;
    for (let level = ROOT_LEVEL; level >= 0; level--) {
      const [x, y] = [Math.floor(leafX / 2 ** level), Math.floor(leafY / 2 ** level)];
      let cell = siblings.find((each) => each.x === x && each.y === y && each.blended === blended);
      if (!cell)
        siblings.push((cell = new Cell(this.#palette, { x, y, level, blended }, this.#far)));
      path.unshift({ cell, siblings });
      siblings = cell.cells;
    }
    return path;
  }
}

/**
 * Only one cell is built at a time, so it may set the batches' `meshes` for itself.
 * @param {Batch[]} batches
 * @param {number} distance
 * @returns {Job<Instances[]>}
 */
function* instancesOf(batches, distance) {
  for (const { shapes, scales, meshes } of batches) {
    for (let at = 0; at < shapes.length; at++)
      meshes[at] = lodOf(shapes[at], distance / scales[at]);
    yield;
  }
  return batches;
}

/**
 * @param {Shape} shape
 * @param {number} distance
 */
function lodOf({ lods, distances }, distance) {
  let lod = 0;
  while (distances[lod + 1] <= distance) lod++;
  return lods[lod];
}

/**
 * @param {number[]} box
 * @param {number[]} other
 */
function include(box, other) {
  for (let axis = 0; axis < 3; axis++) {
    box[axis] = Math.min(box[axis], other[axis]);
    box[axis + 3] = Math.max(box[axis + 3], other[axis + 3]);
  }
}
