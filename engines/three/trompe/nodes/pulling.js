// Reads a vertex from the table, as run.js, packing.js and meshes.js in horizon/ lay it out.

import { InstancedBufferAttribute } from 'three/webgpu';
import { FULL_TINT, HIDDEN, NAMES_WIDTH, UNFOGGED } from '../horizon/names.js';
import { OWN_PAGE } from '../horizon/meshes.js';
import { WIDTH_BITS } from '../horizon/packing.js';
import { RUN_TILES, TILE_VECTORS } from '../horizon/run.js';
import { TSL } from './tsl.js';

/**
 * @import { BufferGeometry } from 'three/webgpu'
 * @import { Node } from './tsl.js'
 */

const { ivec2, mix, sRGBTransferEOTF, uint, uintBitsToFloat, vec2, vec3, vec4, vertexIndex } = TSL;

/**
 * TSL insists on a position attribute, and draws no more vertices than it counts. One point serves all.
 * @param {BufferGeometry} geometry
 */
export function givePosition(geometry) {
  const point = new InstancedBufferAttribute(new Float32Array(3), 3);
  // The renderer reads the draw range just before it reads this.
  const get = () => geometry.drawRange.start + Math.max(geometry.drawRange.count, 1);
  Object.defineProperty(point, 'count', { get });
  geometry.setDrawRange(0, 0);
  geometry.setAttribute('position', point);
}

/** @type {(word: Node, first: number, length: number) => Node} */
const field = (word, first, length) => word.shiftRight(uint(first)).bitAnd(uint(2 ** length - 1));

/**
 * One at a time, since r182's WebGL backend cannot cast a vector.
 * @param {Node} words
 */
const floatsOf = (words) => [...'xyzw'].map((axis) => uintBitsToFloat(words[axis]));

/** @param {Node} word */
function linearOf(word) {
  const color = vec4(...[0, 8, 16, 24].map((first) => field(word, first, 8).toFloat())).div(255);
  return vec4(sRGBTransferEOTF(color.rgb), color.a);
}

/**
 * Nodes for the vertex stage. They have no branch, in which a shared value might be declared.
 * @param {Node} uniforms
 */
export function pulled({ table, tiles, names, run, paint, sharedPage }) {
  /** @param {Node} at */
  const fetched = (at) =>
    table.load(ivec2(field(at, 0, WIDTH_BITS), field(at, WIDTH_BITS, WIDTH_BITS)));
  /** @type {(second: Node, a: Node, b: Node) => Node} */
  const either = (second, a, b) => a.mul(uint(1).sub(second)).add(b.mul(second));
  const inRun = vertexIndex.div(uint(3));
  const turn = vertexIndex.sub(inRun.mul(uint(3)));
  let tile = uint(0);
  for (let stride = (TILE_VECTORS * RUN_TILES) / 2; stride >= TILE_VECTORS; stride /= 2) {
    const isPast = inRun.toFloat().greaterThanEqual(tiles.element(tile.add(uint(stride))).x);
    tile = tile.add(isPast.toUint().mul(uint(stride))).toVar();
  }
  const [list, origin, ownPage] = [0, 1, 2].map((k) => tiles.element(tile.add(uint(k))).toVar());
  const [bits, triangle] = [field(origin.w.toUint(), 0, 3), inRun.sub(list.x.toUint())];
  const meshlet = triangle.shiftRight(bits);
  const within = triangle.sub(meshlet.shiftLeft(bits));
  const [pair, odd] = [
    fetched(list.y.toUint().add(meshlet.shiftRight(uint(1)))),
    field(meshlet, 0, 1),
  ];
  const [head, record] = [either(odd, pair.x, pair.z), either(odd, pair.y, pair.w)];
  const mirrored = field(head, 31, 1);
  const isReal = within.lessThan(field(head, 24, 7));
  const offset = within.mul(uint(3)).add(either(mirrored, turn, uint(2).sub(turn)));
  const at = field(head, 0, 24).add(offset.mul(uint(2)).mul(isReal.toUint()));
  const [corner, surface] = [fetched(at), fetched(at.add(uint(1)))];
  const instance = fetched(record.add(uint(3)));
  const rows = [0, 1, 2].map((k) => vec4(...floatsOf(fetched(record.add(uint(k))))));

  const name = instance.x.add(field(corner.w, 3, 29)).toInt();
  const entry = names.load(ivec2(name.mod(NAMES_WIDTH), name.div(NAMES_WIDTH)));
  const flags = entry.a.mul(255).round().toUint();
  const strength = flags.bitAnd(uint(HIDDEN)).toFloat();
  const own = vec4(...floatsOf(corner).slice(0, 3), 1);
  const bytes = vec3(...[0, 8, 16].map((first) => field(surface.w, first, 8).toFloat()));
  const normal = bytes.sub(bytes.div(128).floor().mul(256));
  // By the matrix of cofactors, which is the inverse transpose but for its scale.
  const turned = [1, 2, 0].map((k) => rows[k].xyz.cross(rows[(k + 1) % 3].xyz).dot(normal));
  const page = field(corner.w, 1, 2).toFloat();
  const isOwn = page.equal(OWN_PAGE).toFloat();
  const rectangle = mix(sharedPage, ownPage, isOwn);
  const uv = vec2(field(surface.x, 0, 16).toFloat(), field(surface.x, 16, 16).toFloat()).div(65535);
  return {
    span: list.zw,
    position: vec3(...rows.map((row) => row.dot(own))).add(origin.xyz),
    normal: vec3(...turned).mul(mirrored.toFloat().mul(-2).add(1)),
    hidden: isReal.not().or(strength.equal(HIDDEN)),
    tint: vec4(sRGBTransferEOTF(entry.rgb), strength.div(FULL_TINT)),
    unfogged: flags.greaterThanEqual(uint(UNFOGGED)).toFloat(),
    oneSided: field(corner.w, 0, 1).toFloat(),
    hasPage: page.min(1),
    layer: mix(run.w, origin.w.div(8).floor(), isOwn),
    uv: rectangle.xy.add(rectangle.zw.mul(uv)),
    color: linearOf(surface.y).mul(linearOf(instance.y)).mul(paint),
    emission: linearOf(surface.z).rgb,
  };
}
