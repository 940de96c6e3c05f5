// webgl/horizon-materials.js, in TSL. WebGPURenderer mixes fog in linear light, and so do these.

import {
  MeshLambertNodeMaterial,
  MeshStandardNodeMaterial,
  NodeMaterial,
  REVISION,
} from 'three/webgpu';
import { RUN_TILES, TILE_VECTORS } from '../horizon/run.js';
import { LARGEST_STEP, SIGN_BIAS, initialValues } from '../horizon/states.js';
import { transmittance } from './fog.js';
import { givePosition, pulled } from './pulling.js';
import { TSL } from './tsl.js';

/**
 * @import { BufferGeometry, Texture } from 'three/webgpu'
 * @import { Shaders, TextureName, Variant } from '../horizon/states.js'
 * @import { Node } from './tsl.js'
 */

const { cameraProjectionMatrix, depth, float, frontFacing, mix, modelViewMatrix, normalFlat } = TSL;
const { output, positionLocal, positionView, screenCoordinate, smoothstep, texture } = TSL;
const { buffer, uniform, vec2, vec4, vertexIndex } = TSL;

/**
 * @param {'standard' | 'lambert'} shading
 * @param {Record<TextureName, Texture>} blanks
 * @param {BufferGeometry} geometry
 * @returns {Shaders}
 */
export function horizonShaders(shading, blanks, geometry) {
  givePosition(geometry);
  /** @type {Node} */
  const uniforms = Object.fromEntries([
    ...Object.entries(initialValues()).map(([name, value]) => [name, uniform(value)]),
    ...Object.entries(blanks).map(([name, blank]) => [name, texture(blank)]),
  ]);
  const vectors = TILE_VECTORS * RUN_TILES;
  uniforms.tiles = buffer(new Float32Array(4 * vectors), 'vec4', vectors);
  const graph = graphOf(uniforms);
  const Lit = shading === 'lambert' ? MeshLambertNodeMaterial : MeshStandardNodeMaterial;

  /** @param {Variant} variant */
  function materialOf(variant) {
    const { clip, nearness, unfogged, ...nodes } = graph(variant);
    const Base = /** @type {Node} */ (variant.shader === 'lit' ? Lit : NodeMaterial);
    const Placed = class extends Base {
      setupModelViewProjection() {
        return clip();
      }

      /** @param {Node} builder */
      setupDepth(builder) {
        if (!nearness) return super.setupDepth(builder);
        // A logarithmic buffer would otherwise write a depth beyond the far plane.
        if (!builder.renderer.logarithmicDepthBuffer) return;
        depth.assign(uniforms.clipZ.x.add(uniforms.clipZ.y.sign().mul(nearness))).toStack();
      }

      /** @type {(builder: Node, clear: Node) => Node} */
      setupFog(builder, clear) {
        const before = vec4(clear).toVar().toStack();
        return mix(super.setupFog(builder, before), before, unfogged);
      }

      // As under WebGLRenderer, a wall's clipping plane must not cut the depth reset.
      setupClipping() {
        return null;
      }

      setupHardwareClipping() {}

      customProgramCacheKey() {
        return `${variant.name} ${variant.nearness} ${uniforms.start.id}`;
      }
    };
    return /** @type {Node} */ (Object.assign(new Placed(), variant.state, nodes));
  }

  return { uniforms, materialOf };
}

/**
 * Gives each variant's nodes, where it puts a vertex, and its `nearness` in depth from 0 to 1.
 * @param {Node} uniforms
 * @returns {(variant: Variant) => Node}
 */
function graphOf(uniforms) {
  const { far, haze, color, hazeColor, clipZ, fog, run } = uniforms;
  const vertex = pulled(uniforms);
  const unfogged = vertex.unfogged.toVarying();
  const start = uniforms.start.mul(run.x).mul(unfogged.mul(SIGN_BIAS).add(1));
  const tint = vertex.tint.toVarying();
  const tinted = mix(color, tint.rgb, tint.a);
  const viewDepth = positionView.z.negate();
  const past = positionView.length().div(far).sub(1).min(viewDepth.div(far).sub(1).mul(3)).max(0);
  /** @type {(rgb: Node, alpha: Node) => Node} */
  const hazed = (rgb, alpha) => vec4(mix(rgb, hazeColor, haze.mul(past).div(past.add(4))), alpha);
  /** @type {(hidden: Node, clip: Node) => Node} */
  const unless = (hidden, clip) => mix(clip, vec4(2, 2, 2, 1), hidden.toFloat());

  const pageUv = vertex.uv.toVarying();
  const layer = vertex.layer.toVarying().round().toInt();
  const hasPage = vertex.hasPage.toVarying().round();
  const size = vec2(uniforms.colors.size(0));
  const steps = [pageUv.dFdx(), pageUv.dFdy()].map((step) => {
    return step.div(step.mul(size).length().div(LARGEST_STEP).max(1));
  });
  /** @type {(pages: Node, otherwise: number) => Node} */
  const texelOf = (pages, otherwise) => {
    const texel = pages.sample(pageUv).depth(layer);
    // Earlier releases may take no gradients for an array texture.
    const filtered = parseInt(REVISION) >= 188 ? texel.grad(...steps) : texel;
    return mix(vec4(otherwise), filtered, hasPage);
  };
  const albedo = vertex.color.toVarying().mul(texelOf(uniforms.colors, 1));

  const span = vertex.span.toVarying().setInterpolation('flat');
  const dither = screenCoordinate.xy
    .dot(vec2(0.06711056, 0.00583715))
    .fract()
    .mul(52.9829189)
    .fract();
  const faces = vertex.oneSided.toVarying().lessThan(0.5).or(frontFacing);
  const inShare = dither.greaterThanEqual(span.x).and(dither.lessThan(span.y));
  const kept = inShare.and(faces).and(viewDepth.greaterThanEqual(run.y.mul(far)));

  const beyond = () => {
    const { xy, w } = cameraProjectionMatrix.mul(vec4(positionView, 1));
    return unless(vertex.hidden, vec4(xy, clipZ.dot(vec2(w, start)), w));
  };

  const screenCorner = vec2(vertexIndex.equal(1).toFloat(), vertexIndex.equal(2).toFloat())
    .mul(4)
    .sub(1);
  /** @param {number} nearness */
  const screen = (nearness) => ({
    clip: () => vec4(screenCorner, clipZ.dot(vec2(1, nearness)), 1),
    nearness: float(nearness),
    outputNode: vec4(0),
  });

  const beacon = () => {
    const seen = modelViewMatrix.mul(vec4(positionLocal, 1)).xyz;
    const real = viewDepth.div(0.98);
    const thickness = transmittance(fog, real)
      .oneMinus()
      .max(smoothstep(0.8, 1, real.div(far)));
    const untinted = vertex.tint.a.equal(0).or(vertex.hidden);
    return {
      positionNode: vertex.position,
      setupPositionView: () => seen.mul(0.98),
      clip: () => unless(untinted, cameraProjectionMatrix.mul(vec4(positionView, 1))),
      outputNode: vec4(tinted, thickness.max(1e-30).pow(tint.a.reciprocal())),
    };
  };

  const lit = () => {
    const share = tint.a.mul(past.mul(2).min(1));
    const turned = modelViewMatrix.mul(vec4(vertex.normal, 0)).xyz;
    const normal = turned.div(turned.length().max(1e-15)).toVarying();
    const own = vertex.emission.toVarying();
    const glow = own.add(texelOf(uniforms.emissions, 0).rgb);
    return {
      unfogged,
      colorNode: albedo.rgb.mul(share.oneMinus()),
      emissiveNode: mix(glow.mul(run.z), tint.rgb, share),
      normalNode: mix(
        normalFlat,
        normal,
        normal.dot(normal).greaterThan(1e-4).toFloat(),
      ).normalize(),
    };
  };

  return ({ shader, discards, blended, nearness }) => {
    if (shader === 'screen') return screen(nearness);
    if (shader === 'beacon') return beacon();
    const alpha = blended ? albedo.a : 1;
    return {
      positionNode: vertex.position,
      clip: beyond,
      nearness: start.div(viewDepth),
      maskNode: discards ? kept : null,
      outputNode: hazed(shader === 'lit' ? output.rgb : tinted, alpha),
      ...(shader === 'lit' && lit()),
    };
  };
}
