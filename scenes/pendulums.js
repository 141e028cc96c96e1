// A pendulum wave. Each ball swings once more per cycle than its neighbour, so the row snakes, scatters and re-forms.
import {
  AnimationClip,
  Color,
  CylinderGeometry,
  Group,
  MeshPhysicalMaterial,
  MeshStandardMaterial,
  NumberKeyframeTrack,
  Scene,
  SphereGeometry,
  TorusGeometry,
} from 'three';
import { sky } from './parts/sky.js';
import { cameraAt, meshAt, sweep } from './parts/staging.js';

const COUNT = 15;
const CYCLE_SECONDS = 24;
const SLOWEST_SWINGS = 14;
const KEYS_PER_SECOND = 30;
const GAP = 0.3;
const BAR_HEIGHT = 2.3;
/** Where in the cycle the animation starts: the row has just curled into a wave. */
const START_SECONDS = 2.2;

/** @type {(index: number, seconds: number) => number} */
function swingAt(index, seconds) {
  return 0.42 * Math.cos((2 * Math.PI * (SLOWEST_SWINGS + index) * (START_SECONDS + seconds)) / CYCLE_SECONDS);
}

export default function pendulums() {
  const brass = new MeshStandardMaterial({ color: '#e8c27a', metalness: 1, roughness: 0.25 });
  const bob = new SphereGeometry(0.135, 48, 24);
  const reach = (GAP * (COUNT + 1)) / 2;
  const arch = new TorusGeometry(BAR_HEIGHT, 0.035, 16, 96, Math.PI).scale(0.5, 1, 1).rotateY(Math.PI / 2);
  const scene = new Scene().add(
    meshAt(sweep(60, -6, 4), new MeshStandardMaterial({ color: '#6d8894' }), [0, 0, 0]).rotateY(0.95),
    meshAt(new CylinderGeometry(0.03, 0.03, 2 * reach), brass, [0, BAR_HEIGHT, 0]).rotateZ(Math.PI / 2),
    meshAt(arch, brass, [-reach, 0, 0]),
    meshAt(arch, brass, [reach, 0, 0]),
  );

  const times = Array.from({ length: CYCLE_SECONDS * KEYS_PER_SECOND + 1 }, (_, key) => key / KEYS_PER_SECOND);
  const tracks = Array.from({ length: COUNT }, (_, index) => {
    const length = 2 - 0.05 * index;
    const color = new Color().setHSL(0.6 - (0.62 * index) / (COUNT - 1), 0.9, 0.42);
    const pendulum = new Group().add(
      meshAt(new CylinderGeometry(0.005, 0.005, length, 8), brass, [0, -length / 2, 0]),
      meshAt(bob, new MeshPhysicalMaterial({ color, roughness: 0.5, clearcoat: 1 }), [0, -length, 0]),
    );
    pendulum.name = `pendulum${index}`;
    pendulum.position.set(reach - GAP * (index + 1), BAR_HEIGHT, 0);
    pendulum.rotation.x = swingAt(index, 0);
    scene.add(pendulum);
    const angles = times.map((seconds) => swingAt(index, seconds));
    return new NumberKeyframeTrack(`${pendulum.name}.rotation[x]`, times, angles);
  });

  scene.environment = sky({ zenith: '#b4bfce', horizon: '#a8a49e', ground: '#605c58' }, [
    { toward: [0.1, 0.85, 0.6], degrees: 24, color: '#fff0dc', radiance: 7 },
  ]);
  const camera = cameraAt(28, [6.6, 2.2, 4.4], [0.6, 1.05, 0]);
  return { scene, camera, animations: [new AnimationClip('wave', CYCLE_SECONDS, tracks)] };
}
