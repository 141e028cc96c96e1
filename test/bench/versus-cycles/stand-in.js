// Blender reads no three.js module, and Debian's reads no compressed glTF. Such a scene is written out as a plain GLB,
// which both renderers then draw. It keeps every factor that Blender reads, and the base colour, metal-rough, normal
// and emissive textures.
import { Document, NodeIO } from '@gltf-transform/core';
import {
  KHRLightsPunctual,
  KHRMaterialsClearcoat,
  KHRMaterialsEmissiveStrength,
  KHRMaterialsIOR,
  KHRMaterialsSpecular,
  KHRMaterialsTransmission,
  KHRMaterialsVolume,
  KHRONOS_EXTENSIONS,
  KHRTextureTransform,
} from '@gltf-transform/extensions';
import sharp from 'sharp';
import { Quaternion, Vector3 } from 'three';

/** @import { FlatImage, FlatLight, FlatMaterial, FlatMesh, FlatScene } from '@rayfabric/scene' */

const WRAPS = { repeat: 10497, clamp: 33071, mirror: 33648 };
const FILTERS = { nearest: 9728, linear: 9729 };
const SLOTS = { baseColor: 'BaseColor', roughness: 'MetallicRoughness', normal: 'Normal', emissive: 'Emissive' };

/** @type {(image: FlatImage) => Promise<Buffer>} */
const toPng = ({ width, height, rgba }) =>
  sharp(rgba, { raw: { width, height, channels: 4 } })
    .png()
    .toBuffer();

/** @type {(document: Document, flat: FlatMaterial) => Promise<import('@gltf-transform/core').Material>} */
async function materialOf(document, flat) {
  const material = document.createMaterial();
  const use = document.createExtension.bind(document);
  const extend = (/** @type {import('@gltf-transform/core').ExtensionProperty} */ property) =>
    material.setExtension(property.extensionName, property);
  const glow = Math.max(1, ...flat.emissive);
  material
    .setBaseColorFactor([...flat.baseColor, flat.alpha])
    .setMetallicFactor(flat.metallic)
    .setRoughnessFactor(flat.roughness)
    .setEmissiveFactor(flat.emissive.map((value) => value / glow))
    .setAlphaMode(flat.alphaMode.toUpperCase())
    .setAlphaCutoff(flat.alphaCutoff)
    .setDoubleSided(true);
  extend(use(KHRMaterialsEmissiveStrength).createEmissiveStrength().setEmissiveStrength(glow));
  extend(use(KHRMaterialsIOR).createIOR().setIOR(flat.ior));
  extend(use(KHRMaterialsSpecular).createSpecular().setSpecularFactor(flat.specular));
  extend(use(KHRMaterialsTransmission).createTransmission().setTransmissionFactor(flat.transmission));
  extend(
    use(KHRMaterialsClearcoat)
      .createClearcoat()
      .setClearcoatFactor(flat.clearcoat)
      .setClearcoatRoughnessFactor(flat.clearcoatRoughness),
  );
  if (flat.thickness > 0) extend(use(KHRMaterialsVolume).createVolume().setThicknessFactor(flat.thickness));
  for (const [slot, name] of Object.entries(SLOTS)) {
    const texture = flat.textures[slot];
    if (!texture) continue;
    material[`set${name}Texture`](
      document
        .createTexture()
        .setMimeType('image/png')
        .setImage(await toPng(texture.image)),
    );
    const [a, b, c, d, e, f] = texture.transform;
    const turn = Math.atan2(-b, a);
    const transform = document.createExtension(KHRTextureTransform).createTransform();
    transform
      .setOffset([e, f])
      .setRotation(turn)
      .setScale([Math.hypot(a, b), c * Math.sin(turn) + d * Math.cos(turn)]);
    const info = material[`get${name}TextureInfo`]().setExtension(transform.extensionName, transform);
    info.setTexCoord(texture.uvSet).setWrapS(WRAPS[texture.wrapU]).setWrapT(WRAPS[texture.wrapV]);
    info.setMagFilter(FILTERS[texture.filter]).setMinFilter(FILTERS[texture.filter]);
  }
  return material;
}

/** @type {(document: Document, mesh: FlatMesh) => import('@gltf-transform/core').Primitive} */
function primitiveOf(document, { positions, indices, normals, colors, uvs }) {
  /** @type {(type: 'SCALAR' | 'VEC2' | 'VEC3' | 'VEC4', array?: Float32Array | Uint32Array) => import('@gltf-transform/core').Accessor | null} */
  const accessor = (type, array) => (array ? document.createAccessor().setType(type).setArray(array) : null);
  const primitive = document
    .createPrimitive()
    .setIndices(accessor('SCALAR', indices))
    .setAttribute('POSITION', accessor('VEC3', positions))
    .setAttribute('NORMAL', accessor('VEC3', normals))
    .setAttribute('COLOR_0', accessor('VEC4', colors));
  for (const [set, values] of uvs.entries()) primitive.setAttribute(`TEXCOORD_${set}`, accessor('VEC2', values));
  return primitive;
}

/** @type {(document: Document, flat: Exclude<FlatLight, { kind: 'rectangle' }>) => import('@gltf-transform/core').Node} */
function lightOf(document, flat) {
  const power = flat.kind === 'directional' ? flat.lux : flat.candela;
  const intensity = Math.max(1, ...power);
  const light = document.createExtension(KHRLightsPunctual).createLight().setType(flat.kind);
  light.setIntensity(intensity).setColor(power.map((value) => value / intensity));
  if (flat.kind === 'spot') light.setInnerConeAngle(flat.innerConeRadians).setOuterConeAngle(flat.outerConeRadians);
  const node = document.createNode().setExtension(light.extensionName, light);
  if (flat.kind !== 'directional') node.setTranslation([...flat.position]);
  if (flat.kind === 'point') return node;
  return node.setRotation(
    new Quaternion().setFromUnitVectors(new Vector3(0, 0, -1), new Vector3(...flat.direction)).toArray(),
  );
}

/** @type {(path: string, flat: FlatScene) => Promise<void>} */
export async function writeStandIn(path, flat) {
  const document = new Document();
  document.createBuffer();
  const scene = document.createScene();
  const materials = await Promise.all(flat.materials.map((material) => materialOf(document, material)));
  for (const { mesh, material, matrices } of flat.instances) {
    const copied = document
      .createMesh()
      .addPrimitive(primitiveOf(document, flat.meshes[mesh]).setMaterial(materials[material]));
    for (let at = 0; at < matrices.length; at += 16) {
      scene.addChild(
        document
          .createNode()
          .setMesh(copied)
          .setMatrix([...matrices.subarray(at, at + 16)]),
      );
    }
  }
  for (const light of flat.lights) if (light.kind !== 'rectangle') scene.addChild(lightOf(document, light));
  const { matrix, halfHeight, near } = flat.camera;
  const camera = document
    .createCamera()
    .setYFov(2 * Math.atan(halfHeight))
    .setZNear(Math.max(near, 1e-4))
    .setZFar(1e6);
  scene.addChild(
    document
      .createNode()
      .setCamera(camera)
      .setMatrix([...matrix]),
  );
  await new NodeIO().registerExtensions(KHRONOS_EXTENSIONS).write(path, document);
}
