import { fileURLToPath } from 'node:url';
import type { FlatMesh, FlatScene } from '@rayfabric/scene';
import { BoxGeometry, CylinderGeometry, Matrix4, Ray, Vector3 } from 'three';
import { afterAll, describe, expect, test } from 'vitest';
import { LinkedScene } from '../dist/linked-scene.js';
import { Heap } from '../dist/memory/heap.js';
import { PackCache } from '../dist/pack/cache.js';
import { Packer } from '../dist/pack/packer.js';
import { Pager } from '../dist/paging/pager.js';
import { Pool } from '../dist/pool.js';
import { Runtime } from '../dist/runtime.js';
import { compileKernel } from '../scripts/compile-kernel.js';
import {
  ball,
  camera,
  cube,
  lambert,
  meshOf,
  place,
  randomNumbers,
  sceneOf,
  square,
  type Thing,
} from './support/scenes.js';

const probe = new WebAssembly.Module(
  await compileKernel(fileURLToPath(new URL('kernel/rays.ts', import.meta.url)), { optimize: false }),
);
const heap = new Heap();
const pool = new Pool(heap, 1);
const runtime = new Runtime(heap, pool, Infinity);
const pager = new Pager(runtime, pool, Infinity, undefined);
afterAll(() => runtime.pool.close());
const material = lambert(1);

type Shape = Omit<Thing, 'material'> & Partial<Thing>;

/** Packs and opens a scene as the tracer does, and casts single rays into it. */
async function open(things: Shape[]) {
  const scene = sceneOf(
    things.map((thing) => ({ material, ...thing })),
    camera([0, 0, 3], [0, 0, 0]),
  );
  const manifest = await new Packer(runtime, new PackCache(runtime.blobs)).pack(scene);
  const opened = new LinkedScene(runtime, pager, manifest, () => {});
  opened.retain();
  const { world, instances, meshes, geometries, materials, images } = (await opened.bindings).first;
  const kernel = new WebAssembly.Instance(probe, { env: { memory: runtime.heap.memory } }).exports as Record<
    string,
    (...args: number[]) => number
  >;
  kernel.start(runtime.heap.allocateZeroed(65536).byteOffset, 65536);
  kernel.bindInstances(instances, meshes, geometries);
  kernel.bindMaterials(materials, images);
  return {
    scene,
    manifest,
    kernel,
    nearest: ({ origin: o, direction: d }: Ray) => kernel.nearest(world, o.x, o.y, o.z, d.x, d.y, d.z),
    isBlocked: ({ origin: o, direction: d }: Ray, distance: number) =>
      kernel.isBlocked(world, o.x, o.y, o.z, d.x, d.y, d.z, distance) === 1,
  };
}

function trianglesOf({ meshes, instances }: FlatScene) {
  return instances.flatMap(({ mesh, matrices }) =>
    Array.from({ length: matrices.length / 16 }, (_, copy) => {
      const matrix = new Matrix4().fromArray(matrices, 16 * copy);
      const { positions, indices } = meshes[mesh];
      const corner = (i: number) => new Vector3().fromArray(positions, 3 * indices[i]).applyMatrix4(matrix);
      return Array.from({ length: indices.length / 3 }, (_, index) => ({
        index,
        a: corner(3 * index),
        b: corner(3 * index + 1),
        c: corner(3 * index + 2),
      }));
    }).flat(),
  );
}

/** three.js's own test, in doubles, against every triangle. */
function bruteForce(triangles: ReturnType<typeof trianglesOf>, ray: Ray) {
  const point = new Vector3();
  let best = { distance: Infinity, index: -1 };
  for (const { a, b, c, index } of triangles) {
    const distance = ray.intersectTriangle(a, b, c, false, point)?.distanceTo(ray.origin) ?? Infinity;
    if (distance < best.distance) best = { distance, index };
  }
  return best;
}

const random = randomNumbers(1);
const signed = () => 2 * random() - 1;
const randomPoint = () => new Vector3(signed(), signed(), signed());
const randomRay = () => new Ray(randomPoint(), randomPoint().normalize());

function soup(count: number, size: number): FlatMesh {
  const positions = new Float32Array(9 * count);
  for (let at = 0; at < positions.length; at += 9) {
    const centre = randomPoint();
    for (const corner of [0, 3, 6])
      randomPoint()
        .multiplyScalar(size)
        .add(centre)
        .toArray(positions, at + corner);
  }
  return { positions, indices: Uint32Array.from(Array(3 * count).keys()), uvs: [] };
}

const scattered = (count: number) =>
  Array.from({ length: count }, () =>
    place([signed(), signed(), signed()], [3 * signed(), 3 * signed(), 0], [0.3, -0.2, 0.4 * Math.sign(signed())]),
  );

/** Triangles that shrink towards a point, so that every split wants to peel off just one. */
function telescope(count: number): FlatMesh {
  const positions = Array.from({ length: count }, (_, i) =>
    [1, 0, 0, 0, 1, 0, 0, 0, 1].map((value) => value * 2 * 0.85 ** i),
  );
  return {
    positions: Float32Array.from(positions.flat()),
    indices: Uint32Array.from(Array(3 * count).keys()),
    uvs: [],
  };
}

describe('traversal agrees with brute force, ray by ray', () => {
  test.each<[string, number, () => Shape[]]>([
    ['one triangle', 300, () => [{ mesh: telescope(1) }]],
    ['small triangles', 1000, () => [{ mesh: soup(2000, 0.1) }]],
    ['long triangles among small ones', 1000, () => [{ mesh: soup(60, 1.5) }, { mesh: soup(1000, 0.05) }]],
    ['slivers', 1000, () => [{ mesh: meshOf(new CylinderGeometry(0.5, 0.4, 5, 200, 1, true)), at: scattered(10) }]],
    ['a lopsided BVH', 1000, () => [{ mesh: telescope(200) }]],
    [
      'instances among merged meshes',
      1000,
      () => [
        { mesh: soup(40, 0.5), at: scattered(30), moving: true },
        { mesh: soup(100, 0.2), at: scattered(3) },
      ],
    ],
    ['a BVH in several pieces', 40, () => [{ mesh: soup(70_000, 0.02) }]],
    [
      'an instance in several pieces',
      40,
      () => [{ mesh: soup(70_000, 0.02), at: place([0, 0, 0], [1, 2, 3]), moving: true }],
    ],
  ])('%s', async (_name, rays, things) => {
    const world = await open(things());
    const triangles = trianglesOf(world.scene);
    let hits = 0;
    for (let i = 0; i < rays; i++) {
      const ray = randomRay();
      // Every fifth ray runs along an axis, where slabs are infinite.
      if (i % 5 === 0) ray.direction.set(0, 0, 0).setComponent(i % 3, i % 2 ? 1 : -1);
      const expected = bruteForce(triangles, ray);
      const distance = world.nearest(ray);
      if (expected.index < 0) {
        expect([distance, world.isBlocked(ray, 100)]).toEqual([Infinity, false]);
        continue;
      }
      hits++;
      expect(distance).toBeCloseTo(expected.distance, 3);
      expect(world.kernel.hitTriangle()).toBe(expected.index);
      expect([world.isBlocked(ray, distance * 0.999), world.isBlocked(ray, distance * 1.001)]).toEqual([false, true]);
    }
    expect(hits).toBeGreaterThan(rays / 50);
  });
});

test('thousands of triangles in the very same place make a BVH that works', async () => {
  const { positions, indices } = square();
  const world = await open([
    { mesh: { positions, indices: Uint32Array.from({ length: 30_000 }, (_, i) => indices[i % 6]), uvs: [] } },
  ]);
  expect(world.nearest(new Ray(new Vector3(0.2, 0.1, 2), new Vector3(0, 0, -1)))).toBeCloseTo(2, 3);
});

test.each([false, true])('no ray aimed at an edge or a vertex leaves a closed mesh (shared: %s)', async (moving) => {
  const box = cube(2, 12);
  const bumpy = {
    ...box,
    positions: box.positions.map(
      (value, i, all) => value * (1 + 0.1 * Math.sin(5 * all[i - (i % 3)] + 3 * all[i - (i % 3) + 1])),
    ),
  };
  for (const [mesh, at] of [
    [box, place()],
    [meshOf(new BoxGeometry(2, 2, 2, 1, 1, 100)), place([0, 0, 0], [1, 2, 3])],
    [bumpy, place([0.1, 0, 0], [1, 2, 3])],
  ] as const) {
    const world = await open([{ mesh, at, moving }]);
    const triangles = trianglesOf(world.scene);
    let leaks = 0;
    for (let i = 0; i < 30_000; i++) {
      const { a, b } = triangles[i % triangles.length];
      const ray = new Ray(randomPoint().multiplyScalar(i % 7 ? 0.3 : 0)).lookAt(
        a.clone().lerp(b, i % 3 ? random() : 0),
      );
      if (world.nearest(ray) === Infinity || !world.isBlocked(ray, 100)) leaks++;
    }
    expect(leaks).toBe(0);
  }
});

describe('the quality of BVHs', () => {
  async function workPerRay(things: Shape[]) {
    const world = await open(things);
    world.kernel.takeWork();
    for (let i = 0; i < 2000; i++) world.nearest(randomRay());
    return world.kernel.takeWork() / 2000;
  }

  test('a hundred times the triangles cost less than twice the work, seams between pieces included', async () => {
    const around = place([0, 0, 0], [0, 0, 0], 2);
    expect(
      (await workPerRay([{ mesh: ball(400), at: around }])) / (await workPerRay([{ mesh: ball(40), at: around }])),
    ).toBeLessThan(2);
  });

  test('a dense detail adds little to the rays that miss it', async () => {
    const room = { mesh: cube(3) };
    const detail = { mesh: ball(128), at: place([0.5, 0.5, 0.5], [0, 0, 0], 0.01) };
    expect((await workPerRay([room, detail])) / (await workPerRay([room]))).toBeLessThan(1.5);
  });

  test('pre-splitting long, thin triangles saves most of the work', async () => {
    const mesh = meshOf(new CylinderGeometry(0.005, 0.005, 2, 12, 1, true));
    const at = Array.from({ length: 200 }, () =>
      place([signed(), signed(), signed()], [3 * signed(), 3 * signed(), 3 * signed()]),
    );
    // Glass is never pre-split.
    const whole = await workPerRay([{ mesh, at, material: lambert(1, { transmission: 1 }) }]);
    expect((await workPerRay([{ mesh, at }])) / whole).toBeLessThan(1 / 4);
  });

  test('a BVH takes under 85 bytes a triangle', async () => {
    const mesh = { ...ball(256, false), uvs: [] };
    const { manifest } = await open([{ mesh }]);
    expect(Math.max(...manifest.blobs.map(({ size }) => size)) / (mesh.indices.length / 3)).toBeLessThan(85);
  });
});
