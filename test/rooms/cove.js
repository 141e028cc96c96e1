// A long corridor, lit by strips that are hidden above a ledge and shine on the ceiling.
import { MeshStandardMaterial, PlaneGeometry, Scene } from 'three';
import { cameraAt, meshAt } from '../../scenes/parts/staging.js';
import { box, chequer, furniture, paint, shell } from './parts.js';

export default function cove() {
  const walls = paint('#d8d8d0', 0.7);
  const glow = new MeshStandardMaterial({ color: '#000000', emissive: '#ffeedd', emissiveIntensity: 120 });
  const strips = [-7, -2, 3].map((z) =>
    meshAt(new PlaneGeometry(0.04, 1.5), glow, [-1.8, 2.52, z]).rotateX(-Math.PI / 2),
  );
  const scene = new Scene().add(
    ...shell(walls, chequer([90, 110, 120], [200, 200, 195], 12, 0.15), [4, 3, 18]),
    box(walls, [-2, 2.45, -9], [-1.6, 2.5, 9]),
    box(walls, [-1.62, 2.5, -9], [-1.6, 2.62, 9]),
    ...furniture(0.2, 0),
    ...strips,
  );
  return { scene, camera: cameraAt(55, [0.8, 1.5, 6], [-0.3, 1.3, -3]) };
}
