// A mesh that is not in the kit, as a shape with one LOD and a colour for each triangle's corners.

import {
  Box3,
  DoubleSide,
  BackSide,
  MirroredRepeatWrapping,
  RepeatWrapping,
  SRGBColorSpace,
  Vector3,
} from 'three';
import { CORNER_WORDS, UNSHARED, normalWord } from '../horizon/meshes.js';
import { bounded } from '../horizon/validation.js';
import { ignoresFog, uvMatrixOf } from '../placements.js';
import { LINEAR, wordOf } from '../srgb.js';

/**
 * @import { BufferGeometry, Matrix3, Texture } from 'three'
 * @import { Job } from '../slices.js'
 * @import { Shape } from './kit.js'
 * @typedef {ReturnType<typeof copyOf>} Section
 * @typedef {{ texels: ArrayLike<number>, width: number, height: number }} Picture Top row first.
 */

const STEP = 32; // Triangles between pauses.
const LARGEST_PICTURE = 128; // Texels along a side. A triangle takes only its mean colour.
// Where in a triangle its texture is sampled: the shares of its second and third corners.
const SAMPLES = [
  [1, 1],
  [4, 1],
  [1, 4],
  [2, 2],
].map((shares) => shares.map((share) => share / 6));
/** @type {WeakMap<Texture, { version: number, picture: Picture | null }>} */
const pictures = new WeakMap();

/**
 * All that `shapeOf` needs, copied, so that the game may change or free its own.
 * @param {BufferGeometry} geometry
 * @param {{ start: number, count: number, material: any }} section
 * @param {Map<object, any>} copied The attributes that other sections of this part have copied.
 */
export function copyOf({ attributes, index }, { start, count, material }, copied) {
  /** @param {any} attribute */
  const own = (attribute) => {
    if (attribute && !copied.has(attribute)) copied.set(attribute, attribute.clone({}));
    return copied.get(attribute);
  };
  const {
    color,
    emissive,
    emissiveIntensity = 1,
    map,
    emissiveMap,
    opacity,
    transparent,
  } = material;
  /** @param {Texture | undefined} texture */
  const mapped = (texture) => {
    const uv = texture && attributes[`uv${texture.channel || ''}`];
    return uv ? { uv: own(uv), texture, matrix: uvMatrixOf(texture) } : null;
  };
  return {
    start,
    count,
    index: own(index),
    position: own(attributes.position),
    normal: material.flatShading ? null : own(attributes.normal),
    colors: material.vertexColors ? own(attributes.color) : null,
    color: color?.toArray() ?? [1, 1, 1],
    emission: emissive?.clone().multiplyScalar(emissiveIntensity).toArray() ?? [0, 0, 0],
    map: mapped(map),
    emissiveMap: mapped(emissiveMap),
    opacity: transparent ? opacity : 1,
    unlit: Boolean(material.isMeshBasicMaterial || material.isMeshBasicNodeMaterial),
    unfogged: ignoresFog(material),
    side: material.side,
    cutoff: material.alphaTest || (transparent && opacity === 1 ? 0.5 : 0),
  };
}

/**
 * @param {Section} section
 * @param {number} emissionScale
 * @returns {Job<Shape>}
 */
export function* shapeOf(section, emissionScale) {
  const { start, count, index, position, normal, colors, map, emissiveMap, unlit, side } = section;
  const words = new Uint32Array(CORNER_WORDS * count);
  const floats = new Float32Array(words.buffer);
  const [box, point] = [new Box3(), new Vector3()];
  const [texel, glow] = [
    [1, 1, 1, 1],
    [1, 1, 1, 1],
  ];
  const [corners, paint, light] = [
    [0, 0, 0],
    [0, 0, 0],
    [0, 0, 0],
  ];
  const [outward, oneSided] = [side === BackSide ? -1 : 1, side !== DoubleSide];
  let to = 0;
  for (let at = start; at < start + count; at += 3) {
    if ((at - start) % (3 * STEP) === 0) yield;
    for (let k = 0; k < 3; k++) {
      const place = at + (outward < 0 ? 2 - k : k);
      corners[k] = index ? index.getX(place) : place;
      if (!(corners[k] < position.count)) throw new Error('an index is past the last vertex');
    }
    if (map) sample(map, corners, texel);
    if (emissiveMap) sample(emissiveMap, corners, glow);
    if (texel[3] < section.cutoff) continue;
    const alpha = section.opacity * (section.opacity < 1 ? texel[3] : 1);
    for (const vertex of corners) {
      box.expandByPoint(point.fromBufferAttribute(position, vertex));
      point.toArray(floats, to);
      for (let k = 0; k < 3; k++) {
        const own = section.color[k] * texel[k] * (colors?.getComponent(vertex, k) ?? 1);
        paint[k] = unlit ? 0 : own;
        light[k] = (unlit ? own : section.emission[k] * glow[k]) / emissionScale;
      }
      words[to + 3] = Number(oneSided);
      words[to + 5] = wordOf(paint[0], paint[1], paint[2], alpha);
      words[to + 6] = wordOf(light[0], light[1], light[2], 0);
      if (normal) {
        const { x, y, z } = point.fromBufferAttribute(normal, vertex).multiplyScalar(outward);
        words[to + 7] = normalWord(x, y, z);
      }
      to += CORNER_WORDS;
    }
  }
  if (to && !bounded([...box.min, ...box.max])) throw new Error('a position is not a number');
  const lods = [{ words, triangles: to / CORNER_WORDS / 3, oneSided, texel: UNSHARED }];
  return { lods, distances: [0], box, unfogged: section.unfogged };
}

/**
 * Writes a triangle's mean texel into `mean`, in linear light. An unreadable texture leaves it be.
 * @param {{ uv: any, texture: Texture, matrix: Matrix3 }} map
 * @param {number[]} corners
 * @param {number[]} mean
 */
function sample({ uv, texture, matrix }, [a, b, c], mean) {
  const picture = pictureOf(texture);
  if (!picture) return;
  const { texels, width, height } = picture;
  const [m, srgb] = [matrix.elements, texture.colorSpace === SRGBColorSpace];
  mean.fill(0);
  for (const [second, third] of SAMPLES) {
    const first = 1 - second - third;
    const u = first * uv.getX(a) + second * uv.getX(b) + third * uv.getX(c);
    const v = first * uv.getY(a) + second * uv.getY(b) + third * uv.getY(c);
    const x = wrapped(m[0] * u + m[3] * v + m[6], texture.wrapS, width);
    const y = wrapped(m[1] * u + m[4] * v + m[7], texture.wrapT, height);
    const at = 4 * (x + width * (texture.flipY ? height - 1 - y : y));
    const alpha = texels[at + 3] / 255;
    for (let k = 0; k < 3; k++)
      mean[k] += alpha * (srgb ? LINEAR[texels[at + k]] : texels[at + k] / 255);
    mean[3] += alpha;
  }
  for (let k = 0; k < 3; k++) mean[k] /= mean[3] || 1;
  mean[3] /= SAMPLES.length;
}

/** @type {(place: number, wrap: number, size: number) => number} */
const wrapped = (place, wrap, size) => {
  const whole = Math.floor(place);
  if (wrap === MirroredRepeatWrapping && whole % 2) place = 1 - (place - whole);
  else if (wrap === RepeatWrapping || wrap === MirroredRepeatWrapping) place -= whole;
  return Math.min(Math.max(Math.floor(place * size), 0), size - 1) || 0;
};

/** @param {Texture} texture */
function pictureOf(texture) {
  let entry = pictures.get(texture);
  if (entry?.version !== texture.version) {
    pictures.set(texture, (entry = { version: texture.version, picture: read(texture) }));
  }
  return entry.picture;
}

/**
 * @param {any} texture
 * @returns {Picture | null}
 */
function read({ image, isCompressedTexture, isRenderTargetTexture, name }) {
  const { data, width, height } = image ?? {};
  if (data?.BYTES_PER_ELEMENT === 1 && data.length === 4 * width * height) {
    return { texels: data, width, height };
  }
  if (data || !width || isCompressedTexture || isRenderTargetTexture) {
    console.warn(`trompe: a part cannot read the texture '${name}'; put its mesh in a kit`);
    return null;
  }
  const [across, down] = [width, height].map((side) => Math.min(side, LARGEST_PICTURE));
  const context = new OffscreenCanvas(across, down).getContext('2d', { willReadFrequently: true });
  context?.drawImage(image, 0, 0, across, down);
  return (
    context && {
      texels: context.getImageData(0, 0, across, down).data,
      width: across,
      height: down,
    }
  );
}
