import { BufferGeometry, Material, Mesh, Vector4 } from 'three';
import { finished } from '../slices.js';
import { plainMesh } from './meshes.js';
import { pack } from './packing.js';

/**
 * @import { DataTexture } from 'three'
 * @import { PackedTile } from './packing.js'
 * @import { Page } from './pages.js'
 * @import { Palette } from './tiles.js'
 */

/** A draw range that a renderer prepares for, with its shader and textures, and then does not draw. */
export const NO_DRAW = -1;
const [NO_GEOMETRY, NO_MATERIAL] = [new BufferGeometry(), new Material()];
const MODEL = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];

/** One draw call of the horizon. It gets its geometry and material when it is shown. */
export class TileMesh extends Mesh {
  name = 'trompe horizon';
  frustumCulled = false;
  matrixAutoUpdate = false;
  /**
   * x to y is its share of the dither pattern. z multiplies the depth at which the horizon starts.
   * It shows nothing nearer than w far planes.
   */
  draw = new Vector4(0, 1, 1, 0);
  /** @type {TileMesh | null} Draws the same triangles again, inside the far plane. */
  twin = null;

  /**
   * @param {PackedTile} packed
   * @param {Palette} palette
   * @param {Page | null} page
   */
  constructor(packed, palette, page = null) {
    super(NO_GEOMETRY, NO_MATERIAL);
    this.packed = packed;
    this.palette = palette;
    this.page = page;
    /** @type {DataTexture[]} Its own. */
    this.textures = [packed.table, ...(page?.textures ?? [])];
    this.matrix.setPosition(packed.origin[0], packed.origin[1], packed.origin[2]);
    /** The vertices to draw. */
    this.range = { start: 0, count: packed.starts[1] };
  }

  /**
   * One with no name, which any of the horizon's materials can draw.
   * @param {number[][]} corners
   */
  static plain(corners) {
    const one = {
      meshes: [plainMesh(corners)],
      matrices: MODEL,
      names: [-1],
      colors: [],
      sectors: [],
    };
    return new this(finished(pack([one], [0, 0, 0])), { sharedPage: null, emissionScale: 0 });
  }

  raycast() {}

  /** The horizon places it when it shows it. */
  updateMatrixWorld() {}

  /** Frees it, and tells the materials that were made for it. */
  free() {
    this.twin?.free();
    this.packed.table.dispose();
    // Not 'dispose', on which WebGPURenderer would release the draw's bindings a second time.
    /** @type {any} */ (this).dispatchEvent({ type: 'freed' });
  }
}
