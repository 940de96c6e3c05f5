// What a material with its own shader really draws: where it puts each vertex, its colour and its
// emission. The renderer draws the surface unwrapped, in the dark and under a white ambient light.

import {
  AdditiveBlending,
  AmbientLight,
  BackSide,
  Box3,
  BufferAttribute,
  DoubleSide,
  InstancedMesh,
  MathUtils,
  MeshBasicMaterial,
  Vector3,
} from 'three';
import { toSrgb } from '../srgb.js';
import { bleed } from './bleed.js';
import { CLAMPED, maskOf, writeMaterial } from './materials.js';
import { LARGEST_PICTURE, imageOf, peakOf } from './offscreen.js';
import { floatsOf, normalsOf, subsetOf } from './sections.js';
import { atlasMaterial, standIn } from './stand-in.js';
import { areaOf, unwrap } from './unwrap.js';

/**
 * @import { Material, Mesh } from 'three'
 * @import { Copy, Section } from '../placements.js'
 * @import { Glb, Primitive } from './glb.js'
 * @import { Offscreen, Picture } from './offscreen.js'
 * @import { Placement } from './survey.js'
 * @import { Atlas } from './unwrap.js'
 *
 * @typedef {{ placement: Placement, copy: Copy }} Sample One copy of a mesh.
 * @typedef {{ positions: Float32Array, moved: boolean, atlas: Atlas, albedo: Picture, glow: Picture }} Surface
 */

const SMALLEST_PICTURE = 32; // Texels along a side.
const FAINT = 1 / 512; // Linear. Less than this is rounding.
const ALIKE = { color: 2 / 255, shape: 0.05 }; // In sRGB, and in the mesh's size: trees sway.

export class Capture {
  /** @type {Map<Material, Material[]>} Those that draw its surface and its vertices. */
  #variants = new Map();
  #light = new AmbientLight(0xffffff, 0);
  #offscreen;
  #toCanvas;

  /**
   * @param {Offscreen} offscreen
   * @param {boolean} toCanvas
   */
  constructor(offscreen, toCanvas) {
    this.#offscreen = offscreen;
    this.#toCanvas = toCanvas;
  }

  /**
   * Whether the shader makes the same of all these copies, by a few of them.
   * @param {Sample[]} samples
   * @param {Section} section
   */
  async areAlike(samples, section) {
    const first = await this.#surfaceOf(samples[0], section, SMALLEST_PICTURE, false);
    const size = new Box3().setFromArray(first.positions).getSize(new Vector3()).length();
    for (const at of new Set([1, samples.length >> 1, samples.length - 1])) {
      const other = await this.#surfaceOf(samples[at], section, first.atlas, false);
      if (
        other.positions.some(
          (value, k) => Math.abs(value - first.positions[k]) > ALIKE.shape * size,
        )
      )
        return false;
      for (const key of /** @type {const} */ (['albedo', 'glow'])) {
        const [a, b] = [first[key].texels, other[key].texels];
        const sum = a.reduce(
          (total, value, k) => total + Math.abs(toSrgb(value) - toSrgb(b[k])),
          0,
        );
        if (sum > (ALIKE.color * a.length) / 4) return false;
      }
    }
    return true;
  }

  /**
   * @param {Glb} glb
   * @param {Sample} sample
   * @param {Section} section
   * @param {{ texels: number, ownColor: boolean }} options Without `ownColor` the copy is white.
   * @returns {Promise<Primitive>}
   */
  async primitiveOf(glb, sample, section, { texels, ownColor }) {
    const [{ geometry }, { material }] = [sample.placement, section];
    const side = MathUtils.clamp(
      16 * Math.ceil(Math.sqrt(texels) / 16),
      SMALLEST_PICTURE,
      LARGEST_PICTURE,
    );
    const { positions, moved, atlas, albedo, glow } = await this.#surfaceOf(
      sample,
      section,
      side,
      ownColor,
    );
    const covered = await this.#offscreen.drawFlat(
      floatsOf(new BufferAttribute(atlas.uv, 2), atlas.indices),
      [atlas.side, atlas.side],
      new MeshBasicMaterial({ side: DoubleSide }),
    );
    const hasHoles = bleed([albedo, glow], covered, material.transparent);
    const [peak, adds] = [peakOf(glow), material.blending === AdditiveBlending];
    const unlit = !adds && peak <= 1 && peakOf(albedo) < FAINT;
    const color = adds ? maskOf(glow) : unlit ? glow : albedo;
    const strength = unlit || peak < FAINT ? 0 : Math.max(peak, 1);
    const index = writeMaterial(glb, material, {
      color: [1, 1, 1, 1],
      emission: [strength, strength, strength],
      colorMap: { index: await glb.texture(imageOf(color), CLAMPED) },
      emissionMap: strength
        ? { index: await glb.texture(imageOf(glow, 1 / strength), CLAMPED) }
        : undefined,
      unlit,
      cutoff: adds || (hasHoles && !material.transparent) ? 0.5 : 0,
    });
    const normals = normalsOf(
      geometry,
      material,
      subsetOf(geometry, section),
      moved ? positions : null,
    );
    const spread = (/** @type {Float32Array} */ values) =>
      floatsOf(new BufferAttribute(values, 3), atlas.rows);
    /** @type {Primitive['attributes']} */
    const attributes = {
      POSITION: [spread(positions), 3],
      TEXCOORD_0: [atlas.uv.map((value, at) => (at % 2 ? 1 - value : value)), 2],
      ...(normals && { NORMAL: [spread(normals), 3] }),
    };
    return { attributes, indices: atlas.indices, material: index };
  }

  dispose() {
    for (const material of [...this.#variants.values()].flat()) material.dispose();
  }

  /**
   * @param {Sample} sample
   * @param {Section} section
   * @param {number | Atlas} layout Or the side of a new one.
   * @param {boolean} ownColor
   * @returns {Promise<Surface>}
   */
  async #surfaceOf(sample, section, layout, ownColor) {
    const offscreen = this.#offscreen;
    const { geometry, matrix } = sample.placement;
    const { material } = section;
    const { rows, indices } = subsetOf(geometry, section);
    const world = matrix.clone().multiply(sample.copy.matrix);
    const [surface, vertices] = this.#variantsOf(material);
    const rest = floatsOf(geometry.attributes.position, rows, 3);
    const box = new Box3().setFromArray(rest);

    // Each vertex is drawn as a triangle round the middle of one texel.
    const width = 16 * Math.ceil(Math.sqrt(rows.length) / 16);
    const dots = Float32Array.from({ length: 6 * rows.length }, (_, at) => {
      const row = Math.floor(at / 6);
      return (
        ((at % 2 ? Math.floor(row / width) : row % width) +
          (at % 6 === 2 || at % 6 === 5 ? 1.4 : 0)) /
        width
      );
    });
    const thrice = Uint32Array.from(
      { length: 3 * rows.length },
      (_, at) => rows[Math.floor(at / 3)],
    );
    const eye = box.getCenter(new Vector3()).applyMatrix4(world);
    const [{ texels }] = await this.#draw(
      standIn(sample, vertices, thrice, dots, false),
      width,
      eye,
      [0],
    );
    const [toOwn, point] = [world.clone().invert(), new Vector3()];
    const placed = new Float32Array(rest.length);
    offscreen.camera.position.copy(eye);
    offscreen.camera.updateMatrixWorld();
    for (let row = 0; row < rows.length; row++) {
      offscreen.shaders.toWorld(
        point.fromArray(texels, 4 * row),
        texels[4 * row + 3],
        offscreen.camera,
      );
      point.applyMatrix4(toOwn).toArray(placed, 3 * row);
    }
    if (!placed.every(Number.isFinite)) throw new Error('its shader draws nothing');
    const size = box.getSize(point).length();
    const slack = 1e-4 * size + (1e-6 * eye.length()) / world.getMaxScaleOnAxis();
    const moved = placed.some((value, at) => Math.abs(value - rest[at]) > slack);
    const positions = moved ? placed : rest;

    const upright = new BufferAttribute(positions.slice(), 3).applyMatrix4(
      world.clone().setPosition(0, 0, 0),
    );
    const atlas =
      typeof layout === 'number' ? unwrap(upright.array, indices, layout, LARGEST_PICTURE) : layout;
    const mesh = standIn(
      sample,
      surface,
      atlas.rows.map((row) => rows[row]),
      atlas.uv,
      ownColor,
    );
    // A shader may ask which side it is drawing.
    const isTurned = (material.side === BackSide) !== matrix.determinant() < 0;
    const corners = isTurned ? atlas.indices.toReversed() : atlas.indices;
    mesh.geometry.setIndex(new BufferAttribute(corners, 1));
    const [glow, albedo] = await this.#draw(mesh, atlas.side, eye, [0, Math.PI]);
    for (const picture of this.#toCanvas ? [glow, albedo] : []) {
      await offscreen.shaders.undoDisplay(offscreen, material, picture);
    }
    for (let at = 0; at < glow.texels.length; at++)
      if (at % 4 < 3) albedo.texels[at] -= glow.texels[at];
    return { positions, moved, atlas, albedo, glow };
  }

  /**
   * One picture for each strength of light. The mesh is then freed.
   * @param {Mesh} mesh
   * @param {number} side
   * @param {Vector3} eye
   * @param {number[]} lights
   */
  async #draw(mesh, side, eye, lights) {
    const pictures = [];
    for (const intensity of lights) {
      // Each has a light of its own, since WebGPURenderer reads a light only once in a frame.
      const light = Object.assign(this.#light.clone(), { intensity });
      this.#offscreen.camera.position.copy(eye);
      pictures.push(await this.#offscreen.draw([mesh, light], side, side));
    }
    mesh.geometry.dispose();
    if (mesh instanceof InstancedMesh) mesh.dispose();
    return pictures;
  }

  /** @param {Material} material */
  #variantsOf(material) {
    const variants =
      this.#variants.get(material) ??
      [false, true].map((showsVertices) => atlasMaterial(material, this.#offscreen, showsVertices));
    this.#variants.set(material, variants);
    return variants;
  }
}

/**
 * In the world's units, as its geometry has it.
 * @param {Sample} sample
 * @param {Section} section
 */
export function surfaceArea({ placement: { geometry, matrix }, copy }, section) {
  const { rows, indices } = subsetOf(geometry, section);
  const positions = new BufferAttribute(floatsOf(geometry.attributes.position, rows, 3), 3);
  positions.applyMatrix4(matrix.clone().multiply(copy.matrix).setPosition(0, 0, 0));
  let area = 0;
  for (let at = 0; at < indices.length / 3; at++)
    area += Math.hypot(...areaOf(positions.array, indices, at));
  return area || 0;
}
