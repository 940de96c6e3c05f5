// From what a game hands to setPart, to pieces that tiles can hold.

import { AdditiveBlending, Box3, Color, Matrix4 } from 'three';
import { WHITE } from '../horizon/meshes.js';
import { bounded } from '../horizon/validation.js';
import { ITSELF, drawnBy, shownChildren } from '../placements.js';
import { wordOf } from '../srgb.js';
import { copyOf, shapeOf } from './own-mesh.js';

/**
 * @import { Object3D } from 'three'
 * @import { Part } from '../index.js'
 * @import { Copy } from '../placements.js'
 * @import { Job } from '../slices.js'
 * @import { Kit, Model, Shape } from './kit.js'
 * @import { Section } from './own-mesh.js'
 *
 * @typedef {object} Item Something in a part, as it stood when the part was set.
 * @property {Model | Section | string} what A string is the name of a model.
 * @property {Matrix4} matrix To the horizon's frame.
 * @property {Copy[]} copies
 * @property {string[]} path
 *
 * @typedef {object} Piece
 * @property {Shape} shape
 * @property {number[]} matrix Three rows of four, to the tiles' frame.
 * @property {number} scale The most that it stretches.
 * @property {number} color sRGB and alpha, in a word.
 * @property {number[]} box
 * @property {boolean} blended
 * @property {string[]} path
 */

/** Of meshes that are not in the kit, with their copies. They are never simplified. */
export const MOST_TRIANGLES = 50_000;
export const MOST_PIECES = 100_000;
const STEP = 32; // Pieces between pauses.
const IDENTITY = new Matrix4();
const _matrix = new Matrix4();
const _box = new Box3();

/**
 * Takes all that is needed of a part, so that the game may change it or free it. Throws the cause.
 * @param {Part} part
 * @param {Matrix4 | undefined} transform
 * @param {Object3D} horizon
 * @param {Kit} kit
 * @returns {Item[]}
 */
export function itemsOf(part, transform, horizon, kit) {
  if (transform !== undefined && !transform?.isMatrix4)
    throw new Error('a transform must be a Matrix4');
  const placement = transform?.clone() ?? IDENTITY;
  const toHorizon = new Matrix4();
  /** @type {Item[]} */
  const items = [];
  const copied = new Map();
  let triangles = 0;
  /** @type {(object: any, above: string[]) => void} */
  const visit = (object, above) => {
    if (object.isHorizon || object.isSkinnedMesh) return;
    const name = object.userData.name ?? object.name;
    const path = name ? [...above, String(name)] : above;
    const matrix = new Matrix4().multiplyMatrices(toHorizon, object.matrixWorld);
    const isMesh = object.isMesh && object.geometry.attributes.position;
    const model = isMesh || !object.isMesh ? kit.modelOf(object) : undefined;
    let children = shownChildren(object);
    if (model && !isMesh) {
      items.push({ what: model, matrix, copies: [ITSELF], path });
      // It stands for all in it, or else is a glTF node, and stands for its own primitives.
      children = children.filter((child) => 'name' in object.userData && 'name' in child.userData);
    }
    for (const { geometry, sections, copies } of isMesh ? drawnBy(object) : []) {
      if (model && sections.length) items.push({ what: model, matrix, copies, path });
      for (const section of model ? [] : sections) {
        const { blending, colorWrite } = section.material;
        if (blending === AdditiveBlending || !colorWrite) continue;
        if ((triangles += (copies.length * section.count) / 3) > MOST_TRIANGLES) {
          throw new Error(
            `it has over ${MOST_TRIANGLES} triangles that are in no kit; give a coarser copy`,
          );
        }
        items.push({ what: copyOf(geometry, section, copied), matrix, copies, path });
      }
    }
    for (const child of children) visit(child, path);
  };
  const listed = Array.isArray(part) ? part : [typeof part === 'string' ? [part, IDENTITY] : part];
  for (const entry of /** @type {any[]} */ (listed)) {
    if (entry?.isObject3D) {
      entry.updateWorldMatrix(true, true);
      toHorizon.copy(placement);
      if (rootOf(entry) === rootOf(horizon)) {
        horizon.updateWorldMatrix(true, false);
        toHorizon.multiply(_matrix.copy(horizon.matrixWorld).invert());
      }
      visit(entry, []);
      continue;
    }
    const [what, matrix, color = null] = Array.isArray(entry) ? entry : [];
    if (typeof what !== 'string' || !matrix?.isMatrix4) {
      throw new Error(
        "a part is an Object3D, a model's name, or a list of objects or [name, Matrix4]",
      );
    }
    const copy = {
      matrix: matrix.clone(),
      color: color === null ? null : new Color(color),
      index: 0,
    };
    items.push({ what, matrix: placement, copies: [copy], path: [what] });
  }
  return items;
}

/**
 * Throws the cause.
 * @param {Item[]} items
 * @param {Kit} kit
 * @param {Matrix4} toTiles From the horizon's frame.
 * @param {number} emissionScale
 * @returns {Job<Piece[]>}
 */
export function* piecesOf(items, kit, toTiles, emissionScale) {
  const pieces = [];
  for (const { what, matrix, copies, path } of items) {
    const source = typeof what === 'string' ? kit.models.get(what) : what;
    if (!source) throw new Error(`the kit has no model named '${what}'`);
    const isModel = 'pieces' in source;
    const own = isModel
      ? source.pieces
      : [{ shape: yield* shapeOf(source, emissionScale), matrix: IDENTITY }];
    const blended = !isModel && source.opacity < 1;
    for (const copy of copies) {
      for (const { shape, matrix: inModel } of own) {
        _matrix.multiplyMatrices(toTiles, matrix).multiply(copy.matrix).multiply(inModel);
        const e = _matrix.elements;
        if (!bounded(e)) throw new Error('a transform is not a number');
        if (shape.box.isEmpty()) continue;
        const { min, max } = _box.copy(shape.box).applyMatrix4(_matrix);
        pieces.push({
          shape,
          matrix: [e[0], e[4], e[8], e[12], e[1], e[5], e[9], e[13], e[2], e[6], e[10], e[14]],
          scale: _matrix.getMaxScaleOnAxis(),
          color: copy.color ? wordOf(copy.color.r, copy.color.g, copy.color.b, 1) : WHITE,
          box: [min.x, min.y, min.z, max.x, max.y, max.z],
          blended,
          path,
        });
        if (pieces.length > MOST_PIECES) throw new Error(`it places over ${MOST_PIECES} meshes`);
        if (pieces.length % STEP === 0) yield;
      }
    }
  }
  return pieces;
}

/** @param {Object3D} object */
function rootOf(object) {
  while (object.parent) object = object.parent;
  return object;
}
