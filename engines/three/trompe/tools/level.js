// exportLevel: from a running scene to the GLB that `trompe bake` reads.

import { Object3D } from 'three';
import { NO_FOG } from '../horizon/names.js';
import { modelName } from '../parts/model-name.js';
import { ignoresFog } from '../placements.js';
import { Capture, surfaceArea } from './capture.js';
import { Glb } from './glb.js';
import { PlainMaterials } from './materials.js';
import { Offscreen } from './offscreen.js';
import { isPosed } from './sections.js';
import { survey } from './survey.js';

/**
 * @import { Copy } from '../placements.js'
 * @import { Sample } from './capture.js'
 * @import { LeftOut } from './index.js'
 * @import { Shaders } from './offscreen.js'
 * @import { Placement } from './survey.js'
 *
 * @typedef {object} Model The copies that share one mesh of the file.
 * @property {Sample[]} samples
 * @property {boolean} [ownColor] Whether a shader has drawn its one copy's colour into it.
 */

const MOST_CAPTURES = 1024; // Copies of a mesh that get a picture each, if their shader varies.

/**
 * @param {Shaders} shaders
 * @returns {typeof import('./index.js').exportLevel}
 */
export function levelExporter(shaders) {
  return async function exportLevel(scene, renderer, options = {}) {
    const { kit = false, resolution = 4096, download } = options;
    if (!scene?.isObject3D || !renderer)
      throw new Error('trompe: exportLevel takes a scene and its renderer');
    if (!(resolution >= 1))
      throw new Error(`trompe: resolution is a number of texels, not ${resolution}`);
    shaders.check(renderer);
    await /** @type {any} */ (renderer).init?.();
    const { placements, leftOut, toCanvas } = await survey(scene, options);
    if (leftOut.length) console.info(`trompe: left out of the level:\n${summaryOf(leftOut)}`);
    if (placements.length === 0) throw new Error('trompe: the scene has no mesh to export');
    const writer = new LevelWriter(new Offscreen(renderer, shaders), toCanvas, kit);
    const bytes = await writer.write(kit ? placements : placements.flatMap(byFog), resolution ** 2);
    if (download) {
      const href = URL.createObjectURL(new Blob([bytes], { type: 'model/gltf-binary' }));
      Object.assign(document.createElement('a'), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
    return Object.assign(bytes, { leftOut });
  };
}

class LevelWriter {
  #glb = new Glb();
  /** @type {Map<Object3D | null, { name: string, meshes: object[], children: Set<Object3D> }>} */
  #tree = new Map([[null, { name: '', meshes: [], children: new Set() }]]);
  #plain;
  #capture;
  #shaders;
  #isKit;

  /**
   * @param {Offscreen} offscreen
   * @param {boolean} toCanvas
   * @param {boolean} isKit
   */
  constructor(offscreen, toCanvas, isKit) {
    this.#plain = new PlainMaterials(this.#glb, offscreen);
    this.#capture = new Capture(offscreen, toCanvas);
    this.#shaders = offscreen.shaders;
    this.#isKit = isKit;
  }

  /**
   * @param {Placement[]} placements
   * @param {number} texels For all that shaders draw. They are shared out by area.
   */
  async write(placements, texels) {
    try {
      const models = [];
      for (const samples of await this.#grouped(placements)) {
        models.push(...(await about(samples[0].placement, () => this.#modelsOf(samples))));
      }
      const areas = models.map(({ samples: [first] }) => {
        return first.placement.sections.map((each) =>
          this.#isShaded(each) ? surfaceArea(first, each) : 0,
        );
      });
      const density = texels / (areas.flat().reduce((sum, area) => sum + area, 0) || 1);
      for (const [at, model] of models.entries()) {
        await about(model.samples[0].placement, () =>
          this.#place(
            model,
            areas[at].map((area) => area * density),
          ),
        );
      }
    } finally {
      this.#capture.dispose();
    }
    return this.#glb.bytes(this.#nodesBelow(null));
  }

  /** @param {Placement['sections'][0]} section */
  #isShaded({ material }) {
    return this.#shaders.hasOwnShader(material);
  }

  /**
   * The copies of each distinct mesh.
   * @param {Placement[]} placements
   */
  async #grouped(placements) {
    /** @type {Map<string, Sample[]>} */
    const groups = new Map();
    for (const placement of placements) {
      const { mesh, geometry, sections, copies } = placement;
      const words = [this.#isKit ? nameOf(placement) : isPosed(mesh) ? mesh.uuid : geometry.uuid];
      for (const section of this.#isKit ? [] : sections) {
        const { start, count, material } = section;
        const paint = this.#isShaded(section)
          ? material.uuid
          : await about(placement, () => this.#plain.indexOf(material));
        words.push(
          `${start} ${count} ${paint} ${material.side} ${material.vertexColors} ${mapKey(material)}`,
        );
      }
      const samples = groups.get(words.join()) ?? [];
      groups.set(words.join(), samples);
      for (const copy of copies) samples.push({ placement, copy });
    }
    return [...groups.values()];
  }

  /**
   * @param {Sample[]} samples
   * @returns {Promise<Model[]>}
   */
  async #modelsOf(samples) {
    const { sections, path } = samples[0].placement;
    if (this.#isKit) {
      // The baker goes by a model's largest copy for its finest LOD.
      const sizes = samples.map(({ placement, copy }) =>
        placement.matrix.clone().multiply(copy.matrix).getMaxScaleOnAxis(),
      );
      const largest = sizes.reduce((best, size, at) => (size > sizes[best] ? at : best), 0);
      const names = new Map(samples.map((each) => [givenName(each.placement), each]));
      names.delete('');
      return [{ samples: [...new Set([samples[largest], ...names.values()])] }];
    }
    for (const section of samples.length > 1 ? sections : []) {
      if (!this.#isShaded(section) || (await this.#capture.areAlike(samples, section))) continue;
      if (samples.length <= MOST_CAPTURES)
        return samples.map((each) => ({ samples: [each], ownColor: true }));
      console.warn(
        `trompe: a shader varies the ${samples.length} copies of '${path.at(-1)?.name}'; all look like the first`,
      );
    }
    return [{ samples }];
  }

  /**
   * @param {Model} model
   * @param {number[]} texels For each section.
   */
  async #place({ samples, ownColor = false }, texels) {
    const [first] = samples;
    const { mesh, sections, path } = first.placement;
    const primitives = [];
    for (const [at, section] of sections.entries()) {
      const primitive = this.#isShaded(section)
        ? this.#capture.primitiveOf(this.#glb, first, section, { texels: texels[at], ownColor })
        : this.#plain.primitiveOf(mesh, section);
      primitives.push(await primitive);
    }
    const index = this.#glb.mesh(
      this.#isKit ? nameOf(first.placement) : path[path.length - 1].name,
      primitives,
    );
    /** @type {Map<Placement, Copy[]>} */
    const copies = new Map();
    for (const { placement, copy } of samples) {
      const own = ownColor || this.#isKit ? { ...copy, color: null } : copy;
      if (!copies.get(placement)?.push(own)) copies.set(placement, [own]);
    }
    for (const [placement, own] of copies) {
      let node = this.#nodeOf(null, '');
      for (const { object, name } of placement.path) {
        node.children.add(object);
        node = this.#nodeOf(object, name);
      }
      for (const each of this.#glb.nodes(index, placement.matrix, own)) node.meshes.push(each);
    }
  }

  /**
   * @param {Object3D | null} object
   * @param {string} name
   */
  #nodeOf(object, name) {
    const node = this.#tree.get(object) ?? { name, meshes: [], children: new Set() };
    this.#tree.set(object, node);
    return node;
  }

  /**
   * Writes them. A mesh's matrix is the world's, so the nodes above it have only names.
   * @param {Object3D | null} parent
   * @returns {number[]}
   */
  #nodesBelow(parent) {
    return Array.from(this.#nodeOf(parent, '').children).flatMap((object) => {
      const { name, meshes } = this.#nodeOf(object, '');
      const children = this.#nodesBelow(object);
      const own = meshes.map((node) => this.#glb.add('nodes', { ...node, name }));
      return children.length ? [...own, this.#glb.add('nodes', { name, children })] : own;
    });
  }
}

/**
 * What takes no fog goes below a node whose name says so, since glTF has no word for it.
 * @param {Placement} placement
 * @returns {Placement[]}
 */
function byFog(placement) {
  const { sections, path } = placement;
  const clear = sections.filter(({ material }) => ignoresFog(material));
  const own = path[path.length - 1];
  const steps = [
    { object: new Object3D(), name: NO_FOG },
    { ...own, object: new Object3D() },
  ];
  return [
    { ...placement, sections: sections.filter((each) => !clear.includes(each)) },
    { ...placement, sections: clear, path: [...path.slice(0, -1), ...steps] },
  ].filter((each) => each.sections.length > 0);
}

/** @param {Placement} placement */
function nameOf({ mesh, geometry, sections }) {
  const batch = 'isBatchedMesh' in mesh ? `-${sections[0].start}` : '';
  return modelName(geometry, mesh.material) + batch;
}

/** @param {Placement} placement */
function givenName({ mesh }) {
  return String(mesh.userData.name || mesh.name);
}

/** @param {any} material */
function mapKey({ map, emissiveMap, flatShading }) {
  return [map?.uuid, emissiveMap?.uuid, flatShading].join();
}

/**
 * Names the mesh in any error.
 * @template T
 * @param {Placement} placement
 * @param {() => Promise<T>} action
 */
function about({ path }, action) {
  return action().catch((cause) => {
    const message = `trompe: cannot export '${path.at(-1)?.name}': ${cause.message}. A filter can leave it out`;
    throw new Error(message, { cause });
  });
}

/** @param {LeftOut[]} leftOut */
function summaryOf(leftOut) {
  const lines = [...new Set(leftOut.map(({ reason }) => reason))].map((reason) => {
    const names = leftOut.filter((each) => each.reason === reason).map(({ name }) => name);
    return `  ${reason} (${names.length}): ${names.slice(0, 8).join(', ')}${names.length > 8 ? ', …' : ''}`;
  });
  return lines.join('\n');
}
