// A small room with a wide window of real glass, under an overcast sky, and a spotlight that faces a wall.
import { Color, MeshPhysicalMaterial, Scene, SpotLight } from 'three';
import { sky } from '../../scenes/parts/sky.js';
import { cameraAt } from '../../scenes/parts/staging.js';
import { box, chequer, furniture, paint, shell } from './parts.js';

const WINDOW = /** @type {import('./parts.js').Point[]} */ ([
  [1.5, 0.9, -0.5],
  [3, 2, 1],
]);

export default function glazed() {
  const glass = new MeshPhysicalMaterial({ transmission: 1, thickness: 0.01, roughness: 0 });
  const spot = new SpotLight(new Color('#ffd8a8'), 12, 0, 0.5, 0.4);
  spot.position.set(-1.2, 1.8, -1.2);
  spot.target.position.set(-2, 1.9, -1.6);
  const scene = new Scene().add(
    ...shell(paint('#e8e4e0'), chequer([190, 150, 110], [170, 130, 95], 8, 0.4), [4, 2.5, 4.5], WINDOW),
    box(glass, [2.05, 0.85, -0.55], [2.06, 2.05, 1.05]),
    ...furniture(0, -1),
    spot,
    spot.target,
  );
  scene.environment = sky({ zenith: '#ffffff', horizon: '#d0d8e0', ground: '#606850' }, []);
  scene.environmentIntensity = 10;
  return { scene, camera: cameraAt(65, [-1.4, 1.4, 2], [0.6, 1.1, -1.5]) };
}
