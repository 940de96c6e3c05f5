// The horizon's materials, as both renderers have them.

import {
  AlwaysDepth,
  Color,
  CustomBlending,
  DoubleSide,
  GreaterDepth,
  OneFactor,
  OneMinusSrcAlphaFactor,
  Vector2,
  Vector3,
  Vector4,
} from 'three';

/**
 * @import { Material, Texture } from 'three'
 *
 * @typedef {object} Variant
 * @property {string} name
 * @property {'plain' | 'lit' | 'beacon' | 'screen'} shader
 * @property {boolean} discards Whether it can dither, drop back faces, and begin at the far plane.
 * @property {boolean} blended
 * @property {number} nearness For the screen's shader: its depth, from 0 at the far plane.
 * @property {object} state Properties of the material.
 *
 * @typedef {ReturnType<typeof initialValues> & { tiles: Float32Array } & Record<TextureName, Texture>} Values
 * @typedef {'names' | 'table' | 'colors' | 'emissions'} TextureName
 * @typedef {{ [Name in keyof Values]: { value: Values[Name] } }} Uniforms
 *
 * @typedef {ReturnType<typeof surfaces>} Surfaces
 *
 * @typedef {object} Shaders What a renderer's backend makes for one horizon.
 * @property {Uniforms} uniforms All its materials read them, just before each draw.
 * @property {(variant: Variant) => Material} materialOf A new one.
 */

/** Texels from one pixel to the next. With more, a page's charts would mix. */
export const LARGEST_STEP = 4;

/**
 * What takes no fog is mostly a sign, just in front of a wall whose LOD could swallow it. So it is
 * given a depth that is nearer by this share, about the largest error of a LOD.
 */
export const SIGN_BIAS = 0.01;

export function initialValues() {
  return {
    start: 1,
    far: 1,
    haze: 0,
    clipZ: new Vector2(),
    fog: new Vector3(),
    /** Of a Run: its `start` and `cut`, and its palette's `emissionScale` and layer. */
    run: new Vector4(),
    paint: new Vector4(),
    /** Its rectangle. */
    sharedPage: new Vector4(),
    color: new Color(),
    hazeColor: new Color(),
  };
}

// It stays among the opaque draws, so that it comes before the depth reset.
const BLENDING = {
  blending: CustomBlending,
  blendSrcAlpha: OneFactor,
  blendDstAlpha: OneMinusSrcAlphaFactor,
  depthWrite: false,
};

/**
 * @param {Variant['shader']} shader
 * @param {object} state
 * @returns {Variant}
 */
function variant(shader, state = {}, { discards = false, blended = false, nearness = 0 } = {}) {
  const name = `trompe ${shader}${blended ? ' blended' : discards ? ' discarding' : ''}`;
  const shading = shader === 'lit' ? { fog: true, flatShading: true } : { fog: false };
  return {
    name,
    shader,
    discards,
    blended,
    nearness,
    state: { name, side: DoubleSide, ...shading, ...state },
  };
}

/** @param {'plain' | 'lit'} shader */
function surfaces(shader) {
  return {
    opaque: variant(shader),
    discarding: variant(shader, {}, { discards: true }),
    blended: variant(shader, BLENDING, { discards: true, blended: true }),
  };
}

export const PLAIN = surfaces('plain');
export const LIT = surfaces('lit');
/** For the lit look's first frames. It has one shader fewer to compile at once. */
export const STAND_IN = { ...PLAIN, opaque: PLAIN.discarding };
export const BEACON = variant('beacon', {
  transparent: true,
  depthWrite: false,
  forceSinglePass: true,
});
/** Only where the horizon drew. A sky that is drawn at the far plane itself then stays behind it. */
export const RESET = variant(
  'screen',
  { colorWrite: false, depthFunc: GreaterDepth },
  { nearness: 2 ** -23 },
);
/** Takes away the depth of a sky that writes it. */
export const CLEAR = variant('screen', { colorWrite: false, depthFunc: AlwaysDepth });
