// What a scene's objects draw: each geometry with its material, and where its copies stand.

import { Color, Matrix3, Matrix4 } from 'three';

/**
 * @import { BufferGeometry, Material, Mesh, Object3D, Texture } from 'three'
 * @typedef {{ matrix: Matrix4, color: Color | null, index: number }} Copy In the mesh's own frame.
 * @typedef {{ start: number, count: number, material: Material }} Section A run of corners.
 * @typedef {object} Drawn
 * @property {BufferGeometry} geometry
 * @property {Section[]} sections
 * @property {Copy[]} copies
 */

/** @type {Copy} */
export const ITSELF = { matrix: new Matrix4(), color: null, index: 0 };

/**
 * The children that are drawn from close by. An LOD shows its levels by turns.
 * @param {any} object
 * @returns {Object3D[]}
 */
export function shownChildren({ children, isLOD, levels }) {
  if (!isLOD) return children.filter((/** @type {Object3D} */ child) => child.visible);
  return children.filter((/** @type {Object3D} */ child) => {
    const level = levels.findIndex((/** @type {any} */ { object }) => object === child);
    return level === 0 || (level < 0 && child.visible);
  });
}

/**
 * A ShaderMaterial has `fog: false` unless told otherwise, and often has fog of its own.
 * @param {any} material
 */
export function ignoresFog({ fog, isShaderMaterial }) {
  return fog === false && !isShaderMaterial;
}

/** @param {Texture} texture */
export function uvMatrixOf({ matrix, matrixAutoUpdate, offset, repeat, rotation, center }) {
  if (!matrixAutoUpdate) return matrix.clone();
  return new Matrix3().setUvTransform(
    offset.x,
    offset.y,
    repeat.x,
    repeat.y,
    rotation,
    center.x,
    center.y,
  );
}

/**
 * @param {Mesh} anyMesh A Mesh, InstancedMesh or BatchedMesh.
 * @returns {Drawn[]}
 */
export function drawnBy(anyMesh) {
  const mesh = /** @type {any} */ (anyMesh);
  const { geometry, material } = mesh;
  if (mesh.isBatchedMesh) return batchesOf(mesh);
  const { start, count } = geometry.drawRange;
  const end = Math.min(start + count, (geometry.index ?? geometry.attributes.position).count);
  const groups = Array.isArray(material) ? geometry.groups : [{ start: 0, count: Infinity }];
  const sections = groups.flatMap((/** @type {any} */ group) => {
    const from = Math.max(group.start, start);
    const own = material[group.materialIndex] ?? material;
    const length = Math.min(group.start + group.count, end) - from;
    return own.visible && length >= 3
      ? { start: from, count: length - (length % 3), material: own }
      : [];
  });
  if (!mesh.isInstancedMesh) return [{ geometry, sections, copies: [ITSELF] }];
  const copies = Array.from({ length: mesh.count }, (_, at) =>
    copyOf(mesh, at, mesh.instanceColor),
  );
  return [{ geometry, sections, copies: copies.filter(hasSize) }];
}

/**
 * @param {any} mesh
 * @returns {Drawn[]}
 */
function batchesOf(mesh) {
  const { geometry, material } = mesh;
  /** @type {Map<number, Drawn>} */
  const batches = new Map();
  // There is no public list of its instances. Before r166 each geometry was its one instance.
  const instances =
    mesh._instanceInfo ??
    mesh._drawInfo ??
    mesh._active.map((/** @type {boolean} */ active) => ({ active }));
  for (const [at, { active, geometryIndex: id = at }] of instances.entries()) {
    if (!active || !mesh.getVisibleAt(at) || !material.visible) continue;
    const { start, count } = mesh._geometryInfo?.[id] ?? mesh._drawRanges[id];
    /** @type {Drawn} */
    const batch = batches.get(id) ?? {
      geometry,
      sections: [{ start, count, material }],
      copies: [],
    };
    batches.set(id, batch);
    batch.copies.push(...[copyOf(mesh, at, mesh._colorsTexture)].filter(hasSize));
  }
  return [...batches.values()];
}

/**
 * @param {any} mesh
 * @param {number} at
 * @param {unknown} hasColors
 * @returns {Copy}
 */
function copyOf(mesh, at, hasColors) {
  const copy = { matrix: new Matrix4(), color: hasColors ? new Color() : null, index: at };
  mesh.getMatrixAt(at, copy.matrix);
  if (copy.color) mesh.getColorAt(at, copy.color);
  return copy;
}

/**
 * Games hide a copy by scaling it to nothing.
 * @param {Copy} copy
 */
function hasSize({ matrix }) {
  return matrix.getMaxScaleOnAxis() !== 0;
}
