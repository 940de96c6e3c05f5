import type {
  Box3,
  Color,
  ColorRepresentation,
  Object3D,
  PerspectiveCamera,
  Vector3,
} from 'three';
import { EventDispatcher, LOD } from 'three';

export interface HorizonOptions {
  /** Replaces the fog's colour. */
  color?: ColorRepresentation | null;
}

/**
 * Draws a level's silhouettes beyond the far plane. Add it to the scene where the level is.
 * It follows the scene's fog and each camera's far plane.
 */
export class Horizon extends LOD {
  /** Fetches a horizon.bin. */
  static load(url: string | URL, options?: HorizonOptions): Promise<Horizon>;
  /** From the content of a horizon.bin. */
  constructor(buffer: ArrayBuffer, options?: HorizonOptions);
  /** Replaces the fog's colour, unless null. */
  color: Color | null;
  /** The far plane that it was baked for. */
  readonly distance: number;
  /** Removes it from the scene and frees its GPU memory. */
  dispose(): void;
}

export interface PaintedWallOptions {
  /** 'auto' paints what is on screen on the screen's own pixels; 'aimed' always aims a camera. */
  framing?: 'auto' | 'aimed';
  /** Whether a Raycaster hits the wall while it is painted. It never does otherwise. */
  solid?: boolean;
  /** Objects that are never in the picture. */
  leaveOut?: Object3D[];
}

export interface TriggerOptions {
  /** If false, the trigger is armed again each time that the player leaves. Default true. */
  once?: boolean;
  /** What sets it off. Default: the camera. */
  player?: Object3D;
}

export interface Trigger {
  remove(): void;
}

export interface PaintedWallEventMap {
  /** After the first frame in which the wall wears a new picture. */
  painted: {};
  /** When a painted wall is cleared. */
  cleared: {};
}

/** Hides a wall until `paint()`, when it appears wearing a picture of what is behind it. */
export class PaintedWall extends EventDispatcher<PaintedWallEventMap> {
  constructor(wall: Object3D, camera: PerspectiveCamera, options?: PaintedWallOptions);
  readonly painted: boolean;
  /** Where in the world the picture lines up. It moves with the wall. */
  readonly spot: Vector3 | null;
  /** How far the camera is from `spot`; infinite while the wall is clear. */
  readonly distanceFromSpot: number;
  /** From 1, the picture, to 0, the wall's own material. A new painting starts at 1. */
  opacity: number;
  /** Takes a new picture, and shows the wall wearing it, in the camera's next frame. */
  paint(): void;
  /** Hides the wall and drops its picture, at once. */
  clear(): void;
  /** Paints when the player comes within `distance` of the wall. Needs `update()`. */
  paintWhenNear(distance: number, options?: TriggerOptions): Trigger;
  /** Paints when the player enters a box, or the box around an object. Needs `update()`. */
  paintOnEntering(volume: Box3 | Object3D, options?: TriggerOptions): Trigger;
  /** Checks the triggers. Call it once a frame. */
  update(): void;
  /** Clears the wall, removes its triggers, and leaves its objects as they were found. */
  dispose(): void;
}
