import { MathUtils, PerspectiveCamera, Vector3 } from 'three';
import { expect, test } from 'vitest';
import { distanceOf, dolly, orbit, slide, turn } from '../page/camera.js';

const POSE = { lookFrom: [4, 2, 6], lookAt: [1, 0.5, -1] };
const near = (vector) => vector.map((value) => expect.closeTo(value, 9));

function cameraAt({ lookFrom, lookAt }) {
  const camera = new PerspectiveCamera();
  camera.position.fromArray(lookFrom);
  camera.lookAt(...lookAt);
  camera.updateMatrixWorld();
  return camera;
}

test("sliding follows three.js's camera axes", () => {
  const camera = cameraAt(POSE).translateX(1).translateY(2).translateZ(-3);
  const slid = slide(POSE, [1, 2, 3]);
  expect(slid.lookFrom).toEqual(near(camera.position.toArray()));
  expect(cameraAt(slid).quaternion.toArray()).toEqual(near(camera.quaternion.toArray()));
});

test('turning right and up moves what was ahead to the left and down', () => {
  const { x, y } = new Vector3(...POSE.lookAt).project(cameraAt(turn(POSE, 0.1, 0.1)));
  expect([Math.sign(x), Math.sign(y)]).toEqual([-1, -1]);
});

test('orbiting keeps its centre and distance, and never tips over the pole', () => {
  expect(orbit({ lookFrom: [0, 0, 2], lookAt: [0, 0, 0] }, MathUtils.degToRad(90), 0).lookFrom).toEqual(
    near([-2, 0, 0]),
  );
  const above = orbit(POSE, 0, -10);
  expect(above.lookAt).toEqual(POSE.lookAt);
  expect(distanceOf(above)).toBeCloseTo(distanceOf(POSE), 9);
  expect(orbit(above, 0, 0.5).lookFrom[2]).toBeGreaterThan(POSE.lookAt[2]);
  expect(dolly({ lookFrom: [0, 5, 0], lookAt: [0, 0, 0] }, 1).lookFrom[1]).toBeCloseTo(1, 3);
});
