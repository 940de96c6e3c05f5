import {
  Color,
  DoubleSide,
  FileLoader,
  LOD,
  MathUtils,
  Matrix4,
  Mesh,
  ShaderMaterial,
  UniformsLib,
  UniformsUtils,
  Vector3,
  Vector4,
} from 'three';
import { Follower } from './follower.js';
import { Silhouettes } from './silhouettes.js';
import { viewers } from './viewers.js';

const MOST_CAMERAS = 8;
const NO_FOG = new Color(0x8c9bb3);

const vertexShader = /* glsl */ `
  uniform float start;

  void main() {
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    // The same pixel, between a near plane at the start and no far plane.
    #ifdef USE_REVERSED_DEPTH_BUFFER
      gl_Position.z = start;
    #else
      gl_Position.z = gl_Position.w - 2.0 * start;
    #endif
  }`;

const fragmentShader = /* glsl */ `
  uniform vec3 fogColor;
  uniform vec3 ownColor;
  uniform bool followsFog;

  void main() {
    // Fog goes on after tone mapping, and its colour comes ready for the output.
    gl_FragColor = followsFog ? vec4(fogColor, 1.0) : linearToOutputTexel(vec4(ownColor, 1.0));
  }`;

const _matrix = new Matrix4();
const _eye = new Vector3();
const _depth = new Vector4();
const _planes = Array.from({ length: 5 }, () => new Vector4());

// It is an LOD because the renderer calls an LOD's update() with each camera, before drawing it.
export class Horizon extends LOD {
  #baked;
  #mesh;
  #followers = new Map();
  // By geometry, because a mirror may draw the scene between update() and the draw that it is for.
  #batches = new WeakMap();
  #advised = false;

  static async load(url, options) {
    const buffer = await new FileLoader().setResponseType('arraybuffer').loadAsync(String(url));
    return new Horizon(buffer, options);
  }

  constructor(buffer, { color = null } = {}) {
    super();
    this.name = 'horizon';
    this.color = color === null ? null : new Color(color);
    this.#baked = new Silhouettes(buffer);

    const material = new ShaderMaterial({
      name: 'trompe horizon',
      uniforms: {
        ...UniformsUtils.clone(UniformsLib.fog),
        start: { value: 1 },
        ownColor: { value: NO_FOG },
        followsFog: { value: false },
      },
      vertexShader,
      fragmentShader,
      fog: true,
      side: DoubleSide,
      depthWrite: false,
    });
    const mesh = (this.#mesh = new Mesh(undefined, material));
    mesh.position.fromArray(this.#baked.origin);
    mesh.layers = this.layers;
    mesh.frustumCulled = false;
    // After the opaque scene and at the farthest depth, only pixels of sky are shaded.
    mesh.renderOrder = Number.MAX_SAFE_INTEGER;
    mesh.onBeforeRender = this.#prepare.bind(this);
    mesh.onAfterRender = (renderer) => renderer.getContext().depthRange(0, 1);
    mesh.raycast = () => {};
    this.add(mesh);
  }

  get distance() {
    return this.#baked.distance;
  }

  update(camera) {
    const mesh = this.#mesh;
    mesh.castShadow = false; // Games often switch it on for a whole scene.
    mesh.visible = camera.isPerspectiveCamera === true;
    if (!mesh.visible) return;

    const viewer = viewers.get(camera) ?? camera;
    _matrix.copy(mesh.matrixWorld).invert().multiply(viewer.matrixWorld);
    _eye.setFromMatrixPosition(_matrix);
    const zoom = Math.max(1, Math.tan(Math.PI / 6) * viewer.projectionMatrix.elements[5]);
    const follower = this.#followerOf(viewer);
    follower.follow(_eye, zoom);
    this.#batches.set(follower.batch.geometry, follower.batch);
    mesh.geometry = follower.batch.geometry;
  }

  dispose() {
    this.removeFromParent();
    this.#mesh.material.dispose();
    for (const follower of this.#followers.values()) follower.dispose();
    this.#followers.clear();
  }

  /** The map is in order of last use. */
  #followerOf(camera) {
    const follower = this.#followers.get(camera) ?? new Follower(this.#baked);
    this.#followers.delete(camera);
    this.#followers.set(camera, follower);
    if (this.#followers.size > MOST_CAMERAS) {
      const [[stalest, forgotten]] = this.#followers;
      forgotten.dispose();
      this.#followers.delete(stalest);
    }
    return follower;
  }

  #prepare(renderer, scene, camera, geometry) {
    const { material, matrixWorld } = this.#mesh;
    // A pass for depth or normals must see sky here.
    if (scene.overrideMaterial) return geometry.setDrawRange(0, 0);

    const start = startOf(viewers.get(camera) ?? camera, this.#baked.overlap);
    _matrix.multiplyMatrices(camera.matrixWorldInverse, matrixWorld);
    _matrix.premultiply(camera.projectionMatrix);
    this.#batches.get(geometry).cull(planesOf(_matrix, start));

    material.uniforms.start.value = start;
    material.uniforms.ownColor.value = this.color ?? NO_FOG;
    material.uniforms.followsFog.value = !this.color && Boolean(scene.fog);
    material.uniformsNeedUpdate = true;
    const farthest = renderer.capabilities.reversedDepthBuffer ? 0 : 1;
    renderer.getContext().depthRange(farthest, farthest);

    if (!this.#advised) {
      this.#advised = true;
      const advice = this.color ? null : adviceOn(scene, camera.far);
      if (advice) console.warn(`trompe: ${advice}`);
    }
  }
}

/**
 * Silhouettes begin inside the far plane: simplified ground may lie above the real one, and the
 * real geometry's last stretch may round to the farthest depth.
 */
function startOf({ near, far }, overlap) {
  return far * (1 - MathUtils.clamp(far / near / 2 ** 23, overlap, 0.5));
}

/** The frustum's four sides, and a plane at the depth `start`. */
function planesOf({ elements: e }, start) {
  _depth.set(e[3], e[7], e[11], e[15]);
  for (const row of [0, 1]) {
    _planes[row].set(e[row], e[row + 4], e[row + 8], e[row + 12]);
    _planes[row + 2].subVectors(_depth, _planes[row]);
    _planes[row].add(_depth);
  }
  _planes[4].copy(_depth).w -= start;
  return _planes;
}

function adviceOn({ fog, background }, far) {
  const seam = 'so the level will not blend into its horizon';
  if (!fog) return `the scene has no fog, ${seam}; add a Fog that ends by ${far}`;
  const amount = fog.isFogExp2
    ? 1 - Math.exp(-((fog.density * far) ** 2))
    : MathUtils.smoothstep(far, fog.near, fog.far);
  if (amount < 0.98) {
    const fix = fog.isFogExp2 ? `density to ${(2.4 / far).toPrecision(2)}` : `far to ${far}`;
    return `the fog is thin at the far plane, ${seam}; set fog.${fix}`;
  }
  if (background?.isColor && background.equals(fog.color)) {
    return 'the fog has the colour of the background, so the horizon is invisible; change one';
  }
  return null;
}
