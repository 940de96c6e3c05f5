// The models of a kit file, ready to place.

import { Box3, Matrix4, Vector3 } from 'three';
import { UNSENT, meshOf } from '../horizon/meshes.js';
import { isUnfogged } from '../horizon/names.js';
import { modelName } from './model-name.js';

/**
 * @import { Object3D } from 'three'
 * @import { PackedMesh } from '../horizon/meshes.js'
 * @import { HorizonData } from '../horizon/file.js'
 * @import { Job } from '../slices.js'
 *
 * @typedef {object} Shape
 * @property {PackedMesh[]} lods Finest first.
 * @property {number[]} distances From which each will do.
 * @property {Box3} box
 * @property {boolean} unfogged
 *
 * @typedef {{ pieces: { shape: Shape, matrix: Matrix4 }[], box: Box3 }} Model In the game's axes.
 */

const AGREEMENT = 0.25; // Of a model's size: by how much its LODs' bounds may be off a mesh's own.

export class Kit {
  /** @type {Map<string, Model>} */
  models = new Map();

  /**
   * @param {HorizonData} data
   * @returns {Job<Kit>}
   */
  static *of(data) {
    const kit = new Kit();
    /** @type {Shape[]} */
    const shapes = [];
    for (const { meshes, distances } of data.kit?.shapes ?? []) {
      const [lods, box] = [/** @type {PackedMesh[]} */ ([]), new Box3()];
      for (const mesh of meshes) {
        lods.push(yield* meshOf(data, mesh, UNSENT));
        const [first, count] = data.mesh_ranges.subarray(4 * mesh);
        box.union(new Box3().setFromArray(data.vertices.subarray(3 * first, 3 * (first + count))));
      }
      shapes.push({ lods, distances, box, unfogged: false });
      yield;
    }
    const toOwnAxes = new Matrix4().makeRotationX(data.up === 'y' ? -Math.PI / 2 : 0);
    for (const [name, listed] of Object.entries(data.kit?.models ?? {})) {
      const pieces = listed.map(({ shape, matrix }) => {
        const placed = new Matrix4().fromArray([...matrix, 0, 0, 0, 1]).transpose();
        return { shape: shapes[shape], matrix: placed.premultiply(toOwnAxes) };
      });
      const box = new Box3();
      for (const { shape, matrix } of pieces) box.union(shape.box.clone().applyMatrix4(matrix));
      for (const { shape } of isUnfogged(name) ? pieces : []) shape.unfogged = true;
      kit.models.set(name, { pieces, box });
    }
    return kit;
  }

  /**
   * The model that an object stands for, if any.
   * @param {Object3D & { geometry?: any, material?: any, isMesh?: boolean, isBatchedMesh?: boolean }} object
   */
  modelOf({ name, userData, geometry, material, isMesh, isBatchedMesh }) {
    const { models } = this;
    if (models.size === 0 || isBatchedMesh) return undefined;
    const exported = isMesh && models.get(modelName(geometry, material));
    // GLTFLoader changes a node's name, to make it unique, and keeps the file's in userData.
    const named = models.get(userData.name) ?? models.get(name) ?? models.get(geometry?.name);
    if (exported || !named || !isMesh) return exported || named;
    // Another mesh may well be called Cube too.
    const own = geometry.boundingBox ?? boundsOf(geometry);
    const slack = AGREEMENT * own.getSize(new Vector3()).length();
    const off = Math.max(own.min.distanceTo(named.box.min), own.max.distanceTo(named.box.max));
    return off <= slack ? named : undefined;
  }
}

/** @type {WeakMap<object, Box3>} */
const bounds = new WeakMap();

/** @param {any} geometry */
function boundsOf(geometry) {
  const box =
    bounds.get(geometry) ?? new Box3().setFromBufferAttribute(geometry.attributes.position);
  bounds.set(geometry, box);
  return box;
}
