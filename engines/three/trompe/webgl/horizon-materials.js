// The horizon's materials, for WebGLRenderer.

import { MeshLambertMaterial, MeshStandardMaterial, ShaderMaterial } from 'three';
import { OWN_PAGE } from '../horizon/meshes.js';
import { FULL_TINT, HIDDEN, NAMES_WIDTH, UNFOGGED } from '../horizon/names.js';
import { WIDTH_BITS } from '../horizon/packing.js';
import { RUN_TILES, TILE_VECTORS } from '../horizon/run.js';
import { LARGEST_STEP, SIGN_BIAS, initialValues } from '../horizon/states.js';
import { SRGB, TRANSMITTANCE, patched } from './chunks.js';

/**
 * @import { Texture } from 'three'
 * @import { Shaders, TextureName, Variant } from '../horizon/states.js'
 */

const VARYINGS = /* glsl */ `
  uniform vec4 trompe_run;
  varying vec4 vTint;
  varying vec3 vRay;
  flat varying float vOneSided, vUnfogged;
  flat varying vec2 vSpan;
  #ifdef TEXTURED
    varying vec4 vAlbedo;
    varying vec2 vPageUv;
    flat varying float vLayer;
  #endif`;

const VERTEX = /* glsl */ `
  ${SRGB}
  ${VARYINGS}
  uniform float trompe_start;
  uniform vec2 trompe_clipZ;
  uniform vec4 trompe_paint, trompe_sharedPage, trompe_tiles[${TILE_VECTORS * RUN_TILES}];
  uniform sampler2D trompe_names;
  uniform highp usampler2D trompe_table;

  // What pull() read of this vertex. See run.js, packing.js and meshes.js.
  uvec4 trompeSurface;
  vec4 trompeRows[3];
  bool trompeMirrored, trompeHidden;

  uvec4 fetched(uint at) {
    return texelFetch(trompe_table, ivec2(at & ${2 ** WIDTH_BITS - 1}u, at >> ${WIDTH_BITS}), 0);
  }

  vec4 linearOf(uint word) {
    vec4 color = vec4((uvec4(word) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
    return vec4(trompeFromSrgb(color.rgb), color.a);
  }

  vec3 pull() {
    uint triangle = uint(gl_VertexID) / 3u, turn = uint(gl_VertexID) - 3u * triangle;
    int tile = 0;
    for (int stride = ${(TILE_VECTORS * RUN_TILES) / 2}; stride >= ${TILE_VECTORS}; stride /= 2) {
      if (float(triangle) >= trompe_tiles[tile + stride].x) tile += stride;
    }
    vec4 list = trompe_tiles[tile], origin = trompe_tiles[tile + 1];
    vSpan = list.zw;
    triangle -= uint(list.x);
    uint bits = uint(origin.w) & 7u, meshlet = triangle >> bits;
    triangle -= meshlet << bits;
    uvec4 pair = fetched(uint(list.y) + (meshlet >> 1));
    uvec2 heads = (meshlet & 1u) == 0u ? pair.xy : pair.zw;
    trompeMirrored = heads.x >> 31 == 1u;
    bool isPadding = triangle >= ((heads.x >> 24) & 127u);
    uint at = heads.x & 0xffffffu;
    if (!isPadding) at += 6u * triangle + 2u * (trompeMirrored ? 2u - turn : turn);
    uvec4 corner = fetched(at), instance = fetched(heads.y + 3u);
    for (int k = 0; k < 3; k++) trompeRows[k] = uintBitsToFloat(fetched(heads.y + uint(k)));

    int name = int(instance.x + (corner.w >> 3));
    vec4 entry = texelFetch(trompe_names, ivec2(name % ${NAMES_WIDTH}, name / ${NAMES_WIDTH}), 0);
    int flags = int(255.0 * entry.a + 0.5), strength = flags & ${HIDDEN};
    trompeHidden = isPadding || strength == ${HIDDEN};
    vTint = vec4(trompeFromSrgb(entry.rgb), float(strength) / ${FULL_TINT}.0);
    vUnfogged = float(flags >= ${UNFOGGED});
    vOneSided = float(corner.w & 1u);
    #ifdef TEXTURED
      trompeSurface = fetched(at + 1u);
      vAlbedo = linearOf(trompeSurface.y) * linearOf(instance.y) * trompe_paint;
      uint page = (corner.w >> 1) & 3u;
      bool isOwn = page == ${OWN_PAGE}u;
      vec4 rectangle = isOwn ? trompe_tiles[tile + 2] : trompe_sharedPage;
      vLayer = isOwn ? floor(origin.w / 8.0) : page == 0u ? -1.0 : trompe_run.w;
      vPageUv = vec2(trompeSurface.x & 0xffffu, trompeSurface.x >> 16) / 65535.0;
      vPageUv = rectangle.xy + rectangle.zw * vPageUv;
    #endif
    vec4 own = vec4(uintBitsToFloat(corner.xyz), 1.0);
    return own * mat3x4(trompeRows[0], trompeRows[1], trompeRows[2]) + origin.xyz;
  }

  // The same pixel, between a near plane at the start and no far plane.
  void place(vec3 point) {
    vRay = (modelViewMatrix * vec4(point, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(vRay, 1.0);
    float start = trompe_start * trompe_run.x * (1.0 + ${SIGN_BIAS} * vUnfogged);
    gl_Position.z = dot(trompe_clipZ, vec2(gl_Position.w, start));
    if (trompeHidden) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
  }`;

// WebGLRenderer mixes fog in after tone mapping and in the output's colour space. So do these.
const FRAGMENT = /* glsl */ `
  ${VARYINGS}
  uniform float trompe_far, trompe_haze;
  uniform vec3 trompe_color, trompe_hazeColor;

  vec3 encoded(vec3 color) {
    return linearToOutputTexel(vec4(color, 1.0)).rgb;
  }

  // How far past the hand-over, in far planes. It goes by range, so that layers hold still as the
  // player turns, but is zero all along the flat far plane, so that there is no seam.
  float past() {
    return max(min(length(vRay) / trompe_far - 1.0, 3.0 * (-vRay.z / trompe_far - 1.0)), 0.0);
  }

  vec3 hazed(vec3 color) {
    return mix(color, encoded(trompe_hazeColor), trompe_haze * past() / (past() + 4.0));
  }

  vec3 tinted() {
    return mix(encoded(trompe_color), encoded(vTint.rgb), vTint.a);
  }

  void cut() {
    #ifdef DISCARDS
      // Interleaved gradient noise (Jimenez, 2014).
      float dither = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
      if (dither < vSpan.x || dither >= vSpan.y) discard;
      if ((vOneSided > 0.5 && !gl_FrontFacing) || -vRay.z < trompe_run.y * trompe_far) discard;
    #endif
  }

  #ifdef TEXTURED
    uniform highp sampler2DArray trompe_colors, trompe_emissions;

    vec4 texelOf(highp sampler2DArray pages, vec4 otherwise) {
      vec2 size = vec2(textureSize(trompe_colors, 0)), across = dFdx(vPageUv), up = dFdy(vPageUv);
      if (vLayer < 0.0) return otherwise;
      across /= max(length(across * size) / ${LARGEST_STEP}.0, 1.0);
      up /= max(length(up * size) / ${LARGEST_STEP}.0, 1.0);
      return textureGrad(pages, vec3(vPageUv, vLayer), across, up);
    }

    vec4 albedo() {
      return vAlbedo * texelOf(trompe_colors, vec4(1.0));
    }
  #endif`;

const SHADERS = {
  plain: [
    'place(pull());',
    /* glsl */ `
      gl_FragColor = vec4(hazed(tinted()), 1.0);
      #ifdef BLENDED
        gl_FragColor.a = albedo().a;
      #endif
      cut();`,
  ],
  // A little nearer than the real surface, despite LOD error. It ends as the silhouette's colour.
  beacon: [
    /* glsl */ `
      place(pull());
      gl_Position = projectionMatrix * vec4(0.98 * vRay, 1.0);
      #include <logdepthbuf_vertex>
      if (vTint.a == 0.0 || trompeHidden) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);`,
    /* glsl */ `
      #include <logdepthbuf_fragment>
      float fog = 1.0 - transmittance(trompe_fog, -vRay.z);
      fog = max(fog, smoothstep(0.8, 1.0, -vRay.z / trompe_far));
      gl_FragColor = vec4(tinted(), fog > 0.0 ? pow(fog, 1.0 / vTint.a) : 0.0);`,
  ],
};

// The lit look is three.js's own material, so lights, fog and tone mapping are just the scene's.
const SURFACE = 'varying vec3 vEmission, vOwnNormal;';
const LIT_VERTEX = {
  'void main() {': /* glsl */ `
    ${VERTEX}
    ${SURFACE}
    $&`,
  '#include <beginnormal_vertex>': 'vec3 objectNormal = vec3(0.0, 0.0, 1.0);',
  '#include <begin_vertex>': 'vec3 transformed = pull();',
  // A normal turns by the matrix of cofactors, which is the inverse transpose but for its scale.
  '#include <fog_vertex>': /* glsl */ `$&
    place(transformed);
    vEmission = linearOf(trompeSurface.z).rgb;
    vec3 own = vec3((ivec3(trompeSurface.www) << ivec3(24, 16, 8)) >> 24);
    vec3 r0 = trompeRows[0].xyz, r1 = trompeRows[1].xyz, r2 = trompeRows[2].xyz;
    own *= mat3(cross(r1, r2), cross(r2, r0), cross(r0, r1));
    vOwnNormal = normalMatrix * (trompeMirrored ? -own : own);
    vOwnNormal /= max(length(vOwnNormal), 1e-15);`,
};
const LIT_FRAGMENT = {
  'void main() {': `${FRAGMENT}\n${SURFACE}\n$&`,
  '#include <logdepthbuf_fragment>': '',
  '#include <color_fragment>': /* glsl */ `
    float tintShare = vTint.a * min(2.0 * past(), 1.0);
    diffuseColor = albedo() * vec4(vec3(1.0 - tintShare), 1.0);
    vec3 glow = vEmission + texelOf(trompe_emissions, vec4(0.0)).rgb;
    totalEmissiveRadiance = mix(glow * trompe_run.z, vTint.rgb, tintShare);`,
  '#include <normal_fragment_maps>': /* glsl */ `
    if (dot(vOwnNormal, vOwnNormal) > 1e-4) normal = normalize(vOwnNormal);`,
  '#include <fog_fragment>': /* glsl */ `
    vec3 unfogged = gl_FragColor.rgb;
    $&
    gl_FragColor.rgb = hazed(mix(gl_FragColor.rgb, unfogged, vUnfogged));
    cut();`,
};

/**
 * @param {'standard' | 'lambert'} shading
 * @param {Record<TextureName, Texture>} blanks
 * @returns {Shaders}
 */
export function horizonShaders(shading, blanks) {
  const entries = Object.entries({ ...initialValues(), ...blanks, tiles: null }).map(
    ([name, value]) => {
      return /** @type {const} */ ([name, { value }]);
    },
  );
  const prefixed = Object.fromEntries(
    entries.map(([name, uniform]) => [`trompe_${name}`, uniform]),
  );

  /** @param {Variant} variant */
  function materialOf({ name, shader, discards, blended, state }) {
    const flags = {
      DISCARDS: discards,
      BLENDED: blended,
      TEXTURED: shader === 'lit' || blended,
    };
    const defines = Object.entries(flags)
      .map(([flag, on]) => (on ? `#define ${flag}\n` : ''))
      .join('');
    if (shader === 'lit') {
      const material = new (shading === 'lambert' ? MeshLambertMaterial : MeshStandardMaterial)(
        state,
      );
      material.onBeforeCompile = (program) => {
        Object.assign(program.uniforms, prefixed);
        program.vertexShader = defines + patched(program.vertexShader, LIT_VERTEX);
        program.fragmentShader = defines + patched(program.fragmentShader, LIT_FRAGMENT);
      };
      material.customProgramCacheKey = () => name;
      return material;
    }
    const [vertex, fragment] = shader === 'beacon' ? SHADERS.beacon : SHADERS.plain;
    return new ShaderMaterial({
      ...state,
      uniforms: prefixed,
      vertexShader: /* glsl */ `${defines}
        #include <common>
        #include <logdepthbuf_pars_vertex>
        ${VERTEX}
        void main() {
          ${vertex}
        }`,
      fragmentShader: /* glsl */ `${defines}
        #include <logdepthbuf_pars_fragment>
        uniform vec3 trompe_fog;
        ${TRANSMITTANCE}
        ${FRAGMENT}
        void main() {
          ${fragment}
        }`,
    });
  }

  return { uniforms: /** @type {any} */ (Object.fromEntries(entries)), materialOf };
}
