// three.js's own materials, as glTF's.

import {
  AdditiveBlending,
  BufferAttribute,
  DoubleSide,
  MathUtils,
  Matrix3,
  MeshBasicMaterial,
  MirroredRepeatWrapping,
  NoBlending,
  RepeatWrapping,
} from 'three';
import { uvMatrixOf } from '../placements.js';
import { LARGEST_PICTURE, SQUARE, imageOf } from './offscreen.js';
import { Reflections, isTintedByReflection, reflectIn } from './reflections.js';
import { floatsOf, isPosed, normalsOf, positionsOf, subsetOf } from './sections.js';

/**
 * @import { Mesh, Texture } from 'three'
 * @import { Section } from '../placements.js'
 * @import { Glb, Primitive } from './glb.js'
 * @import { Offscreen, Picture } from './offscreen.js'
 *
 * @typedef {{ specularMap: Texture, tint: number[] }} Gloss Where a reflection tints a surface.
 *
 * @typedef {object} Paint
 * @property {number[]} color RGBA.
 * @property {number[]} emission
 * @property {{ index: number, texCoord?: number }} [colorMap]
 * @property {{ index: number, texCoord?: number }} [emissionMap]
 * @property {boolean} [unlit]
 * @property {number} [cutoff]
 */

export const CLAMPED = { wrapS: 33071, wrapT: 33071 };
const WRAPS = new Map([
  [/** @type {number} */ (RepeatWrapping), 10497],
  [MirroredRepeatWrapping, 33648],
]);
const FAINT = 0.01; // Linear. Where a glow is darker it adds nothing, and is cut away.

/**
 * @param {Glb} glb
 * @param {any} material Gives its name, its sides and its blending.
 * @param {Paint} paint
 */
export function writeMaterial(
  glb,
  material,
  { color, emission, colorMap, emissionMap, unlit, cutoff },
) {
  const { name, side, transparent, blending, transmission } = material;
  const strength = Math.max(1, ...emission);
  const blends = transparent && blending !== NoBlending && blending !== AdditiveBlending;
  const extensions = {
    ...(unlit && { KHR_materials_unlit: {} }),
    ...(strength > 1 && { KHR_materials_emissive_strength: { emissiveStrength: strength } }),
    ...(transmission > 0 && { KHR_materials_transmission: { transmissionFactor: transmission } }),
  };
  return glb.share('materials', {
    name,
    doubleSided: side === DoubleSide,
    ...(cutoff
      ? { alphaMode: 'MASK', alphaCutoff: cutoff }
      : { alphaMode: blends ? 'BLEND' : 'OPAQUE' }),
    pbrMetallicRoughness: {
      baseColorFactor: color.map((value) => MathUtils.clamp(value, 0, 1)),
      baseColorTexture: colorMap,
      metallicFactor: 0,
    },
    emissiveFactor: emission.map((value) => value / strength),
    emissiveTexture: emissionMap,
    ...(Object.keys(extensions).length > 0 && { extensions }),
  });
}

/**
 * A horizon cannot add light. A glow becomes solid where it is bright, and a hole elsewhere.
 * @param {Picture} glow
 * @param {Picture} [diffuse] What it adds under a white light.
 * @returns {Picture}
 */
export function maskOf({ texels, ...size }, diffuse) {
  const isBright = (/** @type {number} */ at) => {
    return texels[at] * Math.max(texels[at - 3], texels[at - 2], texels[at - 1]) > FAINT;
  };
  const lit = (/** @type {number} */ at) =>
    diffuse ? diffuse.texels[at] * diffuse.texels[at | 3] : 0;
  return {
    ...size,
    texels: texels.map((_, at) => (at % 4 === 3 ? Number(isBright(at)) : lit(at))),
  };
}

export class PlainMaterials {
  /** @type {Map<string, number>} */
  #textures = new Map();
  /** @type {Map<object, number>} */
  #indices = new Map();
  #glb;
  #offscreen;
  #reflections;

  /**
   * @param {Glb} glb
   * @param {Offscreen} offscreen
   */
  constructor(glb, offscreen) {
    this.#glb = glb;
    this.#offscreen = offscreen;
    this.#reflections = new Reflections(offscreen);
  }

  /**
   * Its index in the file. Materials that look alike have one.
   * @param {any} material
   */
  async indexOf(material) {
    const index =
      this.#indices.get(material) ??
      writeMaterial(this.#glb, material, await this.#paintOf(material));
    this.#indices.set(material, index);
    return index;
  }

  /**
   * @param {Mesh} mesh
   * @param {Section} section
   * @returns {Promise<Primitive>}
   */
  async primitiveOf(mesh, section) {
    const [{ geometry }, { material }] = [mesh, section];
    const subset = subsetOf(geometry, section);
    const { rows, indices } = subset;
    const positions = positionsOf(mesh, rows);
    const normals = normalsOf(geometry, material, subset, isPosed(mesh) ? positions : null);
    /** @type {Primitive['attributes']} */
    const attributes = { POSITION: [positions, 3], ...(normals && { NORMAL: [normals, 3] }) };
    const { color } = geometry.attributes;
    if (material.vertexColors && color)
      attributes.COLOR_0 = [floatsOf(color, rows), color.itemSize];
    for (const [set, texture] of mapsOf(material).filter(Boolean).entries()) {
      const own = geometry.attributes[`uv${texture.channel || ''}`];
      const uv = new BufferAttribute(
        own ? floatsOf(own, rows, 2) : new Float32Array(2 * rows.length),
        2,
      );
      uv.applyMatrix3(
        uvMatrixOf(texture).premultiply(new Matrix3().set(1, 0, 0, 0, -1, 1, 0, 0, 1)),
      );
      attributes[`TEXCOORD_${set}`] = [/** @type {Float32Array} */ (uv.array), 2];
    }
    return { attributes, indices, material: await this.indexOf(material) };
  }

  /**
   * @param {any} material
   * @returns {Promise<Paint>}
   */
  async #paintOf(material) {
    const {
      map,
      alphaMap,
      emissive,
      emissiveIntensity = 1,
      opacity,
      alphaTest,
      alphaHash,
    } = material;
    const [first, second] = mapsOf(material);
    const color = material.color?.toArray() ?? [1, 1, 1];
    const emission = emissive?.clone().multiplyScalar(emissiveIntensity).toArray() ?? [0, 0, 0];
    const { specularMap, emissiveMap } = material;
    const tint = await this.#reflections.tintOf(material);
    const gloss = tint && specularMap && { specularMap, tint };
    const glows = this.#offscreen.shaders.REFLECTION_TINTS_EMISSION;
    for (const [at, share] of tint && !gloss ? tint.entries() : []) {
      color[at] *= share;
      if (glows) emission[at] *= share;
    }
    const emissionMap = second && {
      index: await this.#textureOf(second, isUnlit(material) ? map : emissiveMap, {
        gloss: glows ? gloss : null,
      }),
      texCoord: first ? 1 : 0,
    };
    if (material.blending !== AdditiveBlending) {
      const colorMap = first && { index: await this.#textureOf(first, map, { alphaMap, gloss }) };
      const cutoff = alphaTest || (alphaHash ? 0.5 : 0);
      return {
        color: [...color, opacity],
        emission,
        colorMap,
        emissionMap,
        unlit: isUnlit(material),
        cutoff,
      };
    }
    const own = isUnlit(material) ? map : second;
    const colorMap = first && {
      index: await this.#textureOf(first, first === own ? own : null, {
        alphaMap,
        mask: { map: isUnlit(material) ? null : map },
      }),
    };
    const [diffuse, glow] = (isUnlit(material) ? [[0, 0, 0], color] : [color, emission]).map(
      (rgb) => rgb.map((/** @type {number} */ value) => value * opacity),
    );
    return {
      color: [...diffuse, 1],
      emission: glow,
      colorMap,
      emissionMap,
      cutoff: first ? 0.5 : 0,
    };
  }

  /**
   * The renderer reads it, so it may be compressed, or be a render target's.
   * @param {Texture} frame The map whose UVs, size and wrapping the picture has.
   * @param {Texture | null} map
   * @param {{ alphaMap?: Texture | null, mask?: { map: Texture | null }, gloss?: Gloss | null }} options
   *   With `mask`, the picture is cut out where `map` is dark, and has the colours of the mask's own map.
   */
  async #textureOf(frame, map, { alphaMap, mask, gloss }) {
    const maps = [frame, map, alphaMap, gloss?.specularMap, mask?.map].map((each) => each?.uuid);
    const key = [...maps, Boolean(mask), gloss?.tint].join();
    let index = this.#textures.get(key);
    if (index !== undefined) return index;
    const { width, height, videoWidth, videoHeight } = /** @type {any} */ (frame.image) ?? {};
    const [across, up] = [videoWidth || width, videoHeight || height].map((side) =>
      Math.min(side, LARGEST_PICTURE),
    );
    if (!(across > 0 && up > 0)) throw new Error(`the texture '${frame.name}' is not loaded yet`);
    const uv = new BufferAttribute(Float32Array.from(SQUARE), 2).applyMatrix3(
      uvMatrixOf(frame).invert(),
    );
    // The baker filters every texture, so a small one is enlarged, or pixel art would be blurred.
    const [wide, high] = [across, up].map((side) =>
      side <= 32 ? 16 * side : 16 * Math.ceil(side / 16),
    );
    /** @type {(map?: Texture | null, alphaMap?: Texture | null) => Promise<Picture>} */
    const drawn = (map = null, alphaMap = null) => {
      return this.#offscreen.drawFlat(
        SQUARE,
        [wide, high],
        new MeshBasicMaterial({ map, alphaMap }),
        uv,
      );
    };
    let picture = await drawn(map, alphaMap);
    if (gloss) reflectIn(picture, await drawn(gloss.specularMap), gloss.tint);
    if (mask) picture = maskOf(picture, await drawn(mask.map, alphaMap));
    const [wrapS, wrapT] = [frame.wrapS, frame.wrapT].map(
      (wrap) => WRAPS.get(wrap) ?? CLAMPED.wrapS,
    );
    index = await this.#glb.texture(imageOf(picture), { wrapS, wrapT });
    this.#textures.set(key, index);
    return index;
  }
}

/** @param {any} material */
function isUnlit(material) {
  return Boolean(material.isMeshBasicMaterial || material.isMeshBasicNodeMaterial);
}

/**
 * The maps whose UVs its colour and its emission have in the file. Either may be undefined.
 * @param {any} material
 * @returns {Texture[]}
 */
function mapsOf(material) {
  const { map, alphaMap, emissiveMap, blending } = material;
  const glow = blending === AdditiveBlending && isUnlit(material) ? map : emissiveMap;
  const gloss = (isTintedByReflection(material) && material.specularMap) || undefined;
  const first = (blending === AdditiveBlending ? glow : map) ?? alphaMap ?? gloss;
  return [first, glow ?? (material.emissive?.getHex() ? gloss : undefined)];
}
