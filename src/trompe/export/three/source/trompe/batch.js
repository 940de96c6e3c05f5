// Everything that one eye might see as it turns, in one geometry whose index is culled by piece.

import { BufferAttribute, BufferGeometry, DynamicDrawUsage, Sphere } from 'three';

const PIECES_PER_SLICE = 2000;
const TRIANGLES_PER_SLICE = 10000;

/** Chooses and assembles a `Batch`, pausing after each short slice of the work. */
export function* build(baked, cell, eye, zoom) {
  const { detailRanges: ranges, pieceMatrix: m, vertices, triangles } = baked;
  const pieces = [];
  const details = [];
  const starts = [0];
  let vertexCount = 0;
  const candidates = baked.piecesOf(cell);
  for (let index = 0; index < candidates.length; index++) {
    if (index % PIECES_PER_SLICE === 0) yield;
    const detail = baked.choose(candidates[index], eye, zoom);
    if (detail < 0) continue;
    pieces.push(candidates[index]);
    details.push(detail);
    starts.push(starts.at(-1) + 3 * ranges[4 * detail + 3]);
    vertexCount += ranges[4 * detail + 1];
  }

  const positions = new Float32Array(3 * vertexCount);
  const corners = new Uint32Array(starts.at(-1));
  for (let index = 0, out = 0, pausedAt = 0; index < pieces.length; index++) {
    if (starts[index] - pausedAt > 3 * TRIANGLES_PER_SLICE) {
      pausedAt = starts[index];
      yield;
    }
    const range = 4 * details[index];
    const firstVertex = out / 3;
    for (let at = starts[index], from = 3 * ranges[range + 2]; at < starts[index + 1]; at++) {
      corners[at] = firstVertex + triangles[from++];
    }
    const matrix = 12 * pieces[index];
    for (let v = 3 * ranges[range], end = v + 3 * ranges[range + 1]; v < end; v += 3) {
      for (let row = matrix; row < matrix + 12; row += 4) {
        positions[out++] =
          m[row] * vertices[v] +
          m[row + 1] * vertices[v + 1] +
          m[row + 2] * vertices[v + 2] +
          m[row + 3];
      }
    }
  }
  return new Batch(baked.pieceBox, pieces, starts, positions, corners);
}

class Batch {
  geometry = new BufferGeometry();
  #boxes;
  #pieces;
  #starts;
  #corners;
  #shown;
  #count = 0;

  constructor(boxes, pieces, starts, positions, corners) {
    this.#boxes = boxes;
    this.#pieces = pieces;
    this.#starts = starts;
    this.#corners = corners;
    this.#shown = new Uint8Array(pieces.length);
    const index = new BufferAttribute(new Uint32Array(corners.length), 1);
    this.geometry.setIndex(index.setUsage(DynamicDrawUsage));
    this.geometry.setAttribute('position', new BufferAttribute(positions, 3));
    // Given one, the renderer does not read every vertex to find it.
    this.geometry.boundingSphere = new Sphere();
  }

  /** Draws only the pieces whose boxes reach the inner side of all `planes`, each a Vector4. */
  cull(planes) {
    let changed = false;
    for (let index = 0; index < this.#pieces.length; index++) {
      const shown = inSight(this.#boxes, 6 * this.#pieces[index], planes);
      changed ||= shown !== this.#shown[index];
      this.#shown[index] = shown;
    }
    if (changed) this.#writeIndex();
    this.geometry.setDrawRange(0, this.#count);
  }

  #writeIndex() {
    const { index } = this.geometry;
    this.#count = 0;
    for (let first = this.#shown.indexOf(1); first >= 0; ) {
      const hidden = this.#shown.indexOf(0, first);
      const end = hidden < 0 ? this.#shown.length : hidden;
      const run = this.#corners.subarray(this.#starts[first], this.#starts[end]);
      index.array.set(run, this.#count);
      this.#count += run.length;
      first = this.#shown.indexOf(1, end);
    }
    index.clearUpdateRanges();
    index.addUpdateRange(0, this.#count);
    index.needsUpdate = true;
  }
}

function inSight(boxes, at, planes) {
  for (const { x, y, z, w } of planes) {
    const deepest =
      x * boxes[x > 0 ? at + 3 : at] +
      y * boxes[y > 0 ? at + 4 : at + 1] +
      z * boxes[z > 0 ? at + 5 : at + 2];
    if (deepest + w < 0) return 0;
  }
  return 1;
}
