// Copies of a game's mesh and material, which draw its surface into an atlas and leave its own alone.

import {
  BufferAttribute,
  BufferGeometry,
  Color,
  DoubleSide,
  InstancedBufferAttribute,
  InstancedMesh,
  MathUtils,
  Mesh,
} from 'three';
import { UNBLENDED } from './offscreen.js';
import { gathered } from './sections.js';

/**
 * @import { Material } from 'three'
 * @import { Sample } from './capture.js'
 * @import { Offscreen } from './offscreen.js'
 */

let lastId = 0;

/**
 * A mesh that the shader takes for one copy of the game's, with `uv` as each vertex's place.
 * @param {Sample} sample
 * @param {Material} material
 * @param {Uint32Array} rows
 * @param {Float32Array} uv
 * @param {boolean} ownColor
 */
export function standIn({ placement, copy }, material, rows, uv, ownColor) {
  const geometry = new BufferGeometry().setAttribute('trompeAtlas', new BufferAttribute(uv, 2));
  for (const [name, attribute] of /** @type {[string, any][]} */ (
    Object.entries(placement.geometry.attributes)
  )) {
    const { meshPerAttribute } = attribute.data ?? attribute;
    const own = gathered(
      attribute,
      meshPerAttribute ? [Math.floor(copy.index / meshPerAttribute)] : rows,
    );
    geometry.setAttribute(
      name,
      meshPerAttribute
        ? new InstancedBufferAttribute(own.array, own.itemSize, own.normalized)
        : own,
    );
  }
  const isInstance = 'isInstancedMesh' in placement.mesh || 'isBatchedMesh' in placement.mesh;
  const mesh = isInstance ? new InstancedMesh(geometry, material, 1) : new Mesh(geometry, material);
  if (mesh instanceof InstancedMesh) {
    mesh.setMatrixAt(0, copy.matrix);
    if (copy.color) mesh.setColorAt(0, ownColor ? copy.color : new Color());
  }
  const { userData } = placement.mesh;
  return Object.assign(mesh, {
    matrix: placement.matrix,
    matrixAutoUpdate: false,
    frustumCulled: false,
    userData,
  });
}

/**
 * @param {Material} material
 * @param {Offscreen} offscreen
 * @param {boolean} showsVertices Whether it draws where each vertex is, and not the surface.
 * @returns {Material}
 */
export function atlasMaterial(material, { shaders, renderer }, showsVertices) {
  // Not clone(), which drops onBeforeCompile and the textures of render targets.
  const id = --lastId;
  const own = { ...Object.getOwnPropertyDescriptors(material), id: { value: id } };
  const copy = Object.create(Object.getPrototypeOf(material), own);
  Object.assign(copy, UNBLENDED, {
    _listeners: undefined,
    side: DoubleSide,
    alphaToCoverage: false,
  });
  Object.assign(copy, {
    clippingPlanes: null,
    stencilWrite: false,
    dithering: false,
    wireframe: false,
  });
  Object.assign(copy, {
    uuid: MathUtils.generateUUID(),
    customProgramCacheKey: () => `trompe capture ${id}`,
  });
  // A horizon is matt and reflects nothing.
  for (const key of ['metalness', 'transmission', 'clearcoat', 'sheen']) copy[key] &&= 0;
  copy.envMap &&= null;
  shaders.drawInAtlas(copy, material, renderer, showsVertices);
  return copy;
}
