import { Document, NodeIO } from '@gltf-transform/core';
import { EXTMeshoptCompression, KHRDracoMeshCompression } from '@gltf-transform/extensions';
import { describeScene, loadScene } from '@rayfabric/scene';
import draco from 'draco3dgltf';
import { MeshoptEncoder } from 'meshoptimizer';
import { SphereGeometry } from 'three';
import { describe, expect, test } from 'vitest';
import {
  areaOf,
  cornersOf,
  flatten,
  gltf,
  gltfWithMaterial,
  image,
  near,
  TRIANGLE,
  trianglesOf,
  write,
} from './support.js';

const flattenJson = (json, ...rest) => flatten(write({ 'a.gltf': json }), ...rest);
const RED = [255, 0, 0, 255];
const BLUE = [0, 0, 255, 255];

describe('geometry', () => {
  test('quantised, interleaved and sparse accessors', async () => {
    const flat = await flattenJson(
      gltf((json, { add, primitive }) => {
        const padded = new Int16Array([0, 0, 0, 9, 32767, 0, 0, 9, 0, 0, 0, 9]);
        const position = add(padded, 'VEC3', { count: 3, normalized: true });
        json.bufferViews[position].byteStride = 8;
        const indices = { bufferView: add(new Uint8Array([2]), 'SCALAR'), componentType: 5121 };
        json.accessors[position].sparse = {
          count: 1,
          indices,
          values: { bufferView: add(new Int16Array([0, 32767, 0]), 'VEC3') },
        };
        primitive.attributes.POSITION = position;
      }),
    );
    expect(cornersOf(flat)).toEqual(TRIANGLE);
  });

  test.each([
    ['strip', 5, [0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0]],
    ['fan', 6, [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]],
  ])('a %s keeps its winding', async (_, mode, square) => {
    const flat = await flattenJson(
      gltf((_, { add, primitive }) =>
        Object.assign(primitive, { mode, attributes: { POSITION: add(square, 'VEC3') } }),
      ),
    );
    expect(trianglesOf(flat).map((triangle) => areaOf(triangle).z)).toEqual([0.5, 0.5]);
  });

  test.each([KHRDracoMeshCompression, EXTMeshoptCompression])(
    '$EXTENSION_NAME gives the same surface',
    async (extension) => {
      const sphere = new SphereGeometry(1, 16, 8);
      const document = new Document();
      const buffer = document.createBuffer();
      const accessor = (type, { array }) => document.createAccessor('', buffer).setType(type).setArray(array);
      const primitive = document
        .createPrimitive()
        .setAttribute('POSITION', accessor('VEC3', sphere.attributes.position));
      primitive.setIndices(accessor('SCALAR', sphere.index));
      document.createScene().addChild(document.createNode().setMesh(document.createMesh().addPrimitive(primitive)));
      await MeshoptEncoder.ready;
      const encoders = { 'draco3d.encoder': await draco.createEncoderModule(), 'meshopt.encoder': MeshoptEncoder };
      const io = new NodeIO().registerExtensions([extension]).registerDependencies(encoders);
      const volumeOf = async () => {
        const triangles = trianglesOf(await flatten(write({ 'a.glb': await io.writeBinary(document) })));
        return triangles.reduce((sum, triangle) => sum + areaOf(triangle).dot(triangle.points[0]) / 3, 0);
      };
      const plain = await volumeOf();
      document.createExtension(extension).setRequired(true);
      expect(plain).toBeGreaterThan(3.5);
      expect(await volumeOf()).toBeCloseTo(plain, 2);
    },
  );

  test('GPU instances and nodes that share a mesh all use one copy of it', async () => {
    const flat = await flattenJson(
      gltf((json, { add }) => {
        json.nodes[0].extensions = {
          EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: add([1, 0, 0, 2, 0, 0], 'VEC3') } },
        };
        json.nodes.push({ mesh: 0, translation: [3, 0, 0] });
        json.scenes[0].nodes.push(1);
      }),
    );
    expect(flat.meshes).toHaveLength(1);
    expect(trianglesOf(flat).map(({ points }) => points[0].x)).toEqual([1, 2, 3]);
  });

  test('a sheared node matrix is kept', async () => {
    const matrix = [1, 0, 0, 0, 2, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
    expect(cornersOf(await flattenJson(gltf((json) => Object.assign(json.nodes[0], { matrix }))))).toEqual([
      0, 0, 0, 1, 0, 0, 2, 1, 0,
    ]);
  });

  test('a morph target that moves only normals leaves the positions alone', async () => {
    const json = gltf((json, { add, primitive }) => {
      primitive.attributes.NORMAL = add([0, 0, 1, 0, 0, 1, 0, 0, 1], 'VEC3');
      primitive.targets = [{ POSITION: add([0, 0, 2, 0, 0, 2, 0, 0, 2], 'VEC3') }, { NORMAL: add(TRIANGLE, 'VEC3') }];
      json.meshes[0].weights = [0.5, 1];
    });
    expect(cornersOf(await flattenJson(json))).toEqual([0, 0, 1, 1, 0, 1, 0, 1, 1]);
  });
});

describe('materials', () => {
  test('no material is a white rough metal', async () => {
    expect((await flattenJson(gltf())).materials).toMatchObject([{ baseColor: [1, 1, 1], metallic: 1, roughness: 1 }]);
  });

  test('every extension reaches the flat material', async () => {
    const extensions = {
      KHR_materials_emissive_strength: { emissiveStrength: 4 },
      KHR_materials_ior: { ior: 2 },
      KHR_materials_specular: { specularFactor: 0.25, specularColorFactor: [2, 1, 0] },
      KHR_materials_transmission: { transmissionFactor: 0.75 },
      KHR_materials_volume: { thicknessFactor: 3, attenuationDistance: 5, attenuationColor: [0, 0.5, 1] },
      KHR_materials_dispersion: { dispersion: 6 },
      KHR_materials_clearcoat: { clearcoatFactor: 0.1, clearcoatRoughnessFactor: 0.2 },
      KHR_materials_sheen: { sheenColorFactor: [0.5, 0, 0], sheenRoughnessFactor: 0.3 },
      KHR_materials_iridescence: { iridescenceFactor: 0.4, iridescenceIor: 1.7, iridescenceThicknessMaximum: 900 },
      KHR_materials_anisotropy: { anisotropyStrength: 0.6, anisotropyRotation: 1.1 },
    };
    const { materials } = await flattenJson(
      gltfWithMaterial({ emissiveFactor: [1, 0.5, 0], alphaMode: 'MASK', alphaCutoff: 0.7, extensions }),
    );
    expect(materials[0]).toMatchObject({
      ...{ emissive: [4, 2, 0], alphaMode: 'mask', alphaCutoff: 0.7, ior: 2, specular: 0.25, specularColor: [2, 1, 0] },
      ...{ transmission: 0.75, thickness: 3, attenuationDistance: 5, attenuationColor: [0, 0.5, 1], dispersion: 6 },
      ...{ clearcoat: 0.1, clearcoatRoughness: 0.2, sheenColor: [0.5, 0, 0], sheenRoughness: 0.3, anisotropy: 0.6 },
      ...{ anisotropyRotationRadians: 1.1, iridescence: 0.4, iridescenceIor: 1.7, iridescenceThicknessNm: [100, 900] },
    });
  });

  test('unnamed embedded images stay apart, and one image can be colour and data', async () => {
    const uris = await Promise.all(
      [RED, BLUE].map(async (pixel) => `data:image/png;base64,${(await image([[pixel]])).toString('base64')}`),
    );
    const pbrMetallicRoughness = { baseColorTexture: { index: 0 }, metallicRoughnessTexture: { index: 0 } };
    const { materials } = await flattenJson(
      gltfWithMaterial({ pbrMetallicRoughness, normalTexture: { index: 1 } }, uris),
    );
    const { baseColor, roughness, normal } = materials[0].textures;
    expect([[...baseColor.image.rgba], [...normal.image.rgba]]).toEqual([RED, BLUE]);
    expect(roughness.image).toBe(baseColor.image);
    expect([baseColor.srgb, roughness.srgb]).toEqual([true, false]);
    expect(materials[0].normalScale).toEqual([1, -1]);
  });

  test('a WebP texture keeps its rows, UV set, sampler and transform', async () => {
    const transform = { offset: [0.25, 0.5], rotation: Math.PI / 2, scale: [2, 3], texCoord: 1 };
    const material = {
      pbrMetallicRoughness: { baseColorTexture: { index: 0, extensions: { KHR_texture_transform: transform } } },
    };
    const json = gltfWithMaterial(material, ['a.webp'], (json, { add, primitive }) => {
      primitive.attributes.TEXCOORD_1 = add([1, 2, 3, 4, 5, 6], 'VEC2');
      json.textures = [{ sampler: 0, extensions: { EXT_texture_webp: { source: 0 } } }];
      json.samplers = [{ wrapS: 33648, wrapT: 33071, magFilter: 9728 }];
    });
    const { materials, meshes } = await flatten(
      write({ 'a.gltf': json, 'a.webp': await image([[RED], [BLUE]], 'webp') }),
    );
    const texture = materials[0].textures.baseColor;
    expect(texture).toMatchObject({
      uvSet: 1,
      wrapU: 'mirror',
      wrapV: 'clamp',
      filter: 'nearest',
      transform: near([0, -2, 3, 0, 0.25, 0.5]),
    });
    expect([...texture.image.rgba]).toEqual([...RED, ...BLUE]);
    expect([...meshes[0].uvs[1]]).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test.each([
    ['Wood%20Grain%C3%A9.png', 'Wood Grainé.png'],
    ['Wood Grainé.png'.normalize('NFD'), 'Wood Grainé.png'],
    ['100%.png', '100%.png'],
    ['Maps\\WOOD.PNG', 'maps/wood.png'],
    ['C:\\Users\\me\\wood.png', 'wood.png'],
  ])('the URI %s finds %s', async (uri, file) => {
    const json = gltfWithMaterial({ pbrMetallicRoughness: { baseColorTexture: { index: 0 } } }, [uri]);
    const flat = await flatten(write({ 'A.GLTF': `\ufeff${JSON.stringify(json)}`, [file]: await image([[RED]]) }));
    expect([...flat.materials[0].textures.baseColor.image.rgba]).toEqual(RED);
  });

  test('an image that cannot show is never read, and large ones are scaled down', async () => {
    const material = { normalTexture: { index: 0 }, occlusionTexture: { index: 1 }, emissiveTexture: { index: 1 } };
    const files = {
      'a.gltf': gltfWithMaterial(material, ['a.png', 'absent.png']),
      'a.png': await image(Array(4).fill(Array(8).fill(RED))),
    };
    const flat = await flatten(write(files), { maxTextureSize: 2 });
    expect(flat.warnings).toEqual([]);
    expect(flat.materials[0].textures.normal.image).toMatchObject({ width: 2, height: 1 });
  });

  test('specular-glossiness keeps its reflectance, and roughness is what gloss leaves', async () => {
    const glossy = {
      diffuseFactor: [0.5, 0, 0, 1],
      specularFactor: [1, 0.4, 0.04],
      glossinessFactor: 0.5,
      specularGlossinessTexture: { index: 0 },
    };
    const json = gltfWithMaterial({ extensions: { KHR_materials_pbrSpecularGlossiness: glossy } }, ['a.png']);
    const [material] = (await flatten(write({ 'a.gltf': json, 'a.png': await image([[[10, 20, 30, 200]]]) })))
      .materials;
    expect(material).toMatchObject({
      baseColor: [0.5, 0, 0],
      metallic: 0,
      roughness: 1,
      specularColor: near([25, 10, 1]),
    });
    expect(material.textures.roughness.image.rgba[1]).toBe(155);
    expect(material.textures.specularColor.image.rgba[1]).toBe(20);
  });

  test('variants are chosen by name or index', async () => {
    const json = gltfWithMaterial({}, [], (json, { primitive }) => {
      json.materials.push({ pbrMetallicRoughness: { roughnessFactor: 0.5 } });
      json.extensions = { KHR_materials_variants: { variants: [{ name: 'Plain' }, { name: 'Satin' }] } };
      primitive.extensions = { KHR_materials_variants: { mappings: [{ material: 1, variants: [1] }] } };
    });
    const roughness = async (variant) => (await flattenJson(json, { variant })).materials[0].roughness;
    expect(await Promise.all([undefined, 'Plain', 'satin', 1].map(roughness))).toEqual([1, 1, 0.5, 0.5]);
    await expect(roughness('Silk')).rejects.toThrow('no variant "Silk". Choose from 0 "Plain", 1 "Satin"');
  });
});

describe('cameras and lights', () => {
  const json = gltf((json) => {
    const [lamp, turned] = [{ KHR_lights_punctual: { light: 0 } }, [0, Math.SQRT1_2, 0, Math.SQRT1_2]];
    json.extensions = {
      KHR_lights_punctual: {
        lights: [{ type: 'spot', intensity: 7, range: 9, spot: { innerConeAngle: 0.25, outerConeAngle: 0.5 } }],
      },
    };
    json.cameras = [
      { type: 'perspective', name: 'Wide lens', perspective: { yfov: Math.PI / 2, znear: 0.5 } },
      { type: 'orthographic', orthographic: { xmag: 3, ymag: 2, znear: 0, zfar: 9 } },
    ];
    json.nodes.push(
      { name: 'Plan', camera: 1 },
      { name: 'Camera.001', camera: 0, translation: [1, 2, 3], scale: [5, 5, 5] },
    );
    json.nodes.push({ extensions: lamp, translation: [4, 0, 0] }, { extensions: lamp, rotation: turned });
    json.scenes[0].nodes = [0, 1, 2, 3, 4];
  });

  test.each([undefined, 0, '0', 'Camera.001', 'Wide lens'])('camera %j is the first in the file', async (camera) => {
    const matrix = near([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1]);
    expect((await flattenJson(json, { camera })).camera).toMatchObject({
      projection: 'perspective',
      halfHeight: 1,
      near: 0.5,
      matrix,
    });
  });

  test('nodes that share a light each aim it their own way', async () => {
    const spot = { candela: [7, 7, 7], range: 9, innerConeRadians: 0.25, outerConeRadians: 0.5 };
    expect((await flattenJson(json)).lights).toMatchObject([
      { ...spot, direction: near([0, 0, -1]) },
      { ...spot, direction: near([-1, 0, 0]) },
    ]);
  });

  test('the description lists them', async () => {
    const scene = await loadScene(write({ 'a.gltf': json }));
    expect(await describeScene(scene, await flatten(scene))).toMatchObject({
      triangles: 1,
      bounds: { min: [0, 0, 0], max: [1, 1, 0] },
      cameras: [
        { name: 'Camera.001', fovDegrees: 90, position: [1, 2, 3] },
        { name: 'Plan', projection: 'orthographic' },
      ],
      lights: [{ kind: 'spot', intensity: 7, position: [4, 0, 0] }, { kind: 'spot' }],
    });
  });
});

test('KHR_animation_pointer moves nodes, materials, textures, lights and cameras', async () => {
  const uri = `data:;base64,${(await image([[[9, 9, 9, 255]]])).toString('base64')}`;
  const transform = { KHR_texture_transform: {} };
  const material = {
    alphaMode: 'BLEND',
    pbrMetallicRoughness: { baseColorTexture: { index: 0, extensions: transform } },
    extensions: {
      KHR_materials_diffuse_transmission: { diffuseTransmissionTexture: { index: 0 }, diffuseTransmissionFactor: 1 },
    },
  };
  const json = gltfWithMaterial(material, [uri], (json, { add }) => {
    json.extensions = { KHR_lights_punctual: { lights: [{ type: 'point' }] } };
    json.cameras = [{ type: 'perspective', perspective: { yfov: 1, znear: 0.1 } }];
    json.nodes.push({ camera: 0 }, { extensions: { KHR_lights_punctual: { light: 0 } } });
    json.scenes[0].nodes.push(1, 2);
    const tracks = {
      '/nodes/0/translation': [[0, 0, 0, 4, 0, 0], 'VEC3'],
      '/materials/0/pbrMetallicRoughness/baseColorFactor': [[1, 0, 0, 1, 0, 0, 1, 0], 'VEC4'],
      '/materials/0/pbrMetallicRoughness/roughnessFactor': [[0.2, 0.8], 'SCALAR', 'STEP'],
      '/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset': [
        [0, 0, 2, 0],
        'VEC2',
      ],
      '/materials/0/extensions/KHR_materials_diffuse_transmission/diffuseTransmissionFactor': [
        [0, 0, 0, 0, 1, 0],
        'SCALAR',
        'CUBICSPLINE',
      ],
      '/extensions/KHR_lights_punctual/lights/0/intensity': [[0, 8], 'SCALAR'],
      '/cameras/0/perspective/yfov': [[0.4, 2], 'SCALAR'],
      '/materials/0/occlusionTexture/strength': [[0, 1], 'SCALAR'],
    };
    const input = add([0, 4], 'SCALAR');
    const samplers = Object.values(tracks).map(([values, type, interpolation]) => ({
      input,
      output: add(values, type),
      interpolation,
    }));
    const channels = Object.keys(tracks).map((pointer, sampler) => ({
      sampler,
      target: { path: 'pointer', extensions: { KHR_animation_pointer: { pointer } } },
    }));
    json.animations = [{ samplers, channels }];
  });
  const flat = await flatten(write({ 'a.gltf': json }), {}, { seconds: 1 });
  const [{ baseColor, alpha, roughness, textures, diffuseTransmission }] = flat.materials;
  expect([...baseColor, alpha, roughness, diffuseTransmission]).toEqual(near([0.75, 0, 0.25, 0.75, 0.2, 5 / 32]));
  expect([textures.baseColor.transform[4], textures.diffuseTransmission.transform[4]]).toEqual(near([0.5, 0]));
  expect([flat.instances[0].matrices[12], flat.lights[0].candela[0], flat.camera.halfHeight]).toEqual(
    near([1, 2, Math.tan(0.4)]),
  );
  expect(flat.warnings).toEqual([expect.stringMatching(/occlusionTexture\/strength is not supported/)]);
});
