import { SceneFlattener } from '@rayfabric/scene/flatten';
import * as THREE from 'three';
import { expect, test } from 'vitest';
import { cornersOf, flatten, gltf, near, trianglesOf, write } from './support.js';

const { AnimationClip, Mesh, NumberKeyframeTrack, Scene } = THREE;
const named = (name, material) => Object.assign(new Mesh(new THREE.BoxGeometry(), material), { name });
const slide = (name, target, to) =>
  new AnimationClip(name, 2, [new NumberKeyframeTrack(`${target}.position[x]`, [0, 2], [0, to])]);
const xs = ({ instances }) => instances.map(({ matrices }) => matrices[12]);

test("a skinned, morphed mesh is where three's own mixer puts it", async () => {
  const geometry = new THREE.CylinderGeometry(0.2, 0.2, 2, 5, 4).translate(0, 1, 0);
  const { position } = geometry.attributes;
  const perVertex = (size, values) =>
    new THREE.Float32BufferAttribute(
      Array.from({ length: position.count }, (_, i) => values(position.getY(i) / 2)).flat(),
      size,
    );
  geometry.setAttribute(
    'skinIndex',
    perVertex(4, () => [0, 1, 0, 0]),
  );
  geometry.setAttribute(
    'skinWeight',
    perVertex(4, (height) => [1 - height, height, 0, 0]),
  );
  geometry.morphAttributes.position = [perVertex(3, (height) => [height, 3 * height, 0])];
  const mesh = Object.assign(new THREE.SkinnedMesh(geometry, new THREE.MeshStandardMaterial()), { name: 'arm' })
    .translateZ(3)
    .rotateX(0.4);
  const [shoulder, elbow] = [new THREE.Bone(), Object.assign(new THREE.Bone(), { name: 'elbow' }).translateY(1)];
  const scene = new Scene().add(mesh.add(shoulder.add(elbow)));
  scene.updateMatrixWorld();
  mesh.bind(new THREE.Skeleton([shoulder, elbow]));
  const clip = new AnimationClip('bend', 1, [
    new THREE.QuaternionKeyframeTrack('elbow.quaternion', [0, 1], [0, 0, 0, 1, 0, 0, 0.6, 0.8]),
    new THREE.VectorKeyframeTrack('arm.scale', [0, 1], [1, 1, 1, 2, 1, 3]),
    new NumberKeyframeTrack('arm.morphTargetInfluences', [0, 1], [0, 0.5]),
  ]);
  const flat = await flatten({ scene, animations: [clip] }, {}, { seconds: 0.75 });

  const mixer = new THREE.AnimationMixer(scene);
  mixer.clipAction(clip).play();
  mixer.update(0.75);
  scene.updateMatrixWorld();
  const expected = [...geometry.index.array].flatMap((vertex) =>
    mesh.localToWorld(mesh.getVertexPosition(vertex, new THREE.Vector3())).toArray(),
  );
  expect(cornersOf(flat)).toEqual(near(expected, 4));
});

test.each([
  ['STEP', [0, 8], 0],
  ['LINEAR', [0, 8], 2],
  ['CUBICSPLINE', [0, 0, 0, 0, 8, 0], 1.25],
])('glTF %s keys move a camera', async (interpolation, keys, x) => {
  const json = gltf((json, { add }) => {
    json.cameras = [{ type: 'perspective', perspective: { yfov: 1, znear: 0.1 } }];
    json.nodes[0].camera = 0;
    const sampler = {
      input: add([0, 1], 'SCALAR'),
      output: add(
        keys.flatMap((key) => [key, 0, 0]),
        'VEC3',
      ),
      interpolation,
    };
    json.animations = [{ samplers: [sampler], channels: [{ sampler: 0, target: { node: 0, path: 'translation' } }] }];
  });
  expect((await flatten(write({ 'a.gltf': json }), {}, { seconds: 0.25 })).camera.matrix[12]).toBeCloseTo(x);
});

test('glTF tracks reach their own node, whatever names and meshes the nodes share', async () => {
  const json = gltf((json, { add, primitive }) => {
    primitive.targets = [{ POSITION: add([0, 0, 1, 0, 0, 1, 0, 0, 1], 'VEC3') }];
    json.meshes[0].primitives.push(primitive);
    json.nodes = ['a', 'a', 'a_1'].map((name) => ({ name, mesh: 0 }));
    json.scenes[0].nodes = [0, 1, 2];
    const input = add([0], 'SCALAR');
    const samplers = [
      { input, output: add([5, 0, 0], 'VEC3') },
      { input, output: add([1], 'SCALAR') },
    ];
    json.animations = [
      {
        samplers,
        channels: ['translation', 'weights'].map((path, sampler) => ({ sampler, target: { node: 2, path } })),
      },
    ];
  });
  const firstCorners = trianglesOf(await flatten(write({ 'a.gltf': json }), {}, { seconds: 0 })).map(({ points }) =>
    points[0].toArray().join(),
  );
  expect(firstCorners).toEqual([...Array(4).fill('0,0,0'), '5,0,1', '5,0,1']);
});

test('clips that move different things play together, and they loop', async () => {
  const source = {
    scene: new Scene().add(named('a'), named('b')),
    animations: [slide('walk', 'a', 2), slide('run', 'a', 20), slide('wave', 'b', 4)],
  };
  const at = async (seconds, animation) => xs(await flatten(source, { animation }, { seconds }));
  expect([await at(1), await at(2), await at(2.5)]).toEqual([
    [1, 2],
    [2, 4],
    [0.5, 1],
  ]);
  expect([await at(1, 'run'), await at(1, 'none'), await at(undefined)]).toEqual([
    [10, 0],
    [0, 0],
    [0, 0],
  ]);
});

test('a warning names the clips that the default leaves out', async () => {
  const source = { scene: new Scene().add(named('a')), animations: [slide('walk', 'a', 2), slide('run', 'a', 1)] };
  const warnings = async (options, instant) => (await flatten(source, options, instant)).warnings;
  expect(await warnings({}, { seconds: 1 })).toEqual(['playing "walk"; --animation chooses "run" instead']);
  expect(await warnings({ animation: 'walk' }, { seconds: 1 })).toEqual([]);
  expect(await warnings({}, {})).toEqual([]);
});

test('frames share what has not changed, and say what moves', async () => {
  const material = new THREE.MeshStandardMaterial({ map: new THREE.DataTexture(new Uint8Array(4), 1, 1) });
  const scene = new Scene().add(named('a', material), named('b', material));
  const flattener = new SceneFlattener({ scene, animations: [slide('', 'a', 2)] }, { aspect: 1 });
  const [first, second] = await Promise.all([0, 1].map((seconds) => flattener.flatten({ seconds })));
  for (const part of [
    (flat) => flat.meshes[0],
    (flat) => flat.materials[0].textures.baseColor.image,
    (flat) => flat.environment.lighting.map,
  ]) {
    expect(part(second)).toBe(part(first));
  }
  expect(first.instances.map(({ moving }) => moving)).toEqual([true, false]);
});

test('framing and the floor do not depend on which frame comes first', async () => {
  const source = { scene: named('a'), animations: [slide('', 'a', 9)] };
  const [early, late] = await Promise.all(
    [0, 1.5].map((seconds) => flatten(source, { framing: 'animation', shadowFloor: true }, { seconds })),
  );
  expect(late.camera).toEqual(early.camera);
  expect(late.instances[1]).toEqual(early.instances[1]);
  expect(xs(late)[1]).toBe(4.5);
});

test('an update function that rewrites vertices does not disturb earlier frames', async () => {
  const scene = named('a');
  const update = (seconds) => Object.assign(scene.geometry.attributes.position.setX(0, seconds), { needsUpdate: true });
  const flattener = new SceneFlattener({ scene, update }, { aspect: 1 });
  const frames = await Promise.all([1, 2].map((seconds) => flattener.flatten({ seconds })));
  expect(frames.map(({ meshes }) => meshes[0].positions[0])).toEqual([1, 2]);
});
