// A Cornell box: matte walls, a block, a ball and one ceiling lamp. Small and quick, for tests and benchmarks.
import { BoxGeometry, MeshLambertMaterial, PlaneGeometry, Scene, SphereGeometry } from 'three';
import { cameraAt, meshAt } from './parts/staging.js';

const white = new MeshLambertMaterial({ color: '#dedad2' });
const red = new MeshLambertMaterial({ color: '#d0403a' });
const green = new MeshLambertMaterial({ color: '#62b050' });
const lamp = new MeshLambertMaterial({ color: '#000000', emissive: '#ffe9cc', emissiveIntensity: 24 });
const QUARTER_TURN = Math.PI / 2;

export default function cornell() {
  const wall = new PlaneGeometry(2, 2);
  const scene = new Scene().add(
    meshAt(wall, white, [0, 1, -1]),
    meshAt(wall, white, [0, 0, 0]).rotateX(-QUARTER_TURN),
    meshAt(wall, white, [0, 2, 0]).rotateX(QUARTER_TURN),
    meshAt(wall, red, [-1, 1, 0]).rotateY(QUARTER_TURN),
    meshAt(wall, green, [1, 1, 0]).rotateY(-QUARTER_TURN),
    meshAt(new PlaneGeometry(0.6, 0.5), lamp, [0, 1.995, 0]).rotateX(QUARTER_TURN),
    meshAt(new BoxGeometry(0.6, 1.2, 0.6), white, [-0.35, 0.6, -0.3]).rotateY(0.3),
    meshAt(new SphereGeometry(0.36, 32, 16), white, [0.42, 0.36, 0.3]),
  );
  return { scene, camera: cameraAt(38, [0, 1, 3.9], [0, 1, 0]) };
}
