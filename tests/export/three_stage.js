// A three.js scene for picture tests, with a true level and its horizon.

import * as THREE from 'three';
import { EffectComposer } from 'three/addons/postprocessing/EffectComposer.js';
import { OutputPass } from 'three/addons/postprocessing/OutputPass.js';
import { RenderPass } from 'three/addons/postprocessing/RenderPass.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { Horizon, PaintedWall } from './trompe/index.js';
import { Silhouettes } from './trompe/silhouettes.js';

const baked = await (await fetch('horizon.bin')).arrayBuffer();
const { geometry } = (await new GLTFLoader().loadAsync('level.glb')).scene.children[0];

const PIPELINES = {
  plain: {},
  msaa: { antialias: true },
  aces: { toneMapping: THREE.ACESFilmicToneMapping },
  composer: { toneMapping: THREE.ACESFilmicToneMapping, composer: true },
  half_float: { toneMapping: THREE.ACESFilmicToneMapping, outputBufferType: THREE.HalfFloatType },
  reversed: { reversedDepthBuffer: true },
  logarithmic: { logarithmicDepthBuffer: true },
};

class Stage {
  constructor(pipeline, { size, fov, sky, fog, ground }) {
    const { toneMapping = THREE.NoToneMapping, composer, ...options } = PIPELINES[pipeline];
    const color = (rgb) => new THREE.Color().setRGB(...rgb, THREE.SRGBColorSpace);
    this.renderer = Object.assign(new THREE.WebGLRenderer(options), { toneMapping });
    this.renderer.setSize(...size);
    this.horizon = new Horizon(baked);
    const far = (this.far = this.horizon.distance);
    this.camera = new THREE.PerspectiveCamera(fov, size[0] / size[1], far / 500, far);
    this.scene = new THREE.Scene();
    this.scene.background = color(sky);
    this.scene.fog = new THREE.Fog(color(fog), 0.2 * far, 0.9 * far);
    this.level = new THREE.Mesh(
      geometry,
      new THREE.MeshLambertMaterial({ color: color(ground), side: THREE.DoubleSide }),
    );
    const sun = new THREE.DirectionalLight(0xffffff, 3);
    sun.position.set(1, 3, 2);
    this.scene.add(this.level, this.horizon, this.camera, sun, new THREE.AmbientLight());
    if (composer) {
      this.composer = new EffectComposer(this.renderer);
      this.composer.addPass(new RenderPass(this.scene, this.camera));
      this.composer.addPass(new OutputPass());
    }
  }

  look(eye, heading) {
    this.camera.position.fromArray(eye);
    this.camera.rotation.set(0, THREE.MathUtils.degToRad(heading), 0);
  }

  setFar(far) {
    this.camera.far = far;
    this.camera.updateProjectionMatrix();
  }

  draw() {
    if (this.composer) this.composer.render();
    else this.renderer.render(this.scene, this.camera);
    return this.renderer.info.render.triangles;
  }

  picture() {
    this.draw();
    return this.renderer.domElement.toDataURL();
  }

  /** Pictures without the horizon, with it, and with no far plane; and the triangles it adds. */
  threeWays() {
    const { far } = this.camera;
    const trick = this.picture();
    const withHorizon = this.renderer.info.render.triangles;
    this.horizon.visible = false;
    const short = this.picture();
    const triangles = withHorizon - this.renderer.info.render.triangles;
    this.setFar(1000 * far);
    const truth = this.picture();
    this.setFar(far);
    this.horizon.visible = true;
    return { pictures: [short, trick, truth], triangles };
  }

  /** A magenta box, placed by the camera as it stands. */
  box(size, place) {
    const material = new THREE.MeshBasicMaterial({ color: 0xff00ff, toneMapped: false });
    const mesh = new THREE.Mesh(new THREE.BoxGeometry(...size), material);
    this.camera.updateMatrixWorld();
    mesh.position.fromArray(place);
    mesh.applyMatrix4(this.camera.matrixWorld);
    this.scene.add(mesh);
    return mesh;
  }

  /** The open doorway, the bare wall, and the painted wall with all else gone. */
  doorway({ place = [0.3, 0, -5], turn = 0, options = {}, meanwhile = () => () => {} } = {}) {
    const { scene, camera, level, horizon } = this;
    const door = this.box([2, 3, 0.2], place);
    const marked = this.picture();
    const wall = new PaintedWall(door, camera, options);
    const doorway = this.picture();

    const heading = camera.rotation.y;
    camera.rotation.y += THREE.MathUtils.degToRad(turn);
    const undo = meanwhile(door);
    wall.paint();
    this.draw();
    undo();
    camera.rotation.y = heading;

    const { background } = scene;
    scene.background = new THREE.Color(0x00ff00);
    level.visible = horizon.visible = false;
    const painted = this.picture();
    level.visible = horizon.visible = true;
    scene.background = background;
    wall.dispose();
    door.removeFromParent();
    return [doorway, marked, painted];
  }

  dispose() {
    this.renderer.dispose();
    this.renderer.forceContextLoss();
  }
}

Object.assign(window, { THREE, Horizon, PaintedWall, Silhouettes, Stage, baked });
