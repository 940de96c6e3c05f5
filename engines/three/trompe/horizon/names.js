// Node names, and the small texture that gives each its tint or hides it.

import { Color, DataTexture } from 'three';

/**
 * @import { ColorRepresentation } from 'three'
 * @import { Job } from '../slices.js'
 * @typedef {{ name: string, pattern: RegExp, texel: number[] }} Tint
 */

/**
 * The low bits of a texel's alpha are a tint's strength, up to FULL_TINT, or else HIDDEN. Its top
 * bit is UNFOGGED. Texel 0 is for no name.
 */
export const [NAMES_WIDTH, FULL_TINT, HIDDEN, UNFOGGED] = [256, 126, 127, 128];
/** What has a name that ends so, or is below one, takes no fog in the lit look. */
export const NO_FOG = 'no-fog';
const STEP = 256; // Names between pauses.
const PLAIN = [0, 0, 0, 0];

export class Names {
  /** How many names show a tint. */
  tinted = 0;
  /** How many are hidden. */
  hidden = 0;
  /** @type {string[][]} The file's come first. */
  #paths;
  #baked;
  #isHidden;
  /** @type {Map<string, number[]>} */
  #bakedByName = new Map();
  /** @type {Map<string, { index: number, users: number }>} */
  #shared = new Map();
  /** @type {number[]} */
  #free = [];
  /** @type {Tint[]} A later one wins. */
  #tints = [];
  #texels = new Uint8Array();

  /** @param {string[][]} paths */
  constructor(paths) {
    this.#paths = [...paths];
    this.#baked = paths.length;
    this.#isHidden = new Uint8Array(paths.length);
    this.texture = this.#newTexture();
  }

  /**
   * Colours all that has this name, now or later, and tells whether anything has it now.
   * @param {string} name
   * @param {ColorRepresentation | null} color
   * @param {number} strength
   */
  tint(name, color, strength) {
    const hex = color === null ? 0 : new Color(color).getHex();
    const texel = color === null ? PLAIN : [hex >> 16, hex >> 8, hex, FULL_TINT * strength + 0.5];
    const tint = { name, pattern: globToRegExp(name), texel };
    this.#tints = [...this.#tints.filter((each) => each.name !== name), tint];
    let found = false;
    for (let index = 0; index < this.#paths.length; index++) {
      if (!matches(tint, this.#paths[index])) continue;
      this.#write(index);
      found = true;
    }
    return found;
  }

  /**
   * Hides the file's nodes of this name, with all below them, and tells whether there are any.
   * @param {string} name
   */
  hide(name) {
    const indices = this.#bakedByName.get(name) ?? [];
    for (const index of indices) {
      if (this.#isHidden[index]) continue;
      this.#isHidden[index] = 1;
      this.hidden++;
      this.#write(index);
    }
    return indices.length > 0;
  }

  /**
   * The index for a part's path, until it is released as often as it was taken.
   * @param {string[]} path
   */
  take(path) {
    const key = JSON.stringify(path);
    let entry = this.#shared.get(key);
    if (!entry) {
      this.#shared.set(key, (entry = { index: this.#free.pop() ?? this.#paths.length, users: 0 }));
      this.#paths[entry.index] = path;
      if (4 * (entry.index + 2) > this.#texels.length) {
        this.texture.dispose();
        this.texture = this.#newTexture();
      }
      this.#write(entry.index);
    }
    entry.users++;
    return entry.index;
  }

  /** @param {number} index */
  release(index) {
    const key = JSON.stringify(this.#paths[index]);
    const entry = this.#shared.get(key);
    if (!entry || --entry.users > 0) return;
    this.#shared.delete(key);
    this.#paths[index] = [];
    this.#write(index);
    this.#free.push(index);
  }

  /**
   * Reads the file's names. It comes before any other call.
   * @returns {Job}
   */
  *index() {
    const byName = this.#bakedByName;
    for (let index = 0; index < this.#baked; index++) {
      for (const name of this.#paths[index]) {
        if (!byName.get(name)?.push(index)) byName.set(name, [index]);
        if (isUnfogged(name)) this.#write(index);
      }
      if (index % STEP === 0) yield;
    }
  }

  /** @param {number} index */
  #write(index) {
    const [texels, at] = [this.#texels, 4 * (index + 1)];
    const tint = this.#tints.findLast((each) => matches(each, this.#paths[index]));
    const texel = this.#isHidden[index] ? [0, 0, 0, HIDDEN] : (tint?.texel ?? PLAIN);
    const alpha = texel[3] | (this.#paths[index].some(isUnfogged) ? UNFOGGED : 0);
    if (alpha === 0 && texels[at + 3] === 0) return;
    const isTinted = () => Number((texels[at + 3] & HIDDEN) % HIDDEN > 0);
    this.tinted -= isTinted();
    texels.set(texel, at);
    texels[at + 3] = alpha;
    this.tinted += isTinted();
    this.texture.needsUpdate = true;
  }

  #newTexture() {
    const rows = 2 ** Math.ceil(Math.log2(Math.ceil((this.#paths.length + 1) / NAMES_WIDTH)));
    const before = this.#texels;
    (this.#texels = new Uint8Array(4 * NAMES_WIDTH * rows)).set(before);
    return Object.assign(new DataTexture(this.#texels, NAMES_WIDTH, rows), { needsUpdate: true });
  }
}

/** One that has no name. */
export function blankNames() {
  return Object.assign(new DataTexture(new Uint8Array(4)), { needsUpdate: true });
}

/** @param {string} name */
export function isUnfogged(name) {
  return name.endsWith(NO_FOG);
}

/**
 * @param {Tint} tint
 * @param {string[]} path
 */
function matches({ name, pattern }, path) {
  return path.some((part) => part === name || pattern.test(part));
}

/** @param {string} glob */
function globToRegExp(glob) {
  const escaped = glob.replace(/[\\^$.+()[\]{}|]/g, '\\$&');
  return new RegExp(`^${escaped.replace(/\*+/g, '.*').replaceAll('?', '.')}$`, 'su');
}
