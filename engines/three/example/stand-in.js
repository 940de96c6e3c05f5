// Something to look at until you load your own level: the horizon's finest tiles, as plain meshes.
// It reads the add-on's internals, which a game has no need of.

import * as THREE from 'three';
import { copiedMeshesOf, rootsOf } from '../trompe/horizon/tiles.js';
import { finished } from '../trompe/slices.js';
import { inflate } from '../trompe/zlib.js';
import { boxesOf, geometryOf } from './tile-geometry.js';

/**
 * @import { HorizonData, PageData } from '../trompe/horizon/file.js'
 * @import { Tile } from '../trompe/horizon/tiles.js'
 * @typedef {{ tile: Tile, box: THREE.Box3, mesh: THREE.Mesh<THREE.BufferGeometry, THREE.Material[]> | null, maps: Maps }} Leaf
 * @typedef {(THREE.Texture | null)[]} Maps Of colour and of emission.
 */

const STONE = 0xd9c3b0;
const DOWN = new THREE.Vector3(0, -1, 0);

export class StandIn extends THREE.Group {
  /** @type {THREE.Box3[]} Each instance's, in the world. */
  boxes = [];
  bounds = new THREE.Box3();
  /** @type {Leaf[]} */
  #leaves;
  #data;
  #shared;

  /** @param {HorizonData} data */
  constructor(data) {
    super();
    this.#data = data;
    this.#shared = mapsOf(data.pages[data.shared_page]);
    const [x, y, z] = data.origin;
    this.position.set(x, z, -y);
    this.rotation.x = -Math.PI / 2;
    this.updateMatrixWorld();
    /** @type {(tile: Tile) => Tile[]} */
    const leavesOf = (tile) => (tile.children.length ? tile.children.flatMap(leavesOf) : [tile]);
    this.#leaves = rootsOf(data, /** @type {any} */ (null), finished(copiedMeshesOf(data)))
      .flatMap(leavesOf)
      .map((tile) => {
        return {
          tile,
          box: new THREE.Box3().setFromArray(tile.box).applyMatrix4(this.matrixWorld),
          mesh: null,
          maps: [],
        };
      });
    for (const { tile, box } of this.#leaves) {
      this.bounds.union(box);
      const [instances] = finished(tile.instances());
      for (const own of boxesOf(instances)) this.boxes.push(own.applyMatrix4(this.matrixWorld));
    }
  }

  /**
   * Builds the tiles within `reach` of a point, and frees those that are far beyond it.
   * @param {THREE.Vector3} point
   * @param {number} reach
   */
  async streamAround(point, reach) {
    const building = [];
    for (const leaf of this.#leaves) {
      const distance = leaf.box.distanceToPoint(point);
      if (distance < reach && !leaf.mesh) building.push(this.#build(leaf));
      if (distance < 2 * reach || !leaf.mesh?.parent) continue;
      for (const each of [leaf.mesh.geometry, ...leaf.mesh.material, ...leaf.maps]) each?.dispose();
      leaf.mesh.removeFromParent();
      leaf.maps = [];
      leaf.mesh = null;
    }
    await Promise.all(building);
  }

  /**
   * The height of the highest surface at a point, or that of the level's foot.
   * @param {THREE.Vector3} point
   */
  groundAt({ x, z }) {
    const ray = new THREE.Raycaster(new THREE.Vector3(x, this.bounds.max.y + 1, z), DOWN);
    return ray.intersectObjects(this.children)[0]?.point.y ?? this.bounds.min.y;
  }

  /** @param {Leaf} leaf */
  async #build(leaf) {
    const { tile } = leaf;
    const own = geometryOf(finished(tile.instances())[0]);
    const mesh = (leaf.mesh = new THREE.Mesh(own, /** @type {THREE.Material[]} */ ([])));
    leaf.maps = await mapsOf(tile.page?.data);
    const pages = [[], await this.#shared, leaf.maps];
    mesh.material = pages.map((maps) => this.#materialOf(maps, tile.blended));
    mesh.castShadow = mesh.receiveShadow = true;
    this.add(mesh);
    mesh.updateMatrixWorld();
  }

  /**
   * @param {Maps} maps
   * @param {boolean} transparent
   */
  #materialOf([map = null, emissiveMap = null], transparent) {
    return new THREE.MeshStandardMaterial({
      color: this.#data.lit ? 0xffffff : STONE,
      map,
      emissive: emissiveMap ? 0xffffff : 0,
      emissiveMap,
      emissiveIntensity: this.#data.emission_scale,
      vertexColors: true,
      flatShading: true,
      side: THREE.DoubleSide,
      transparent,
    });
  }
}

/**
 * @param {PageData | undefined} page
 * @returns {Promise<Maps>}
 */
async function mapsOf(page) {
  if (!page) return [];
  const { width, height } = page;
  const streams = [page.color, page.emission].filter(({ length }) => length);
  const images = await Promise.all(streams.map((each) => inflate(each, 4 * width * height)));
  return images.map((texels) =>
    Object.assign(new THREE.DataTexture(new Uint8Array(texels), width, height), {
      colorSpace: THREE.SRGBColorSpace,
      magFilter: THREE.LinearFilter,
      minFilter: THREE.LinearMipmapLinearFilter,
      generateMipmaps: true,
      needsUpdate: true,
    }),
  );
}
