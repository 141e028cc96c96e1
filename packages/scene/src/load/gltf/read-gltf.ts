import type { GLTF } from '@gltf-transform/core';
import {
  type BufferAttribute,
  type BufferGeometry,
  type Camera,
  ClampToEdgeWrapping,
  type DirectionalLight,
  LinearFilter,
  type Mesh,
  MirroredRepeatWrapping,
  NearestFilter,
  type Object3D,
  RepeatWrapping,
  Texture,
  type Wrapping,
} from 'three';
import { GLTFLoader, type GLTFParser } from 'three/addons/loaders/GLTFLoader.js';
import { parsing } from '../../errors.js';
import { camerasIn } from '../../flatten/objects.js';
import type { EncodedImage } from '../../image/encoded-image.js';
import type { SceneReader } from '../scene-file.js';
import { Accessors } from './accessors.js';
import { addPointerTracks, takePointerChannels } from './animation-pointer.js';
import { BufferViews } from './buffers.js';
import { addDiffuseTransmission } from './diffuse-transmission.js';
import { extensionOf, primitivesOf, readDocument } from './document.js';
import { decodeDraco } from './draco.js';
import { applyVariant, convertSpecularGlossiness, textureImages } from './materials.js';
import { streamPrimitives } from './stream-primitives.js';
import { validate } from './validate.js';

const NEAREST = 9728;
const WRAPPINGS: Record<number, Wrapping> = { 33071: ClampToEdgeWrapping, 33648: MirroredRepeatWrapping };

/** GLTFLoader builds the objects. We supply its bytes and images, since it would fetch, copy and decode them. */
export const read: SceneReader = (file) =>
  parsing(file.path, 'valid glTF', async () => {
    const { variant, warn } = file;
    const document = await readDocument(file);
    const { json } = document;
    const variants = applyVariant(json, variant);
    validate(document, warn);

    const views = new BufferViews(document);
    const accessors = new Accessors(document, views);
    const streamed = await streamPrimitives(file, document, views);
    const held = primitivesOf(json).filter((primitive) => !streamed.has(primitive));
    const decoded = await decodeDraco(json, views, held);
    const images = textureImages(document, views);
    convertSpecularGlossiness(json, images);
    const textures = makeTextures(json, images);
    const pointerChannels = takePointerChannels(json);
    prepareForLoader(json);

    const firstWeights = new FirstWeights(json);
    const loader = new GLTFLoader().register((parser) => {
      parser.loadAccessor = async (index): Promise<BufferAttribute> =>
        firstWeights.keep(index, decoded.get(index) ?? (await accessors.read(index)));
      makeNamesUnique(parser);
      supplyGeometries(parser, streamed);
      return { name: 'rayfabric', loadTexture: async (index) => textures[index] };
    });
    // It takes parsed JSON too, though its types do not say so.
    const { scene, animations, parser } = await loader.parseAsync(json as unknown as string, '');
    firstWeights.restore();
    const cameras = correctNodes(json, scene, parser);
    await addDiffuseTransmission(scene, parser);
    await addPointerTracks(pointerChannels, { scene, animations, parser }, warn);
    scene.animations = animations;
    // The centre is in the earth's axes, whose z is glTF's y.
    const [x, y, z] = extensionOf<{ center?: number[] }>(json, 'CESIUM_RTC')?.center ?? [0, 0, 0];
    scene.position.set(x, z, 0 - y);
    return { scene, variants, cameras, isBlenderExport: /\bBlender\b/.test(String(json.asset.generator)) };
  });

/** GLTFLoader scales a vertex's first four weights to add up to 1, which is wrong if it has four more. */
class FirstWeights {
  private readonly indices: Set<number>;
  private readonly kept = new Map<BufferAttribute, BufferAttribute>();

  constructor(json: GLTF.IGLTF) {
    this.indices = new Set(
      [...primitivesOf(json)].flatMap(({ attributes }) => ('WEIGHTS_1' in attributes ? attributes.WEIGHTS_0 : [])),
    );
  }

  keep(index: number, attribute: BufferAttribute): BufferAttribute {
    if (this.indices.has(index)) this.kept.set(attribute, attribute.clone());
    return attribute;
  }

  restore(): void {
    for (const [attribute, original] of this.kept) attribute.array.set(original.array);
  }
}

function makeTextures({ textures = [], samplers = [] }: GLTF.IGLTF, images: EncodedImage[]): Texture[] {
  return textures.map(({ sampler = -1 }, index) => {
    const { wrapS = 0, wrapT = 0, magFilter } = samplers[sampler] ?? {};
    return Object.assign(new Texture(images[index]), {
      flipY: false,
      wrapS: WRAPPINGS[wrapS] ?? RepeatWrapping,
      wrapT: WRAPPINGS[wrapT] ?? RepeatWrapping,
      magFilter: magFilter === NEAREST ? NearestFilter : LinearFilter,
    });
  });
}

function supplyGeometries(parser: GLTFParser, geometries: ReadonlyMap<object, BufferGeometry>): void {
  if (geometries.size === 0) return;
  const load = parser.loadGeometries.bind(parser);
  parser.loadGeometries = (primitives) =>
    Promise.all(primitives.map(async (primitive) => geometries.get(primitive) ?? (await load([primitive]))[0]));
}

/** Tracks find their objects by name, or by UUID if they have none, and GLTFLoader's names are not always unique. */
function makeNamesUnique(parser: GLTFParser): void {
  const [nextName, loadMesh] = [parser.createUniqueName.bind(parser), parser.loadMesh.bind(parser)];
  const taken = new Set<string>();
  // Its second "Cube" becomes "Cube_1", even if there is one already.
  parser.createUniqueName = (wanted) => {
    let name = nextName(wanted);
    while (taken.has(name)) name = nextName(wanted);
    taken.add(name);
    return name;
  };
  // Each node that shares a mesh gets a copy of its primitives, names and all.
  parser.loadMesh = async (index) => {
    const mesh = await loadMesh(index);
    for (const primitive of mesh.children as Mesh[]) if (primitive.morphTargetInfluences) primitive.name = '';
    return mesh;
  };
}

/** Leaves GLTFLoader one scene to build, and nothing to complain about on the console. */
function prepareForLoader(json: GLTF.IGLTF): void {
  const { nodes = [], accessors = [] } = json;
  const children = new Set(nodes.flatMap((node) => node.children ?? []));
  const roots = [...nodes.keys()].filter((node) => !children.has(node));
  json.scenes = [json.scenes?.[json.scene ?? 0] ?? { nodes: roots }];
  json.scene = 0;
  // Bare textures pass its own image plugins by, and reach ours.
  json.textures = json.textures?.map(() => ({}));
  json.extensionsRequired = [];
  // The loader sets these up only if they are declared, which sloppy exporters forget.
  json.extensionsUsed = ['KHR_materials_unlit', 'KHR_texture_transform'];
  for (const accessor of accessors) {
    accessor.min ??= [0, 0, 0];
    accessor.max ??= [0, 0, 0];
  }
  for (const owner of [json, json.scenes, nodes, json.meshes ?? [], json.materials ?? [], json.cameras ?? []].flat()) {
    if (typeof owner.extras !== 'object') delete owner.extras;
  }
}

/** Corrects what GLTFLoader gets wrong about nodes, and lists the scene's cameras in the order of the file's. */
function correctNodes(json: GLTF.IGLTF, scene: Object3D, parser: GLTFParser): Camera[] {
  const { nodes = [], cameras = [], animations = [] } = json;
  const animated = new Set(animations.flatMap(({ channels }) => channels.map(({ target }) => target.node)));
  const cameraOrder = new Map<Object3D, number>();

  scene.traverse((object) => {
    // A light that several nodes share is cloned, and the clone aims at a target that is not in the scene.
    const light = object as DirectionalLight;
    if (light.isLight && light.target) light.target = light.children[0];

    const index = parser.associations.get(object)?.nodes;
    if (index === undefined) return;
    const node = nodes[index];
    object.visible = extensionOf<{ visible?: boolean }>(node, 'KHR_node_visibility')?.visible ?? true;
    if (node.matrix && !animated.has(index)) {
      // Splitting a matrix into translation, rotation and scale loses shear, and fails on a zero scale.
      object.matrix.fromArray(node.matrix);
      object.matrixAutoUpdate = false;
    }
    if (node.camera !== undefined) {
      const [camera] = camerasIn(object);
      if (!camera) return;
      camera.userData.name = node.name || cameras[node.camera].name || '';
      camera.userData.alias = cameras[node.camera].name;
      cameraOrder.set(camera, node.camera);
    }
  });
  return camerasIn(scene).sort((a, b) => (cameraOrder.get(a) ?? 0) - (cameraOrder.get(b) ?? 0));
}
