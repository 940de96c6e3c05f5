import { MathUtils, Raycaster, Vector3 } from 'three';

/** Keys move a camera and dragging turns it. It bumps into `obstacle`. */
export class Walker {
  #keys = new Set();

  constructor(camera, canvas, { speed, obstacle }) {
    Object.assign(this, { camera, speed, obstacle });
    camera.rotation.order = 'YXZ';
    addEventListener('keydown', ({ code }) => this.#keys.add(code));
    addEventListener('keyup', ({ code }) => this.#keys.delete(code));
    addEventListener('blur', () => this.#keys.clear());
    canvas.addEventListener('pointermove', ({ buttons, movementX, movementY }) => {
      if (!buttons) return;
      camera.rotation.y -= movementX / 300;
      camera.rotation.x = MathUtils.clamp(camera.rotation.x - movementY / 300, -1.5, 1.5);
    });
  }

  update(seconds) {
    const { camera, speed, obstacle } = this;
    const axis = (more, less) => this.#keys.has(`Key${more}`) - this.#keys.has(`Key${less}`);
    const way = new Vector3(axis('D', 'A'), axis('E', 'Q'), axis('S', 'W'));
    if (way.length() === 0) return;
    way.normalize().applyAxisAngle(camera.up, camera.rotation.y);
    const step = speed * seconds * (this.#keys.has('ShiftLeft') ? 12 : 1);
    const ahead = new Raycaster(camera.position, way, 0, step + speed / 4);
    if (ahead.intersectObject(obstacle).length === 0) camera.position.addScaledVector(way, step);
  }
}
