// The horizon is drawn before the scene, but must come after the game's sky.

import { AdditiveBlending, BackSide, Box3, Material, Matrix4, Vector3 } from 'three';

/**
 * @import { BufferGeometry, Object3D, PerspectiveCamera } from 'three'
 * @typedef {object} RenderItem An entry of a renderer's list for one frame.
 * @property {Object3D} object
 * @property {BufferGeometry} geometry
 * @property {Material & { fog?: boolean, isMeshBasicMaterial?: boolean, isShaderMaterial?: boolean }} material
 * @property {number} groupOrder
 * @property {number} renderOrder
 * @property {object | null} group
 *
 * @typedef {{ opaque: RenderItem[], transparent: RenderItem[] }} RenderList
 */

const LEAST_SIZE = 0.5; // In far planes, across. A shield or a helmet is round the eye too.
const NO_CHANGE = Material.prototype.onBeforeCompile;
const _eye = new Vector3();
const _size = new Vector3();
const _matrix = new Matrix4();
/** @type {WeakMap<BufferGeometry, Box3>} */
const boxes = new WeakMap();

/**
 * Moves the skies in a frame's list of opaque draws to before the horizon's first, and tells whether
 * there were any. The list is made anew for each frame: the game's objects are only read.
 * @param {RenderItem[]} items
 * @param {number} first
 * @param {PerspectiveCamera} camera
 */
export function moveSkiesBefore(items, first, camera) {
  const ours = items[first].groupOrder;
  let next = first;
  for (let at = first + 1; at < items.length; at++) {
    const item = items[at];
    if (item.groupOrder === ours || (isSolid(item) && item.material.side !== BackSide)) continue;
    if (isSky(item, camera)) items.copyWithin(next + 1, next, at)[next++] = item;
  }
  return next > first;
}

/**
 * Whether any of the first few draws does.
 * @param {RenderItem[]} items
 * @param {number} count
 */
export function writesDepth(items, count) {
  for (let at = 0; at < count; at++) if (isSolid(items[at])) return true;
  return false;
}

/**
 * Whether a draw after the horizon has shader code of its own, which may put it on the far plane
 * itself. Such a backdrop would cover the horizon if the depth were simply cleared.
 * @param {RenderList} list
 * @param {number} first The horizon's first draw.
 */
export function mayReachFar({ opaque, transparent }, first) {
  const ours = opaque[first]?.groupOrder;
  for (let at = first + 1; at < opaque.length + transparent.length; at++) {
    const { material, groupOrder } =
      at < opaque.length ? opaque[at] : transparent[at - opaque.length];
    const isCustom = material.isShaderMaterial || material.onBeforeCompile !== NO_CHANGE;
    if (isCustom && groupOrder !== ours) return true;
  }
  return false;
}

/** @param {RenderItem} item */
function isSolid({ material }) {
  return material.depthWrite && material.depthTest;
}

/**
 * @param {RenderItem} item
 * @param {PerspectiveCamera} camera
 */
function isSky({ object, geometry, material, groupOrder, renderOrder }, camera) {
  if (material.depthWrite && material.depthTest) {
    // A cave is seen from inside too, but takes light or fog.
    if (material.fog || !(material.isMeshBasicMaterial || material.isShaderMaterial)) return false;
  } else if (groupOrder < 0 || (groupOrder === 0 && renderOrder < 0)) {
    return true; // The game has it drawn behind all else.
  }
  if (material.blending === AdditiveBlending || !geometry.attributes.position) return false;
  let box = boxes.get(geometry);
  if (!box) {
    const positions = /** @type {any} */ (geometry.attributes.position);
    boxes.set(geometry, (box = new Box3().setFromBufferAttribute(positions)));
  }
  const across = box.getSize(_size).length() * object.matrixWorld.getMaxScaleOnAxis();
  if (across < LEAST_SIZE * camera.far) return false;
  _eye.setFromMatrixPosition(camera.matrixWorld);
  return box.containsPoint(_eye.applyMatrix4(_matrix.copy(object.matrixWorld).invert()));
}
