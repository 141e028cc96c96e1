import type { GLTF } from '@gltf-transform/core';
import { malformed, SceneError } from '../../errors.js';
import { checkLimit, LIMITS } from '../../limits.js';
import type { WarningListener } from '../../options.js';
import { extensionOf, type GltfDocument } from './document.js';

const DRAWN_EXTENSIONS = new Set([
  'CESIUM_RTC',
  'EXT_materials_bump',
  'EXT_mesh_gpu_instancing',
  'EXT_meshopt_compression',
  'EXT_texture_avif',
  'EXT_texture_webp',
  'KHR_animation_pointer',
  'KHR_draco_mesh_compression',
  'KHR_lights_punctual',
  'KHR_materials_anisotropy',
  'KHR_materials_clearcoat',
  'KHR_materials_diffuse_transmission',
  'KHR_materials_dispersion',
  'KHR_materials_emissive_strength',
  'KHR_materials_ior',
  'KHR_materials_iridescence',
  'KHR_materials_pbrSpecularGlossiness',
  'KHR_materials_sheen',
  'KHR_materials_specular',
  'KHR_materials_transmission',
  'KHR_materials_unlit',
  'KHR_materials_variants',
  'KHR_materials_volume',
  'KHR_mesh_quantization',
  'KHR_meshopt_compression',
  'KHR_node_visibility',
  'KHR_texture_basisu',
  'KHR_texture_transform',
]);
const LIGHTS = 'KHR_lights_punctual';
const METADATA_EXTENSIONS = new Set(['KHR_xmp', 'KHR_xmp_json_ld']);

type Collection =
  | 'accessors'
  | 'bufferViews'
  | 'cameras'
  | 'images'
  | 'lights'
  | 'materials'
  | 'meshes'
  | 'nodes'
  | 'scenes'
  | 'skins'
  | 'textures';

/** Finds the faults that would hang three's loader, or make it fail without saying why. */
export function validate(document: GltfDocument, warn: WarningListener): void {
  checkExtensions(document, warn);
  checkReferences(document);
  checkHierarchy(document);
}

function checkExtensions({ path, json }: GltfDocument, warn: WarningListener): void {
  const isUnknown = (name: string): boolean => !DRAWN_EXTENSIONS.has(name) && !METADATA_EXTENSIONS.has(name);
  const required = (json.extensionsRequired ?? []).filter(isUnknown).join(', ');
  if (required) {
    const message = `${path} requires the extension ${required}, which is not supported. Export it without.`;
    throw new SceneError('unsupported-extension', message);
  }
  for (const name of (json.extensionsUsed ?? []).filter(isUnknown)) warn(`${path}: the extension ${name} is ignored`);
}

function checkReferences({ path, json }: GltfDocument): void {
  const lights = extensionOf<{ lights?: unknown[] }>(json, LIGHTS)?.lights;
  const check = (place: string, collection: Collection, ...indices: (number | undefined)[]): void => {
    const count = (collection === 'lights' ? lights : json[collection])?.length ?? 0;
    const bad = indices.find(
      (index) => index !== undefined && !(Number.isInteger(index) && index >= 0 && index < count),
    );
    if (bad === undefined) return;
    throw malformed(path, `${place} refers to ${collection}[${bad}], which is out of range: there are ${count}`);
  };
  const checkTextures = (place: string, owner: object): void => {
    for (const [key, value] of Object.entries(owner)) {
      if (key === 'extras' || typeof value !== 'object' || value === null) continue;
      if (key.endsWith('Texture')) check(`${place}.${key}`, 'textures', value.index);
      else checkTextures(place, value);
    }
  };

  check('scene', 'scenes', json.scene);
  json.scenes?.forEach((scene, i) => {
    for (const node of scene.nodes ?? []) check(`scenes[${i}]`, 'nodes', node);
  });
  json.nodes?.forEach((node, i) => {
    const instancing = extensionOf<GLTF.IMeshPrimitive>(node, 'EXT_mesh_gpu_instancing');
    for (const child of node.children ?? []) check(`nodes[${i}]`, 'nodes', child);
    check(`nodes[${i}]`, 'meshes', node.mesh);
    check(`nodes[${i}]`, 'cameras', node.camera);
    check(`nodes[${i}]`, 'skins', node.skin);
    check(`nodes[${i}]`, 'lights', extensionOf<{ light?: number }>(node, LIGHTS)?.light);
    check(`nodes[${i}]`, 'accessors', ...Object.values(instancing?.attributes ?? {}));
  });
  json.meshes?.forEach((mesh, i) => {
    for (const { attributes, indices, material, targets = [] } of mesh.primitives) {
      check(`meshes[${i}]`, 'accessors', indices, ...[attributes, ...targets].flatMap(Object.values));
      check(`meshes[${i}]`, 'materials', material);
    }
  });
  json.skins?.forEach((skin, i) => {
    check(`skins[${i}]`, 'nodes', ...skin.joints);
    check(`skins[${i}]`, 'accessors', skin.inverseBindMatrices);
  });
  json.animations?.forEach(({ channels, samplers }, i) => {
    for (const { target } of channels) check(`animations[${i}]`, 'nodes', target.node);
    for (const { input, output } of samplers) check(`animations[${i}]`, 'accessors', input, output);
  });
  json.accessors?.forEach(({ bufferView, sparse }, i) => {
    check(`accessors[${i}]`, 'bufferViews', bufferView, sparse?.indices.bufferView, sparse?.values.bufferView);
  });
  json.materials?.forEach((material, i) => {
    checkTextures(`materials[${i}]`, material);
  });
  json.textures?.forEach((texture, i) => {
    check(`textures[${i}]`, 'images', texture.source);
  });
}

function checkHierarchy({ path, json: { nodes = [] } }: GltfDocument): void {
  const parents = new Map<number, number>();
  nodes.forEach((node, parent) => {
    for (const child of node.children ?? []) {
      if (parents.has(child)) {
        const holders = `nodes[${parents.get(child)}] and nodes[${parent}]`;
        throw malformed(path, `nodes[${child}] is a child of both ${holders}: the nodes form a cycle or share a child`);
      }
      parents.set(child, parent);
    }
  });
  // With one parent each, the nodes that no root leads to are those on or under a cycle.
  const unreached = new Set(parents.keys());
  let level = [...nodes.keys()].filter((node) => !parents.has(node));
  for (let depth = 1; level.length > 0; depth++) {
    checkLimit(path, depth, 'levels of nodes or more', LIMITS.nodeDepth, 'Flatten its hierarchy');
    level = level.flatMap((node) => nodes[node].children ?? []);
    for (const node of level) unreached.delete(node);
  }
  const [orphan] = unreached;
  if (orphan !== undefined) throw malformed(path, `the nodes form a cycle: nodes[${orphan}] has no root above it`);
}
