import { Flattener } from '@rayfabric/scene';
import fc from 'fast-check';
import {
  BoxGeometry,
  ConeGeometry,
  Matrix4,
  Mesh,
  OrthographicCamera,
  PerspectiveCamera,
  PlaneGeometry,
  Scene,
  Vector3,
} from 'three';
import { expect, test } from 'vitest';
import { flatten, near, trianglesOf } from './support.js';

/** Where a point falls in the picture, from −1 to 1 each way. */
function project({ matrix, projection, halfHeight, shift }, aspect, point) {
  const { x, y, z } = point.clone().applyMatrix4(new Matrix4().fromArray(matrix).invert());
  expect(z).toBeLessThan(0);
  const depth = projection === 'perspective' ? -z : 1;
  return [(x / depth - shift[0]) / halfHeight / aspect, (y / depth - shift[1]) / halfHeight];
}

const fillOf = (flat, aspect) =>
  Math.max(
    ...trianglesOf(flat).flatMap(({ points }) =>
      points.flatMap((point) => project(flat.camera, aspect, point).map(Math.abs)),
    ),
  );
const cube = () => new Mesh(new BoxGeometry());

test('automatic framing shows all of any model, centred, and fills the picture', async () => {
  const triple = (min, max) => fc.array(fc.integer({ min, max }), { minLength: 3, maxLength: 3 });
  const shape = {
    size: triple(1, 30),
    angles: triple(0, 6),
    position: triple(-1e4, 1e4),
    unit: fc.constantFrom(1e-4, 1, 1e4),
  };
  const lens = { aspect: fc.constantFrom(0.4, 1, 2.5), projection: fc.constantFrom('perspective', 'orthographic') };
  const property = fc.asyncProperty(
    fc.record(shape),
    fc.record(lens),
    async ({ size, angles, position, unit }, options) => {
      const mesh = new Mesh(new ConeGeometry(1, 1, 5));
      mesh.scale.fromArray(size).multiplyScalar(unit);
      mesh.position.fromArray(position).multiplyScalar(unit);
      mesh.rotation.fromArray(angles);
      const flat = await flatten(mesh, options);
      expect(fillOf(flat, options.aspect)).toBeCloseTo(0.88, 2);
      const seen = trianglesOf(flat).flatMap(({ points }) =>
        points.map((at) => project(flat.camera, options.aspect, at)),
      );
      for (const axis of [0, 1]) {
        const along = seen.map((point) => point[axis]);
        expect(Math.abs(Math.min(...along) + Math.max(...along))).toBeLessThan(0.03);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([0, 1, 2, 3])('a one-sided panel turned %i quarters is seen from its front', async (quarters) => {
  const panel = new Mesh(new PlaneGeometry()).rotateY((quarters * Math.PI) / 2);
  panel.scale.x = -1;
  const back = new Vector3().fromArray((await flatten(panel)).camera.matrix, 8);
  expect(back.dot(panel.getWorldDirection(new Vector3()))).toBeGreaterThan(0.9);
});

test.each([new PerspectiveCamera(40, 2), new OrthographicCamera(-3, 5, 3, -1)])(
  'a $type projects as in three',
  async (camera) => {
    Object.assign(camera, { zoom: 1.5, filmOffset: 3 }).setViewOffset(400, 200, 30, 70, 200, 100);
    camera.position.set(1, 2, 6);
    camera.lookAt(0.5, 0, 0);
    const flat = await flatten({ scene: cube(), cameras: [camera] }, { aspect: 2 });
    camera.updateMatrixWorld();
    const point = new Vector3(0.3, -0.7, 0.2);
    expect(project(flat.camera, 2, point)).toEqual(near(point.clone().project(camera).toArray().slice(0, 2)));
  },
);

test.each([[[4, 1, 2]], [[1, 9, 0]]])(
  'looking from %j puts the target in the middle and in focus',
  async (lookFrom) => {
    const target = new Vector3(1, 0, 0);
    const { camera } = await flatten(cube(), {
      lookFrom,
      lookAt: target.toArray(),
      fovDegrees: 90,
      apertureRadius: 0.1,
    });
    expect(camera.matrix.slice(12, 15)).toEqual(lookFrom);
    expect([...project(camera, 1, target), camera.halfHeight, camera.focusDistance]).toEqual(
      near([0, 0, 1, target.distanceTo(new Vector3(...lookFrom))]),
    );
  },
);

test('with nothing to look at, the lens focuses on the surface in the middle', async () => {
  const scene = new Scene().add(cube().translateZ(-9), cube().translateZ(-3), new PerspectiveCamera());
  expect((await flatten(scene, { apertureRadius: 0.1 })).camera.focusDistance).toBeCloseTo(2.5);
});

test('a turntable turns the model before a camera that never moves or loses it', async () => {
  const scene = new Mesh(new BoxGeometry(1, 1, 5));
  const flattener = new Flattener({ scene }, { aspect: 1, framing: 'turntable' });
  const frames = await Promise.all(Array.from({ length: 20 }, (_, frame) => flattener.flatten({ turns: frame / 20 })));
  const fills = frames.map((flat) => fillOf(flat, 1));
  expect(Math.max(...fills)).toSatisfy((fill) => fill > 0.8 && fill <= 0.88);
  // After a quarter turn, the +z end is where +x was; and the sky has stayed with the camera.
  expect(project(frames[5].camera, 1, new Vector3(0, 0.5, 2))).toEqual(
    near(project(frames[0].camera, 1, new Vector3(2, 0.5, 0))),
  );
  expect(frames[5].environment.lighting.rotation).toEqual(near([0, 0, -1, 0, 1, 0, 1, 0, 0]));
  expect(frames[5].instances).toEqual(frames[0].instances);
});

test.each([
  [{ camera: 'Top' }, /no camera "Top"/],
  [{ lookFrom: [0, 0, 0] }, /at the point that it looks at/],
  [{ animation: 'Run' }, /no animation "Run"/],
])('%j is refused', async (options, cause) => {
  await expect(flatten(cube(), options)).rejects.toMatchObject({
    code: 'bad-option',
    message: expect.stringMatching(cause),
  });
});
