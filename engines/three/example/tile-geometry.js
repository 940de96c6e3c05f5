// A tile's instances as ordinary geometry, for stand-in.js.

import * as THREE from 'three';
import { CORNER_WORDS, TRIANGLE_WORDS, WHITE } from '../trompe/horizon/meshes.js';
import { LINEAR } from '../trompe/srgb.js';

/** @import { Instances } from '../trompe/horizon/packing.js' */

/**
 * @param {Instances} instances
 * @param {number} at
 */
function matrixOf({ matrices }, at) {
  const rows = Array.from({ length: 12 }, (_, k) => matrices[12 * at + k]);
  return new THREE.Matrix4().fromArray([...rows, 0, 0, 0, 1]).transpose();
}

/** @param {Instances} instances */
export function boxesOf(instances) {
  const boxes = new Map();
  for (const mesh of new Set(instances.meshes)) {
    const corners = new THREE.InterleavedBuffer(new Float32Array(mesh.words.buffer), CORNER_WORDS);
    const positions = /** @type {any} */ (new THREE.InterleavedBufferAttribute(corners, 3, 0));
    boxes.set(mesh, new THREE.Box3().setFromBufferAttribute(positions));
  }
  return instances.meshes
    .map((mesh, at) => boxes.get(mesh).clone().applyMatrix4(matrixOf(instances, at)))
    .filter((box) => !box.isEmpty());
}

/**
 * It has a group for each page that its triangles are on: none, the shared one, or its own.
 * @param {Instances} instances
 */
export function geometryOf(instances) {
  /** @type {{ position: number[], color: number[], uv: number[] }[]} */
  const pages = [0, 1, 2].map(() => ({ position: [], color: [], uv: [] }));
  const point = new THREE.Vector3();
  for (const [at, { words, triangles }] of instances.meshes.entries()) {
    const [floats, matrix] = [new Float32Array(words.buffer), matrixOf(instances, at)];
    const paint = instances.colors[at] ?? WHITE;
    for (let word = 0; word < TRIANGLE_WORDS * triangles; word += CORNER_WORDS) {
      const { position, color, uv } = pages[(words[word + 3] >> 1) & 3];
      point.fromArray(floats, word).applyMatrix4(matrix).toArray(position, position.length);
      uv.push((words[word + 4] & 0xffff) / 0xffff, (words[word + 4] >>> 16) / 0xffff);
      for (const shift of [0, 8, 16]) {
        color.push(LINEAR[(words[word + 5] >> shift) & 255] * LINEAR[(paint >> shift) & 255]);
      }
      color.push((words[word + 5] >>> 24) / 255);
    }
  }
  const geometry = new THREE.BufferGeometry();
  for (const [name, size] of /** @type {const} */ ([
    ['position', 3],
    ['color', 4],
    ['uv', 2],
  ])) {
    geometry.setAttribute(
      name,
      new THREE.Float32BufferAttribute(
        pages.flatMap((page) => page[name]),
        size,
      ),
    );
  }
  let start = 0;
  for (const [page, { uv }] of pages.entries()) {
    if (uv.length) geometry.addGroup(start, uv.length / 2, page);
    start += uv.length / 2;
  }
  geometry.computeVertexNormals(); // For the shadows' bias.
  geometry.computeBoundingBox();
  return geometry;
}
