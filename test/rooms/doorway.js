// A dark room, lit through a door from the next, where there are two lamps.
import { PointLight, Scene } from 'three';
import { cameraAt } from '../../scenes/parts/staging.js';
import { chequer, furniture, paint, pierced, shell } from './parts.js';

const DOOR = /** @type {import('./parts.js').Point[]} */ ([
  [-2, 0, -0.9],
  [0, 2.1, 0],
]);

export default function doorway() {
  const walls = paint('#e0dccc');
  const lamps = [-1.8, 1.5].map((z) => new PointLight('#ffe8c8', 25).translateX(-3).translateY(2).translateZ(z));
  const scene = new Scene().add(
    ...shell(walls, chequer([170, 120, 80], [140, 95, 60], 10, 0.5), [9, 2.6, 5]),
    ...pierced(walls, [-1.1, 0, -2.5], [-1, 2.6, 2.5], DOOR),
    ...furniture(1.5, -1.2),
    ...lamps,
  );
  return { scene, camera: cameraAt(65, [4, 1.5, 2.2], [0, 1.1, -1.5]) };
}
