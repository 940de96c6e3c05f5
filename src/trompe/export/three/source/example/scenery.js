// Something to look at until you load your own level.

import * as THREE from 'three';
import { Silhouettes } from '../trompe/silhouettes.js';

/** The silhouettes at their finest, as ordinary lit meshes. */
export function standInLevel(buffer) {
  const baked = new Silhouettes(buffer);
  const material = new THREE.MeshLambertMaterial({
    color: 0xd8c4ac,
    flatShading: true,
    side: THREE.DoubleSide,
  });
  const level = new THREE.Group();
  level.position.fromArray(baked.origin);
  const geometries = new Map();
  for (let piece = 0; piece < baked.pieceScale.length; piece++) {
    const [opens, closes] = baked.pieceGates.subarray(2 * piece);
    const detail = baked.pieceDetails[2 * piece];
    const empty = baked.detailRanges[4 * detail + 3] === 0;
    if (empty || baked.gateFrom[opens] > 0 || baked.gateFrom[closes] <= 0) continue;
    if (!geometries.has(detail)) geometries.set(detail, geometryOf(baked, detail));
    const mesh = new THREE.Mesh(geometries.get(detail), material);
    mesh.matrixAutoUpdate = false;
    mesh.matrix.set(...baked.pieceMatrix.subarray(12 * piece, 12 * piece + 12), 0, 0, 0, 1);
    level.add(mesh);
  }
  return level;
}

function geometryOf({ detailRanges, vertices, triangles }, detail) {
  const [vertex, vertexCount, triangle, triangleCount] = detailRanges.subarray(4 * detail);
  const points = vertices.subarray(3 * vertex, 3 * (vertex + vertexCount));
  const corners = triangles.subarray(3 * triangle, 3 * (triangle + triangleCount));
  return new THREE.BufferGeometry()
    .setAttribute('position', new THREE.BufferAttribute(points, 3))
    .setIndex([...corners]);
}

/** A walkway with a doorway across it, in metres. */
export function buildTerrace(level, far) {
  const terrace = new THREE.Group();
  const block = (color, size, position) => {
    const material = new THREE.MeshLambertMaterial({ color });
    const mesh = new THREE.Mesh(new THREE.BoxGeometry(...size), material);
    terrace.add(mesh);
    mesh.position.set(...position);
    return mesh;
  };
  block(0x9a8f88, [6, 0.4, 22], [0, -0.2, -1]);
  block(0xb5533c, [1.8, 3.6, 0.5], [-2.1, 1.8, 0]);
  block(0xb5533c, [1.8, 3.6, 0.5], [2.1, 1.8, 0]);
  block(0xb5533c, [2.4, 0.6, 0.5], [0, 3.3, 0]);
  for (const z of [-3, -6, -9]) {
    for (const x of [-1.4, 1.4]) block(0xf0e6d2, [0.3, 1, 0.3], [x, 0.5, z]);
  }
  const door = block(0x777777, [2.4, 3, 0.1], [0, 1.5, 0]);

  terrace.scale.setScalar(far / 150);
  placeOnRoofs(terrace, level, far);
  return { terrace, door };
}

/** Above the middle of the level, facing the way that is most open. */
function placeOnRoofs(terrace, level, far) {
  const { position, rotation } = terrace;
  level.updateMatrixWorld(true);
  const boxes = level.children.map((mesh) => new THREE.Box3().setFromObject(mesh));
  for (const axis of 'xyz') {
    const middles = Float64Array.from(boxes, ({ min, max }) => (min[axis] + max[axis]) / 2);
    position[axis] = middles.sort()[middles.length >> 1] ?? 0;
  }
  const firstHit = (from, way, reach) =>
    new THREE.Raycaster(from, way, 0, reach).intersectObject(level)[0];
  const turns = Array.from({ length: 16 }, (_, i) => ((i + 0.5) * Math.PI) / 8);
  const ways = turns.map((turn) => new THREE.Vector3(0, 0, -1).applyAxisAngle(terrace.up, turn));
  for (const way of ways) {
    const above = position.clone().addScaledVector(way, far / 15).setY(position.y + 100 * far);
    const roof = firstHit(above, terrace.up.clone().negate());
    position.y = Math.max(position.y, roof?.point.y ?? -Infinity);
  }
  position.y += far / 30;
  const room = ways.map((way) => firstHit(position, way, far)?.distance ?? far);
  const openness = room.map((_, i) =>
    [-2, -1, 0, 1, 2].reduce((sum, aside) => sum + room.at((i + aside) % 16), 0),
  );
  rotation.y = turns[openness.indexOf(Math.max(...openness))];
}

export function skyGradient() {
  const canvas = Object.assign(document.createElement('canvas'), { width: 512, height: 256 });
  const context = canvas.getContext('2d');
  context.fillStyle = context.createLinearGradient(0, 0, 0, 256);
  const stops = [[0, '#33508f'], [0.3, '#7f9fd0'], [0.5, '#ffd9b0'], [0.6, '#8a86a8']];
  for (const stop of stops) context.fillStyle.addColorStop(...stop);
  context.fillRect(0, 0, 512, 256);
  const sky = new THREE.CanvasTexture(canvas);
  sky.mapping = THREE.EquirectangularReflectionMapping;
  sky.colorSpace = THREE.SRGBColorSpace;
  return sky;
}
