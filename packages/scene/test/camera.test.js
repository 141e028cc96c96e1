import { needsDepths, placeCamera } from '@rayfabric/scene';
import { measureDepths, SceneFlattener } from '@rayfabric/scene/flatten';
import fc from 'fast-check';
import {
  BoxGeometry,
  ConeGeometry,
  Matrix4,
  Mesh,
  OrthographicCamera,
  PerspectiveCamera,
  PlaneGeometry,
  PointLight,
  Scene,
  TorusKnotGeometry,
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
  const flattener = new SceneFlattener({ scene }, { aspect: 1, framing: 'turntable' });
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
  [{ lookFrom: [1, 1, 1], azimuthDegrees: 0 }, /steer the automatic camera.*--look-from/],
  [{ animation: 'Run' }, /no animation "Run"/],
])('%j is refused', async (options, cause) => {
  await expect(flatten(cube(), options)).rejects.toMatchObject({
    code: 'bad-option',
    message: expect.stringMatching(cause),
  });
});

test.each([
  { azimuthDegrees: 0, elevationDegrees: 0, back: [0, 0, 1] },
  { azimuthDegrees: 90, elevationDegrees: 30, margin: 0.5, back: [Math.sqrt(0.75), 0.5, 0] },
  { azimuthDegrees: 0, elevationDegrees: 90, margin: 0, back: [0, 1, 0] },
  { azimuthDegrees: 0, elevationDegrees: 0, up: 'z', back: [0, -1, 0] },
  { azimuthDegrees: 90, elevationDegrees: 30, up: 'z', back: [Math.sqrt(0.75), 0, 0.5] },
])("%j steers the automatic camera, in place of the scene's, and keeps its fit", async ({ back, ...options }) => {
  // It has too many vertices for the outline to keep them all.
  const knot = new Mesh(new TorusKnotGeometry(1, 0.3, 800, 32)).rotateX(0.4).translateX(3);
  const flat = await flatten(new Scene().add(knot, new PerspectiveCamera()), options);
  expect(flat.camera.matrix.slice(8, 11)).toEqual(near(back, 3));
  const vertices = knot.geometry.clone().applyMatrix4(new Matrix4().fromArray(flat.instances[0].matrices));
  const seen = vertices.applyMatrix4(new Matrix4().fromArray(flat.camera.matrix).invert()).attributes.position.array;
  const slope = seen.reduce(
    (most, value, i) => (i % 3 < 2 ? Math.max(most, Math.abs(value / seen[i - (i % 3) + 2])) : most),
    0,
  );
  expect(slope / flat.camera.halfHeight).toBeCloseTo(1 - (options.margin ?? 0.12), 2);
});

test.each([
  { lookFrom: [4, 2, 6], lookAt: [0, 1, 0], fovDegrees: 50, apertureRadius: 0.1 },
  { camera: 'auto', aspect: 2, projection: 'orthographic' },
  { azimuthDegrees: 200, cameraLight: 1 },
  { camera: 1, apertureRadius: 0.1 },
])('placeCamera gives from plain data what flattening with %j gives', async (changes) => {
  const scene = new Scene().add(cube(), new PerspectiveCamera().translateZ(9), new PerspectiveCamera().translateZ(4));
  const first = await flatten(scene);
  const [setup, options] = [structuredClone(first.cameraSetup), { aspect: 1, ...changes }];
  const { camera, light, summary } = placeCamera(
    setup,
    options,
    needsDepths(setup, options) ? measureDepths(first, options) : {},
  );
  const fresh = await flatten(scene, options);
  expect([camera, light]).toEqual([fresh.camera, fresh.lights[0]]);

  const { lookFrom, lookAt, fov, projection } = summary;
  const again = placeCamera(setup, { aspect: 1, lookFrom, lookAt, fovDegrees: fov, projection }).camera;
  expect([...again.matrix, again.halfHeight]).toEqual(near([...camera.matrix, camera.halfHeight]));
});

test('a scene is flattened as it was at the call', async () => {
  const [mesh, light, camera] = [cube(), new PointLight(), new PerspectiveCamera()];
  const scene = new Scene().add(mesh, light, camera);
  const started = [1, 2, 3].map((x) => {
    for (const object of scene.children) object.position.x = x;
    mesh.material.color.r = x;
    return new SceneFlattener({ scene }, { aspect: 1, environment: Promise.resolve({ color: [x, 0, 0] }) }).flatten();
  });
  scene.clear();
  const seen = (await Promise.all(started)).map((flat) => [
    flat.instances[0].matrices[12],
    flat.lights[0].position[0],
    flat.camera.matrix[12],
    flat.materials[0].baseColor[0],
    flat.environment.lighting.color[0],
  ]);
  expect(seen).toEqual([1, 2, 3].map((x) => Array(5).fill(x)));
});
