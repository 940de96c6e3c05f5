// The baked data, and the rule that picks what to draw from an eye.

const MAGIC = 0x504d5254; // 'TRMP'
const VERSION = 1;
const SKIP = 255;
const NO_CELL = -1;

/** A choice holds while the eye stays in its cell and within this share of the baked distance. */
export const SLACK = 0.05;

export class Silhouettes {
  /** @param {ArrayBuffer} buffer the content of horizon.bin */
  constructor(buffer) {
    const file = new DataView(buffer);
    if (file.byteLength < 8 || file.getUint32(0, true) !== MAGIC) {
      throw new Error('trompe: this is not a horizon.bin made by `trompe export`');
    }
    const version = file.getUint32(4, true);
    if (version !== VERSION) {
      throw new Error(`trompe: horizon.bin has format ${version}, and this code reads ${VERSION}`);
    }
    let offset = 8;
    const block = (Type) => {
      const start = offset + 4;
      const end = start + (start <= file.byteLength ? file.getUint32(offset, true) : 0);
      if (end > file.byteLength) throw new Error('trompe: horizon.bin is cut short');
      offset = 4 * Math.ceil(end / 4);
      return new Type(buffer.slice(start, end));
    };
    const [distance, commonPieces, x, y, z, overlap] = block(Float64Array);
    Object.assign(this, { distance, commonPieces, origin: [x, y, z], overlap });
    this.vertices = block(Float32Array);
    this.triangles = block(Int32Array);
    // Per detail: first vertex, vertex count, first triangle, triangle count.
    this.detailRanges = block(Int32Array);
    this.detailFrom = block(Float32Array);
    // Per piece: first detail, count.
    this.pieceDetails = block(Int32Array);
    // Per piece: three rows of four.
    this.pieceMatrix = block(Float32Array);
    this.pieceScale = block(Float32Array);
    // Per piece: lowest corner, highest corner.
    this.pieceBox = block(Float32Array);
    // Per piece: it is drawn once the first gate is passed, and until the second is.
    this.pieceGates = block(Int32Array);
    this.gateBox = block(Float32Array);
    this.gateFrom = block(Float32Array);
    this.cellEdges = [block(Float32Array), block(Float32Array), block(Float32Array)];
    this.cellStarts = block(Int32Array);
    this.cellSteps = block(Uint8Array);
  }

  cellAt(eye) {
    let cell = 0;
    for (const [axis, edges] of this.cellEdges.entries()) {
      const index = edges.findIndex((edge) => edge > eye.getComponent(axis)) - 1;
      if (index < 0) return NO_CELL;
      cell = cell * (edges.length - 1) + index;
    }
    return cell;
  }

  /** What can meet the sky from a cell. */
  piecesOf(cell) {
    const pieces = [];
    const unlisted = cell === NO_CELL ? this.pieceScale.length : this.commonPieces;
    for (let piece = 0; piece < unlisted; piece++) pieces.push(piece);
    if (cell === NO_CELL) return pieces;
    for (let at = this.cellStarts[cell], piece = 0; at < this.cellStarts[cell + 1]; at++) {
      piece += this.cellSteps[at];
      if (this.cellSteps[at] !== SKIP) pieces.push(piece);
    }
    return pieces;
  }

  /** The detail to draw of a piece, or -1 for none. Culling drops those within the far plane. */
  choose(piece, eye, zoom) {
    const slack = SLACK * this.distance;
    const distanceTo = (boxes, index) => Math.max(nearest(boxes, index, eye) - slack, 0) / zoom;
    const passed = (gate) => distanceTo(this.gateBox, gate) >= this.gateFrom[gate];
    if (!passed(this.pieceGates[2 * piece]) || passed(this.pieceGates[2 * piece + 1])) return -1;

    const reach = distanceTo(this.pieceBox, piece) / this.pieceScale[piece];
    const first = this.pieceDetails[2 * piece];
    let detail = first;
    for (let step = 1; step < this.pieceDetails[2 * piece + 1]; step++) {
      if (this.detailFrom[first + step] <= reach) detail++;
    }
    return this.detailRanges[4 * detail + 3] > 0 ? detail : -1;
  }
}

function nearest(boxes, index, eye) {
  const at = 6 * index;
  const x = Math.max(boxes[at] - eye.x, eye.x - boxes[at + 3], 0);
  const y = Math.max(boxes[at + 1] - eye.y, eye.y - boxes[at + 4], 0);
  const z = Math.max(boxes[at + 2] - eye.z, eye.z - boxes[at + 5], 0);
  return Math.sqrt(x * x + y * y + z * z);
}
