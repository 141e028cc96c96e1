import type { GLTF } from '@gltf-transform/core';
import { Color, type Material, type Mesh, type Object3D, SRGBColorSpace } from 'three';
import type { GLTFParser } from 'three/addons/loaders/GLTFLoader.js';
import { extensionOf } from './document.js';

interface Extension {
  diffuseTransmissionFactor?: number;
  diffuseTransmissionTexture?: GLTF.ITextureInfo;
  diffuseTransmissionColorFactor?: number[];
  diffuseTransmissionColorTexture?: GLTF.ITextureInfo;
}

/** Each of the scene's materials, with its index in the file and an object that has it. The loader makes copies. */
export function materialsIn(
  scene: Object3D,
  parser: GLTFParser,
): { material: Material; index: number; owner: Object3D }[] {
  const owners = new Map<Material, Object3D>();
  scene.traverse((object) => 'material' in object && owners.set((object as Mesh).material as Material, object));
  return [...owners].map(([material, owner]) => ({
    material,
    owner,
    index: parser.associations.get(material)?.materials ?? -1,
  }));
}

/** KHR_materials_diffuse_transmission, which GLTFLoader passes over. */
export async function addDiffuseTransmission(scene: Object3D, parser: GLTFParser): Promise<void> {
  for (const { material, index } of materialsIn(scene, parser)) {
    const definition = parser.json.materials?.[index];
    const extension = definition && extensionOf<Extension>(definition, 'KHR_materials_diffuse_transmission');
    if (!extension) continue;
    const { diffuseTransmissionTexture: map, diffuseTransmissionColorTexture: colorMap } = extension;
    const properties = {
      diffuseTransmission: extension.diffuseTransmissionFactor ?? 0,
      diffuseTransmissionColor: new Color().fromArray(extension.diffuseTransmissionColorFactor ?? [1, 1, 1]),
    };
    if (map) await parser.assignTexture(properties, 'diffuseTransmissionMap', map);
    if (colorMap) await assignColorMap(parser, properties, colorMap);
    Object.assign(material, properties);
  }
}

function assignColorMap(parser: GLTFParser, properties: object, map: GLTF.ITextureInfo): Promise<unknown> {
  const assign = parser.assignTexture as (...parameters: unknown[]) => Promise<unknown>;
  return assign.call(parser, properties, 'diffuseTransmissionColorMap', map, SRGBColorSpace);
}
