// A tall hall with a polished floor, lit by sun and sky through one small opening in its roof.
import { DirectionalLight, Scene } from 'three';
import { sky } from '../../scenes/parts/sky.js';
import { cameraAt } from '../../scenes/parts/staging.js';
import { chequer, furniture, paint, shell } from './parts.js';

const OPENING = /** @type {import('./parts.js').Point[]} */ ([
  [-1, 4, -1.5],
  [0.2, 6, -0.3],
]);

export default function skylight() {
  const floor = chequer([220, 210, 190], [120, 110, 100], 6, 0.25);
  const sun = new DirectionalLight('#fff0d8', 60);
  sun.position.set(2, 4, 3);
  const scene = new Scene().add(...shell(paint('#e4e0d8'), floor, [8, 5, 10], OPENING), ...furniture(1, -1), sun);
  scene.environment = sky({ zenith: '#6fa8f0', horizon: '#dfeaf5', ground: '#b8a890' }, []);
  scene.environmentIntensity = 8;
  return { scene, camera: cameraAt(60, [2.5, 1.6, 4.5], [-0.5, 1.5, -2]) };
}
