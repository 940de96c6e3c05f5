import * as THREE from 'three';
import { Horizon, PaintedWall } from '../trompe/index.js';
import { buildTerrace, skyGradient, standInLevel } from './scenery.js';
import { Walker } from './walker.js';

const renderer = new THREE.WebGLRenderer({ antialias: true });
document.body.append(renderer.domElement);
const scene = new THREE.Scene();

// The horizon: a short far plane, fog that is full before it, and a sky of another colour.
const baked = await (await fetch('horizon.bin')).arrayBuffer();
const horizon = new Horizon(baked);
const far = horizon.distance;
const camera = new THREE.PerspectiveCamera(60, 1, far / 1000, far);
scene.fog = new THREE.Fog(0x8a86a8, 0.1 * far, 0.9 * far);
scene.background = skyGradient();
scene.add(horizon);

// Your own level goes here.
const level = standInLevel(baked);
const { terrace, door } = buildTerrace(level, far);
const sun = new THREE.DirectionalLight(0xffd9b0, 2.2);
sun.position.set(-3, 2, 2).applyEuler(terrace.rotation);
scene.add(level, terrace, sun, new THREE.HemisphereLight(0xb8c8ff, 0x584848, 1.4));

// The painted wall: it fills the doorway, unseen, as the player comes near.
const metre = terrace.scale.x;
const wall = new PaintedWall(door, camera);
wall.paintWhenNear(5 * metre, { once: false });

const walker = new Walker(camera, renderer.domElement, { speed: 3 * metre, obstacle: terrace });
function startAgain() {
  wall.clear();
  camera.position.copy(terrace.localToWorld(new THREE.Vector3(0, 1.7, 8)));
  camera.rotation.set(0, terrace.rotation.y, 0);
}
startAgain();

addEventListener('keydown', ({ code }) => {
  if (code === 'KeyH') horizon.visible = !horizon.visible;
  if (code === 'KeyR') startAgain();
});

function resize() {
  renderer.setPixelRatio(devicePixelRatio);
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
addEventListener('resize', resize);
resize();

const status = document.querySelector('#status');
const timer = new THREE.Timer();
renderer.setAnimationLoop(() => {
  walker.update(Math.min(timer.update().getDelta(), 0.2));
  wall.update();
  renderer.render(scene, camera);
  status.textContent =
    `${renderer.info.render.triangles.toLocaleString()} triangles · ` +
    `horizon ${horizon.visible ? 'on' : 'off'} · ` +
    (wall.painted ? 'the doorway is now a painted wall' : 'walk through the doorway');
});
