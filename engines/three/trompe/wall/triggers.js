// The places that have a wall painted as the player enters them.

import { Vector3 } from 'three';

/**
 * @import { Box3, Object3D } from 'three'
 * @typedef {(point: Vector3) => boolean} Region
 */

export class Triggers {
  /** @type {Set<{ holds: Region, once: boolean, player: Object3D, inside: boolean }>} */
  #all = new Set();

  /**
   * @param {Region} holds
   * @param {Object3D} camera
   * @param {import('../index.js').TriggerOptions} options
   */
  add(holds, camera, { once = true, player = camera } = {}) {
    const trigger = { holds, once, player, inside: false };
    this.#all.add(trigger);
    return { remove: () => void this.#all.delete(trigger) };
  }

  /** @param {() => void} onEntering */
  update(onEntering) {
    for (const trigger of this.#all) {
      const inside = trigger.holds(trigger.player.getWorldPosition(new Vector3()));
      if (inside && !trigger.inside) {
        onEntering();
        if (trigger.once) this.#all.delete(trigger);
      }
      trigger.inside = inside;
    }
  }

  clear() {
    this.#all.clear();
  }
}

/**
 * @param {Object3D} object
 * @param {Box3} box In its own frame.
 * @param {number} distance In the world.
 * @returns {Region}
 */
export function regionNear(object, box, distance) {
  return (point) => {
    const nearest = object.worldToLocal(point.clone()).clamp(box.min, box.max);
    return object.localToWorld(nearest).distanceTo(point) <= distance;
  };
}
