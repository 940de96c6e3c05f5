// The page's side of three_frames.py. Each frame is a task of its own, and leaves a mark in the trace.

/* global stage, Horizon, THREE */

import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

export const OWN_TRIANGLES = 12; // Of the box that `instrument` adds.
const STEP = 1 / 60; // Seconds of flight in a frame.
const [SWING, SWING_SECONDS] = [0.7, 8]; // The head turns this many radians each way.
let uploaded = 0;
let nextFrame = () => new Promise(requestAnimationFrame);

/**
 * Counts uploads, and leaves out the rasterising and the mipmaps, which are a GPU's work. One box
 * stands for the game's scene, since a frame's first lit draw costs as much as five more.
 */
export function instrument() {
  const gl = stage.renderer.getContext();
  for (const name of ['bufferData', 'bufferSubData', 'texImage2D', 'texSubImage2D', 'texSubImage3D']) {
    const original = gl[name].bind(gl);
    gl[name] = (...given) => {
      uploaded += given.find(ArrayBuffer.isView)?.byteLength ?? 0;
      original(...given);
    };
  }
  for (const [name, count] of [['drawElements', 1], ['drawArrays', 2]]) {
    const draw = gl[name].bind(gl);
    gl[name] = (...given) => draw(...given.with(count, 0));
  }
  gl.generateMipmap = () => {};
  stage.level.removeFromParent();
  stage.scene.add(litBox());
}

function litBox(options) {
  const box = new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshStandardMaterial(options));
  return Object.assign(box, { frustumCulled: false });
}

/** As `skipIdling`, and sends GL no tiles. */
export function hurry() {
  const gl = stage.renderer.getContext();
  gl.texSubImage2D = gl.texSubImage3D = gl.drawArrays = gl.clear = () => {};
  skipIdling();
}

/** Sets the page's clock forward to the next frame, instead of waiting for it. */
export function skipIdling() {
  const now = performance.now.bind(performance);
  let [skipped, due] = [0, now()];
  performance.now = () => now() + skipped;
  nextFrame = () => {
    due += 1000 * STEP;
    skipped = Math.max(skipped, due - now());
    return scheduler.postTask(() => {});
  };
}

/** Draws a frame after each call of `step`, until it gives false. */
export async function frames(step) {
  const { renderer, scene, camera } = stage;
  const rows = [];
  for (let frame = 0; ; frame++) {
    await nextFrame();
    console.timeStamp('frame');
    if (step(frame) === false) return rows;
    uploaded = 0;
    renderer.render(scene, camera);
    const { calls, triangles } = renderer.info.render;
    rows.push([calls - 1, triangles - OWN_TRIANGLES, uploaded, stage.horizon.pending]);
  }
}

export function loading(url, options) {
  stage.horizon.dispose();
  let settled = 0;
  let isLoaded = false;
  Horizon.load(url, options).then((horizon) => {
    stage.scene.add((stage.horizon = horizon));
    isLoaded = true;
  });
  return frames(() => (settled = isLoaded && !stage.horizon.pending ? settled + 1 : 0) < 10);
}

/** Until nothing has been uploaded for two seconds. */
export function resting() {
  let quiet = 0;
  return frames(() => (quiet = uploaded || stage.horizon.pending ? 0 : quiet + 1) < 120);
}

/** For scale: so many lit boxes, with a shader that the scene lacks, in place of the horizon. */
export async function plainMeshes(count) {
  const boxes = new THREE.Group();
  for (let at = 0; at < count; at++) boxes.add(litBox({ flatShading: true }));
  stage.scene.add(boxes);
  stage.horizon.visible = false;
  const rows = await frames((frame) => frame < 180);
  stage.horizon.visible = true;
  boxes.removeFromParent();
  return rows;
}

/** From `from`, toward `heading`. */
export function pose(frame, from, heading, speed) {
  const [seconds, { camera }] = [frame * STEP, stage];
  camera.position.fromArray(from);
  camera.rotation.set(0, heading, 0);
  camera.translateZ(-speed * seconds);
  camera.rotation.y += SWING * Math.sin((2 * Math.PI * seconds) / SWING_SECONDS);
}

/** Blocks of models round the camera, whose `layouts` repeat in a square. */
export class City {
  #placed = new Map();

  constructor(layouts, size, reach) {
    Object.assign(this, { layouts, size, reach, period: Math.sqrt(layouts.length) });
  }

  /** Made ahead of time, since it is the game's work. */
  partOf(east, south) {
    const [x, z] = [east, south].map((at) => THREE.MathUtils.euclideanModulo(at, this.period));
    const own = this.layouts[x * this.period + z];
    own.part ??= own.map(([name, elements]) => [name, new THREE.Matrix4().fromArray(elements)]);
    return [own.part, new THREE.Matrix4().setPosition(east * this.size, 0, south * this.size)];
  }

  /** The blocks to add and to remove, for the camera as it stands. */
  changes() {
    const { x, z } = stage.camera.position.clone().divideScalar(this.size);
    const span = this.reach / this.size;
    const changes = [];
    for (let east = Math.floor(x - span); east <= x + span; east++) {
      for (let south = Math.floor(z - span); south <= z + span; south++) {
        const key = `${east} ${south}`;
        if (this.#placed.has(key) || Math.hypot(east - x, south - z) > span) continue;
        this.#placed.set(key, [east, south]);
        changes.push([[east, south], ...this.partOf(east, south)]);
      }
    }
    for (const [key, [east, south]] of this.#placed) {
      if (Math.hypot(east - x, south - z) <= span + 1) continue;
      this.#placed.delete(key);
      changes.push([[east, south]]);
    }
    return changes;
  }

  /** The true city, as one InstancedMesh for each model of each block. */
  async meshes(names) {
    const models = {};
    for (const name of names) {
      const { scene } = await new GLTFLoader().loadAsync(`models/${name}.gltf`);
      models[name] = scene.getObjectByProperty('isMesh', true);
    }
    const city = new THREE.Group();
    for (const block of this.#placed.values()) {
      const [part, place] = this.partOf(...block);
      for (const [name, listed] of Map.groupBy(part, ([model]) => model)) {
        const { geometry, material } = models[name];
        const copies = new THREE.InstancedMesh(geometry, material, listed.length);
        listed.forEach(([, matrix], at) => copies.setMatrixAt(at, matrix));
        copies.applyMatrix4(place);
        city.add(copies);
      }
    }
    return city;
  }
}

export function apply([key, part, place]) {
  if (part) stage.horizon.setPart(key, part, place);
  else stage.horizon.removePart(key);
}
