// The name under which `exportLevel` puts a mesh in a kit, and by which a part finds it there.

import { NO_FOG } from '../horizon/names.js';
import { ignoresFog } from '../placements.js';

/** @import { BufferGeometry, Material } from 'three' */

const SAMPLES = 16; // Vertices that go into the name.
/** @type {WeakMap<BufferGeometry, string>} */
const shapes = new WeakMap();

/**
 * It is the same in every run of a game, for the same shape in the same paint, named or not.
 * @param {BufferGeometry} geometry
 * @param {Material | Material[]} material
 */
export function modelName(geometry, material) {
  let shape = shapes.get(geometry);
  if (!shape) shapes.set(geometry, (shape = shapeOf(geometry)));
  const materials = [material].flat();
  const name = `model-${shape}-${hash(materials.map(paintOf).join())}`;
  return materials.every(ignoresFog) ? `${name}-${NO_FOG}` : name;
}

/** @param {BufferGeometry} geometry */
function shapeOf({ attributes, index }) {
  const numbers = [attributes.position.count, index?.count ?? 0];
  for (const attribute of [attributes.position, attributes.uv, attributes.color]) {
    for (let sample = 0; attribute && sample < SAMPLES; sample++) {
      const at = Math.floor((sample * attribute.count) / SAMPLES);
      for (let axis = 0; axis < attribute.itemSize; axis++) {
        // Rounded, since browsers differ in the last bits of a sine.
        numbers.push(Math.round(1000 * attribute.getComponent(at, axis)));
      }
    }
  }
  return hash(numbers.join());
}

/** @param {any} material */
function paintOf({ name, color, map, emissive, emissiveMap }) {
  const glow = emissiveMap ? fileOf(emissiveMap) : emissive?.getHex();
  return [name, color?.getHex(), map && fileOf(map), glow].join();
}

/** @param {any} texture */
function fileOf({ name, image }) {
  const address = /^(blob|data):/.test(image?.src) ? '' : (image?.src ?? '');
  return name || address.split(/[?#]/)[0].split('/').pop() || `${image?.width}x${image?.height}`;
}

/**
 * FNV-1a.
 * @param {string} text
 */
function hash(text) {
  let value = 0x811c9dc5;
  for (let at = 0; at < text.length; at++)
    value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  return (value >>> 0).toString(36);
}
