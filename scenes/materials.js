// One ball for each part of the material model, on a studio sweep.
import { CylinderGeometry, MeshPhysicalMaterial, MeshStandardMaterial, Scene, SphereGeometry } from 'three';
import { sky } from './parts/sky.js';
import { cameraAt, meshAt, sweep } from './parts/staging.js';

/** @type {Record<string, import('three').MeshPhysicalMaterialParameters>[]} Rows, from the front. */
const ROWS = [
  {
    glass: { transmission: 1, thickness: 1, roughness: 0, ior: 1.6, dispersion: 2 },
    frosted: { transmission: 1, thickness: 1, roughness: 0.35, attenuationColor: '#5fd0c0', attenuationDistance: 0.7 },
    amber: { transmission: 1, thickness: 1, roughness: 0, attenuationColor: '#ff9a2a', attenuationDistance: 0.7 },
    bubble: { transmission: 1, roughness: 0, ior: 1.05, iridescence: 1, iridescenceIOR: 1.4 },
  },
  {
    gold: { color: '#ffd58a', metalness: 1, roughness: 0.1 },
    copper: { color: '#f6b396', metalness: 1, roughness: 0.45 },
    brushed: { color: '#dcdfe3', metalness: 1, roughness: 0.2, anisotropy: 0.8 },
    tempered: { color: '#8d9096', metalness: 1, roughness: 0.2, iridescence: 1, iridescenceIOR: 1.9 },
  },
  {
    clay: { color: '#d9805a', specularIntensity: 0 },
    lacquer: { color: '#a8141c', roughness: 0.6, clearcoat: 1, clearcoatRoughness: 0.02 },
    velvet: { color: '#1a1660', sheen: 1, sheenColor: '#9a8cff', sheenRoughness: 0.45 },
    porcelain: { color: '#f2efe8', roughness: 0.08 },
  },
];

export default function materials() {
  const ball = new SphereGeometry(0.5, 64, 32);
  const stone = new MeshStandardMaterial({ color: '#ddd8d0', roughness: 0.8 });
  const scene = new Scene().add(meshAt(sweep(40, -6, 3), new MeshStandardMaterial({ color: '#8b98a3' }), [0, 0, 0]));

  ROWS.forEach((looks, row) => {
    const height = 0.1 + 0.62 * row;
    const plinth = new CylinderGeometry(0.42, 0.42, height, 64);
    Object.entries(looks).forEach(([name, look], column) => {
      const [x, z] = [1.4 * (column - 1.5) + (row === 1 ? 0.35 : -0.35), -1.3 * row];
      scene.add(meshAt(plinth, stone, [x, height / 2, z]));
      scene.add(meshAt(ball, new MeshPhysicalMaterial({ name, ...look }), [x, height + 0.5, z]));
    });
  });
  scene.environment = sky({ zenith: '#a9b1bb', horizon: '#8e9298', ground: '#505256' }, [
    { toward: [-0.7, 0.75, 0.55], degrees: 30, color: '#fff3e2', radiance: 5 },
    { toward: [0.9, 0.35, 0.4], degrees: 18, color: '#dfeaff', radiance: 3 },
  ]);
  return { scene, camera: cameraAt(22, [0, 4.4, 10.5], [0, 1.05, -1.2]) };
}
