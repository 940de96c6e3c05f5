// Pads the charts of an atlas, so that filtering finds their colour beyond their edges.

/** @import { Picture } from './offscreen.js' */

const BLEED = 8; // Texels.

/**
 * Spreads colour into the texels that were not drawn, and tells whether the shader cut any away.
 * @param {Picture[]} pictures
 * @param {Picture} covered
 * @param {boolean} keepsAlpha
 */
export function bleed(pictures, { texels: coverage, width }, keepsAlpha) {
  const [albedo, glow] = pictures.map(({ texels }) => texels);
  const rings = new Uint8Array(coverage.length / 4);
  let [front, holes] = [/** @type {number[]} */ ([]), 0];
  for (let texel = 0, at = 0; texel < rings.length; texel++, at += 4) {
    const drawn =
      albedo[at + 3] + albedo[at] + albedo[at + 1] + glow[at] + glow[at + 1] + glow[at + 2] > 0;
    if (drawn && !keepsAlpha) albedo[at + 3] = glow[at + 3] = 1;
    if (drawn || coverage[at + 3] > 0) rings[front[front.push(texel) - 1]] = 1;
    if (!drawn && coverage[at + 3] > 0) holes++;
  }
  // The two draws may round an edge differently.
  const hasHoles = holes > 0.002 * front.length;
  if (!hasHoles && !keepsAlpha)
    front = front.filter((texel) => (rings[texel] = albedo[4 * texel + 3]));
  for (let ring = 0; ring < BLEED; ring++) {
    const next = [];
    for (const from of front) {
      for (let way = 0; way < 4; way++) {
        const to = from + (way & 1 ? -1 : 1) * (way & 2 ? width : 1);
        if (rings[to] !== 0) continue;
        rings[next[next.push(to) - 1]] = 1;
        albedo.copyWithin(4 * to, 4 * from, 4 * from + 4);
        glow.copyWithin(4 * to, 4 * from, 4 * from + 4);
      }
    }
    front = next;
  }
  return hasHoles;
}
