import type { Object3D, PerspectiveCamera, Scene } from 'three';
import type { Horizon } from '../index.js';

/** A WebGLRenderer for 'trompe/tools', and a WebGPURenderer for 'trompe/tools/webgpu'. */
export interface AnyRenderer {
  domElement: unknown;
  render(scene: Scene, camera: PerspectiveCamera): unknown;
}

export type Reason =
  | 'hidden'
  | 'additive'
  | 'skinned'
  | 'moves'
  | 'on a camera'
  | 'sky or overlay'
  | 'wireframe'
  | 'placed by its shader'
  | 'points, lines or a sprite'
  | 'filtered out';

export interface LeftOut {
  object: Object3D;
  name: string;
  reason: Reason;
}

export interface ExportOptions {
  /** Also has the browser save the level, under this file name. */
  download?: string;
  /** Writes each distinct mesh once, for `trompe bake --kit`. */
  kit?: boolean;
  /**
   * Called for each mesh, with why it would be left out, or null. True takes it, false leaves it out,
   * and undefined agrees.
   */
  filter?: (object: Object3D, reason: Reason | null) => boolean | undefined;
  /** For how many frames it watches for what moves. Default 10. */
  frames?: number;
  /** What custom shaders draw shares this many texels, squared. Default 4096. */
  resolution?: number;
}

/** The scene as it stands in the world, as a GLB for `trompe bake`. Let the game run meanwhile. */
export function exportLevel(
  scene: Object3D,
  renderer: AnyRenderer,
  options?: ExportOptions,
): Promise<Uint8Array<ArrayBuffer> & { leftOut: LeftOut[] }>;

/** Give it the `filter` that the level was exported with. */
export interface CheckOptions extends Pick<ExportOptions, 'filter' | 'frames'> {
  /** Where the camera is put. Default: where it is, turned to eight headings. */
  views?: Object3D[];
  /** Draws one of the game's frames, such as `() => composer.render()`. */
  render?: () => void;
  /** The raised far plane. Default: beyond all of the scene. */
  far?: number;
  /** Lays the worst pair and the figures over the page, until they are clicked. */
  show?: boolean;
}

/** In a mean view. */
export interface Saving {
  raised: number;
  withHorizon: number;
  saved: number;
}

export interface Check {
  /** Whether `error` is at most 5 and below `errorWithout`, and `worst.error` is at most 10. */
  passed: boolean;
  /**
   * Out of 255: the mean difference from the raised far plane's picture, over what is distant.
   * That picture lacks `leftOut`.
   */
  error: number;
  /** The same with no horizon. */
  errorWithout: number;
  /** What `exportLevel` leaves out, and lay wholly beyond the far plane in a view. */
  leftOut: LeftOut[];
  /** The error against the picture that has those too. */
  errorWithLeftOut: number;
  /** The pictures are data URLs. */
  worst: { view: number; error: number; raised: string; withHorizon: string };
  drawCalls: Saving;
  triangles: Saving;
}

/** Draws views with the horizon, and with the far plane raised instead. */
export function checkHorizon(
  scene: Scene,
  renderer: AnyRenderer,
  camera: PerspectiveCamera,
  horizon: Horizon,
  options?: CheckOptions,
): Promise<Check>;
