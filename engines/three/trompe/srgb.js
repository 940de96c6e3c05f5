// The sRGB transfer function, between 0 and 1.

/** @param {number} value */
export function toLinear(value) {
  return value < 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
}

/** @param {number} linear */
export function toSrgb(linear) {
  return linear < 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
}

const STEPS = 8191; // Fine enough that every byte comes back as itself.
const BYTES = Uint8Array.from({ length: STEPS + 1 }, (_, at) => 255 * toSrgb(at / STEPS) + 0.5);

/** Each sRGB byte's linear value. */
export const LINEAR = Float32Array.from({ length: 256 }, (_, byte) => toLinear(byte / 255));

/**
 * The sRGB byte of a linear value, which is clamped.
 * @param {number} linear
 */
export function byteOf(linear) {
  return linear >= 1 ? 255 : linear > 0 ? BYTES[(linear * STEPS + 0.5) | 0] : 0;
}

/**
 * Linear RGBA as four bytes, of which red is the lowest.
 * @type {(r: number, g: number, b: number, alpha: number) => number}
 */
export const wordOf = (r, g, b, alpha) =>
  (byteOf(r) | (byteOf(g) << 8) | (byteOf(b) << 16) | ((255 * alpha) << 24)) >>> 0;
