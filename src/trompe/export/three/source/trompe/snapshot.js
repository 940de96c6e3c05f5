// Takes pictures of what lies behind a wall, just before a frame and in that frame's own format.

import { Matrix4, Vector2, Vector3, Vector4, WebGLRenderTarget } from 'three';
import { frameWall, frontPlane, skipToWall } from './framing.js';

/** Calls `action(renderer)` once, just before `camera` next draws `scene`. Returns its undoing. */
export function beforeNextFrame(scene, camera, action) {
  let hook = hooks.get(scene);
  if (!hook) {
    hooks.set(scene, (hook = { waiting: new Map(), original: scene.onBeforeRender }));
    scene.onBeforeRender = function (renderer, _, drawing, ...more) {
      hook.original.call(this, renderer, _, drawing, ...more);
      if (scene.overrideMaterial) return;
      for (const [waiting, wanted] of [...hook.waiting]) {
        if (wanted === drawing && cancel(scene, waiting)) waiting(renderer);
      }
    };
  }
  hook.waiting.set(action, camera);
  return () => cancel(scene, action);
}

const hooks = new WeakMap();

function cancel(scene, action) {
  const hook = hooks.get(scene);
  if (!hook?.waiting.delete(action)) return false;
  if (hook.waiting.size === 0) {
    scene.onBeforeRender = hook.original;
    hooks.delete(scene);
  }
  return true;
}

/** Each picture is a render `target`, and the `projector` from the world to its UVs. */
export function takePictures(renderer, scene, player, corners, { aimed, absent }) {
  const frame = renderer.getRenderTarget();
  const viewport = renderer.getCurrentViewport(new Vector4());
  const screen = new Vector2(viewport.z, viewport.w);
  const largest = Math.min(renderer.capabilities.maxTextureSize, 8192);
  const front = frontPlane(corners, new Vector3().setFromMatrixPosition(player.matrixWorld));
  const hidden = absent.filter((object) => object.visible);
  const { clippingPlanes, autoClear } = renderer;
  const [face, level] = [renderer.getActiveCubeFace(), renderer.getActiveMipmapLevel()];
  try {
    for (const object of hidden) object.visible = false;
    renderer.clippingPlanes = front ? [...clippingPlanes, front] : clippingPlanes;
    renderer.autoClear = true;
    return frameWall(corners, player, screen, { aimed, largest }).map(({ camera, grid, keep }) => {
      const target = targetLike(renderer, frame, keep.getSize(new Vector2()));
      // Cropping by the viewport leaves points, lines and flat backgrounds as they are on screen.
      target.viewport.set(-keep.min.x, -keep.min.y, grid.x, grid.y);
      skipToWall(camera, corners);
      renderer.setRenderTarget(target);
      renderer.render(scene, camera);
      return { target, projector: projectorOf(camera, target) };
    });
  } finally {
    for (const object of hidden) object.visible = true;
    Object.assign(renderer, { clippingPlanes, autoClear });
    renderer.setRenderTarget(frame, face, level);
  }
}

/** The wall shows its picture untouched, so that must hold just what the frame would. */
function targetLike(renderer, frame, { x, y }) {
  const { antialias, stencil } = renderer.getContextAttributes();
  const target = new WebGLRenderTarget(x, y, {
    samples: frame ? frame.samples : 4 * antialias,
    stencilBuffer: frame ? frame.stencilBuffer : stencil,
    resolveDepthBuffer: false,
  });
  if (frame) {
    target.texture.type = frame.texture.type;
    target.texture.colorSpace = frame.texture.colorSpace;
  } else {
    // Only with this flag does a target get the canvas's tone mapping, colour space and fog.
    target.isXRRenderTarget = true;
    target.texture.colorSpace = renderer.outputColorSpace;
    target.texture.internalFormat = 'RGBA8';
  }
  return target;
}

function projectorOf(camera, { viewport, width, height }) {
  const [halfWidth, halfHeight] = [viewport.z / 2, viewport.w / 2];
  return new Matrix4()
    .makeScale(halfWidth / width, halfHeight / height, 1)
    .setPosition((viewport.x + halfWidth) / width, (viewport.y + halfHeight) / height, 0)
    .multiply(camera.projectionMatrix)
    .multiply(camera.matrixWorldInverse);
}
