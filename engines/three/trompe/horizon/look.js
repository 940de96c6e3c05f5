// How a horizon is shaded: its settings, and the uniforms that carry them.

import { BufferGeometry, Color, Sphere } from 'three';
import { fogOf } from '../fog.js';
import { adviceOn } from './advice.js';
import { pageTexture } from './pages.js';
import { TileMesh } from './tile-mesh.js';

/**
 * @import { Scene, Texture } from 'three'
 * @import { Backend, Renderer } from '../backend.js'
 */

const WITHOUT_FOG = new Color(0x8c9bb3);

export class Look {
  lit = false;
  haze = 0;
  /** @type {Color | null} */
  color = null;
  /** @type {Color | null} */
  hazeColor = null;
  /** All draws share it. It has no vertices, and only says how many to pull. */
  geometry = new BufferGeometry();
  #advised = false;
  /** For a tile that lacks a page. WebGPURenderer would give two uses of one texture one slot. */
  #blanks = {
    names: pageTexture(new Uint8Array(4)),
    table: TileMesh.plain([]).packed.table,
    sharedColor: pageTexture(new Uint8Array(4).fill(255)),
    sharedEmission: pageTexture(new Uint8Array(4)),
    ownColor: pageTexture(new Uint8Array(4).fill(255)),
    ownEmission: pageTexture(new Uint8Array(4)),
  };

  /**
   * @param {Backend} backend
   * @param {'standard' | 'lambert'} shading
   */
  constructor(backend, shading) {
    this.backend = backend;
    // The horizon culls and orders its own tiles.
    this.geometry.boundingSphere = new Sphere(undefined, 0);
    this.materials = backend.horizonMaterials(shading, this.#blanks, this.geometry);
  }

  /**
   * Just before a frame's first draw.
   * @param {Renderer} renderer
   * @param {Scene} scene
   * @param {{ start: number, far: number, names: Texture }} frame
   */
  prepare(renderer, scene, { start, far, names }) {
    const {
      backend,
      materials: { uniforms },
    } = this;
    uniforms.start.value = start;
    uniforms.far.value = far;
    uniforms.names.value = names;
    uniforms.clipZ.value.fromArray(backend.clipZ(renderer));
    uniforms.fog.value.fromArray(fogOf(scene));
    uniforms.color.value.copy(this.color ?? scene.fog?.color ?? WITHOUT_FOG);
    uniforms.haze.value = this.haze;
    const sky = this.hazeColor ?? scene.background;
    if (sky && 'isColor' in sky) uniforms.hazeColor.value.copy(sky);
    else renderer.getClearColor(uniforms.hazeColor.value);

    if (this.#advised) return;
    this.#advised = true;
    const advice = adviceOn(this, scene, far);
    if (advice) console.warn(`trompe: ${advice}`);
  }

  /**
   * Just before a mesh is drawn.
   * @param {TileMesh} mesh
   */
  bind(mesh) {
    const { draw, packed, page, palette } = mesh;
    const { uniforms } = this.materials;
    const blanks = this.#blanks;
    this.geometry.setDrawRange(mesh.range.start, mesh.range.count);
    uniforms.draw.value.copy(draw);
    uniforms.tile.value.set(0, 0, 0, packed.bits);
    uniforms.table.value = packed.table;
    uniforms.emissionScale.value = palette.emissionScale;
    uniforms.sharedColor.value = palette.sharedPage?.color ?? blanks.sharedColor;
    uniforms.sharedEmission.value = palette.sharedPage?.emission ?? blanks.sharedEmission;
    uniforms.ownColor.value = page?.color ?? blanks.ownColor;
    uniforms.ownEmission.value = page?.emission ?? blanks.ownEmission;
  }

  dispose() {
    this.materials.dispose();
    this.geometry.dispose();
    for (const texture of Object.values(this.#blanks)) texture.dispose();
  }
}
