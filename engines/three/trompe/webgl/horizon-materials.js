// The horizon's materials, for WebGLRenderer.

import { MeshLambertMaterial, MeshStandardMaterial, ShaderMaterial } from 'three';
import { OWN_PAGE, SHARED_PAGE } from '../horizon/meshes.js';
import { FULL_TINT, HIDDEN, NAMES_WIDTH, UNFOGGED } from '../horizon/names.js';
import { WIDTH_BITS } from '../horizon/packing.js';
import { LARGEST_STEP, SIGN_BIAS, initialValues } from '../horizon/states.js';
import { SRGB, TRANSMITTANCE, patched } from './chunks.js';

/**
 * @import { Material, Texture } from 'three'
 * @import { Materials, TextureName, Uniforms, Variant } from '../horizon/states.js'
 */

const VARYINGS = /* glsl */ `
  uniform vec4 trompe_draw;
  varying vec4 vTint;
  varying vec3 vRay;
  flat varying float vOneSided, vUnfogged;
  #ifdef TEXTURED
    varying vec4 vAlbedo;
    varying vec2 vPageUv;
    flat varying int vPage;
  #endif`;

const VERTEX = /* glsl */ `
  ${SRGB}
  ${VARYINGS}
  uniform float trompe_start;
  uniform vec2 trompe_clipZ;
  uniform vec4 trompe_tile;
  uniform sampler2D trompe_names;
  uniform highp usampler2D trompe_table;

  // What pull() read of this vertex. See packing.js and meshes.js.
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
    uint meshlet = triangle >> uint(trompe_tile.w);
    triangle -= meshlet << uint(trompe_tile.w);
    uvec4 pair = fetched(meshlet >> 1);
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
      vAlbedo = linearOf(trompeSurface.y) * linearOf(instance.y);
      vPage = int((corner.w >> 1) & 3u);
      vPageUv = vec2(trompeSurface.x & 0xffffu, trompeSurface.x >> 16) / 65535.0;
    #endif
    vec4 own = vec4(uintBitsToFloat(corner.xyz), 1.0);
    return own * mat3x4(trompeRows[0], trompeRows[1], trompeRows[2]) + trompe_tile.xyz;
  }

  // The same pixel, between a near plane at the start and no far plane.
  void place(vec3 point) {
    vRay = (modelViewMatrix * vec4(point, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(vRay, 1.0);
    float start = trompe_start * trompe_draw.z * (1.0 + ${SIGN_BIAS} * vUnfogged);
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
      if (dither < trompe_draw.x || dither >= trompe_draw.y) discard;
      if ((vOneSided > 0.5 && !gl_FrontFacing) || -vRay.z < trompe_draw.w * trompe_far) discard;
    #endif
  }

  #ifdef TEXTURED
    uniform sampler2D trompe_sharedColor, trompe_sharedEmission, trompe_ownColor, trompe_ownEmission;

    vec4 sampled(sampler2D page, vec2 across, vec2 up) {
      vec2 size = vec2(textureSize(page, 0));
      across /= max(length(across * size) / ${LARGEST_STEP}.0, 1.0);
      up /= max(length(up * size) / ${LARGEST_STEP}.0, 1.0);
      return textureGrad(page, vPageUv, across, up);
    }

    vec4 texelOf(sampler2D common_, sampler2D own, vec4 otherwise) {
      vec2 across = dFdx(vPageUv), up = dFdy(vPageUv);
      if (vPage == ${SHARED_PAGE}) return sampled(common_, across, up);
      if (vPage == ${OWN_PAGE}) return sampled(own, across, up);
      return otherwise;
    }

    vec4 albedo() {
      return vAlbedo * texelOf(trompe_sharedColor, trompe_ownColor, vec4(1.0));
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
  screen: [
    /* glsl */ `
      vec2 corner = vec2(gl_VertexID == 1, gl_VertexID == 2);
      gl_Position = vec4(4.0 * corner - 1.0, dot(trompe_clipZ, vec2(1.0, trompe_nearness)), 1.0);`,
    'gl_FragColor = vec4(0.0);',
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
  'void main() {': `${FRAGMENT}\n${SURFACE}\nuniform float trompe_emissionScale;\n$&`,
  '#include <logdepthbuf_fragment>': '',
  '#include <color_fragment>': /* glsl */ `
    float tintShare = vTint.a * min(2.0 * past(), 1.0);
    diffuseColor = albedo() * vec4(vec3(1.0 - tintShare), 1.0);
    vec3 glow = vEmission + texelOf(trompe_sharedEmission, trompe_ownEmission, vec4(0.0)).rgb;
    totalEmissiveRadiance = mix(glow * trompe_emissionScale, vTint.rgb, tintShare);`,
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
 * @returns {Materials}
 */
export function horizonMaterials(shading, blanks) {
  const entries = Object.entries({ ...initialValues(), ...blanks }).map(([name, value]) => {
    return /** @type {const} */ ([name, { value }]);
  });
  const prefixed = Object.fromEntries(
    entries.map(([name, uniform]) => [`trompe_${name}`, uniform]),
  );

  /** @param {Variant} variant */
  function make({ name, shader, discards, blended, nearness, state }) {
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
    const [vertex, fragment] = SHADERS[shader];
    return new ShaderMaterial({
      ...state,
      uniforms: { ...prefixed, trompe_nearness: { value: nearness } },
      vertexShader: /* glsl */ `${defines}
        #include <common>
        #include <logdepthbuf_pars_vertex>
        uniform float trompe_nearness;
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

  // The renderer sends uniforms only when the material changes, so two of each kind take turns.
  /** @type {Map<Variant, Material[]>} */
  const pairs = new Map();
  return {
    uniforms: /** @type {Uniforms} */ (Object.fromEntries(entries)),
    materialFor(variant, _, turn) {
      let pair = pairs.get(variant);
      if (!pair) pairs.set(variant, (pair = [make(variant), make(variant)]));
      return pair[turn % 2];
    },
    dispose() {
      for (const material of [...pairs.values()].flat()) material.dispose();
    },
  };
}
