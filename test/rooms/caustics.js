// A closed room with a small lamp, whose light a glass ball focuses on the floor and a mirror throws on a wall.
import { MeshPhysicalMaterial, MeshStandardMaterial, Scene, SphereGeometry } from 'three';
import { cameraAt, meshAt } from '../../scenes/parts/staging.js';
import { box, paint, shell } from './parts.js';

export default function caustics() {
  const glass = new MeshPhysicalMaterial({ transmission: 1, thickness: 1, roughness: 0 });
  const mirror = new MeshStandardMaterial({ metalness: 1, roughness: 0 });
  const lamp = new MeshStandardMaterial({ color: 'black', emissive: 'white', emissiveIntensity: 120 });
  const scene = new Scene().add(
    ...shell(paint('#a0a0a0'), paint('#c0c0c0'), [3, 2.2, 4]),
    meshAt(new SphereGeometry(0.35, 32, 16), glass, [0, 0.55, -0.6]),
    box(mirror, [0.6, 0, -1.7], [1.3, 0.02, -0.7]),
    meshAt(new SphereGeometry(0.08, 12, 6), lamp, [-0.3, 1.9, 0.2]),
  );
  return { scene, camera: cameraAt(50, [0, 1.3, 1.8], [0.1, 0.4, -1]) };
}
