// How a horizon is shaded: its settings, its materials, and the uniforms that those share.

import { BufferGeometry, Color, Sphere } from 'three';
import { fogOf } from '../fog.js';
import { adviceOn } from './advice.js';
import { tableTexture } from './packing.js';
import { pageTexture } from './pages.js';
import { blankNames } from './names.js';

/**
 * @import { Material, Scene, Texture } from 'three'
 * @import { Backend, Renderer } from '../backend.js'
 * @import { Names } from './names.js'
 * @import { Run } from './run.js'
 * @import { Variant } from './states.js'
 * @import { Store } from './store.js'
 */

const WITHOUT_FOG = new Color(0x8c9bb3);

export class Look {
  lit = false;
  haze = 0;
  /** The file's. Set it before the first material is made. */
  roughness = 1;
  /** @type {Color | null} */
  color = null;
  /** @type {Color | null} */
  hazeColor = null;
  /** All draws share it. It has no vertices, and only says how many to pull. */
  geometry = new BufferGeometry();
  #advised = false;
  /** @type {Map<Variant, Material>} */
  #materials = new Map();
  /** For what a file lacks. WebGPURenderer would give two uses of one texture one slot. */
  #blanks = {
    names: blankNames(),
    table: tableTexture(new Uint32Array(4)),
    colors: pageTexture(new Uint8Array(4)),
    emissions: pageTexture(new Uint8Array(4)),
  };
  #shaders;

  /**
   * @param {Backend} backend
   * @param {'standard' | 'lambert'} shading
   */
  constructor(backend, shading) {
    this.backend = backend;
    // The horizon culls and orders its own tiles.
    this.geometry.boundingSphere = new Sphere(undefined, 0);
    this.#shaders = backend.horizonShaders(shading, this.#blanks, this.geometry);
  }

  /** @param {Variant} variant */
  materialFor(variant) {
    let material = this.#materials.get(variant);
    if (material) return material;
    this.#materials.set(variant, (material = this.#shaders.materialOf(variant)));
    if ('roughness' in material) material.roughness = this.roughness;
    return material;
  }

  /**
   * Just before a frame's first draw.
   * @param {Renderer} renderer
   * @param {Scene} scene
   * @param {{ start: number, far: number, runs: Run[] }} view
   * @param {{ store: Store, names: Names }} tiles
   */
  prepare(renderer, scene, { start, far, runs }, { store, names }) {
    const { uniforms } = this.#shaders;
    const blanks = this.#blanks;
    const pages = runs.some(isTextured) ? store.pages.texturesFor(renderer) : [];
    uniforms.table.value = store.table.texturesFor(renderer)[0] ?? blanks.table;
    uniforms.colors.value = pages[0] ?? blanks.colors;
    uniforms.emissions.value = pages[1] ?? blanks.emissions;
    uniforms.names.value = names.texture;
    uniforms.start.value = start;
    uniforms.far.value = far;
    uniforms.clipZ.value.fromArray(this.backend.clipZ(renderer));
    if (names.tinted > 0) uniforms.fog.value.fromArray(fogOf(scene));
    uniforms.color.value.copy(this.color ?? scene.fog?.color ?? WITHOUT_FOG);
    uniforms.haze.value = this.haze;
    if (this.haze > 0) {
      const sky = this.hazeColor ?? scene.background;
      if (sky && 'isColor' in sky) uniforms.hazeColor.value.copy(sky);
      else renderer.getClearColor(uniforms.hazeColor.value);
    }

    if (this.#advised) return;
    this.#advised = true;
    const advice = adviceOn(this, scene, far);
    if (advice) console.warn(`trompe: ${advice}`);
  }

  /**
   * Just before a run is drawn.
   * @param {Run} run
   */
  bind({ tiles, start, cut, paint, palette }) {
    const { uniforms } = this.#shaders;
    const shared = palette?.lease;
    uniforms.tiles.value = tiles;
    uniforms.paint.value = paint;
    uniforms.run.value.set(start, cut, palette?.emissionScale ?? 0, shared?.layer ?? 0);
    if (shared) uniforms.sharedPage.value.fromArray(shared.rectangle);
  }

  dispose() {
    const owned = [...this.#materials.values(), this.geometry, ...Object.values(this.#blanks)];
    for (const each of owned) each.dispose();
  }
}

/** @param {Run} run */
function isTextured({ variant, triangles }) {
  return triangles > 0 && (variant.shader === 'lit' || variant.blended);
}
