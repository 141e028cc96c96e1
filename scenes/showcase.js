// A gold knot over a rippling field of hexagonal columns, at the end of the day.
import {
  Color,
  DirectionalLight,
  ExtrudeGeometry,
  InstancedMesh,
  MathUtils,
  Matrix4,
  MeshPhysicalMaterial,
  MeshStandardMaterial,
  Scene,
  Shape,
  SphereGeometry,
  TorusKnotGeometry,
  Vector2,
} from 'three';
import { sky } from './parts/sky.js';
import { cameraAt, meshAt } from './parts/staging.js';

const SPACING = 0.34;
const FIELD_RADIUS = 24;
const PALETTE = ['#0b4f63', '#1a8b93', '#86c5b8', '#f3e9d6', '#f2b077', '#e0643f'].map((color) => new Color(color));

/** @type {(x: number, z: number) => number} Ripples that spread from the knot, and swell into hills behind it. */
function heightAt(x, z) {
  const radius = Math.hypot(x, z);
  const ripple = -0.26 * Math.cos(1.55 * radius + 0.5 * Math.sin(2 * Math.atan2(z, x)) * Math.min(1, radius / 4));
  const hills = MathUtils.smoothstep(-z, 2, 18) * (2.4 + 1.1 * Math.sin(0.37 * x + 2));
  return ripple + hills;
}

/** @type {(x: number, z: number) => number} A repeatable value from 0 to 1 that looks random. */
function scatter(x, z) {
  return MathUtils.euclideanModulo(43_758.5 * Math.sin(12.99 * x + 78.23 * z), 1);
}

/** @param {number} level From 0 to 1. */
function tint(level) {
  const place = MathUtils.clamp(level, 0, 0.999) * (PALETTE.length - 1);
  return PALETTE[Math.floor(place)].clone().lerp(PALETTE[Math.floor(place) + 1], place % 1);
}

/** @type {(row: number, column: number) => [x: number, top: number, z: number]} */
function columnAt(row, column) {
  const [x, z] = [SPACING * (column + (row & 1) / 2), (SPACING * row * Math.sqrt(3)) / 2];
  return [x, heightAt(x, z) + 0.07 * scatter(x, z), z];
}

function field() {
  const corners = [0, 1, 2, 3, 4, 5].map((corner) =>
    new Vector2(0, 0.49 * SPACING).rotateAround(new Vector2(), (corner * Math.PI) / 3),
  );
  const bevel = { bevelSize: 0.02, bevelThickness: 0.02, bevelSegments: 2 };
  const geometry = new ExtrudeGeometry(new Shape(corners), { depth: 0.8, ...bevel }).rotateX(Math.PI / 2);

  const tops = [];
  for (let row = -80; row <= 30; row++) {
    for (let column = -70; column <= 70; column++) tops.push(columnAt(row, column));
  }
  const inside = tops.filter(([x, , z]) => Math.hypot(x, z) < FIELD_RADIUS);
  const columns = new InstancedMesh(geometry, new MeshStandardMaterial({ roughness: 0.42 }), inside.length);
  inside.forEach(([x, top, z], i) => {
    columns.setMatrixAt(i, new Matrix4().makeTranslation(x, top - bevel.bevelThickness, z));
    columns.setColorAt(i, tint(0.26 + 0.95 * Math.min(top, 0.3) + 0.17 * Math.max(top, 0) + 0.1 * scatter(z, x)));
  });
  return columns;
}

/** @type {(row: number, column: number, radius: number, look: import('three').MeshPhysicalMaterialParameters) => import('three').Mesh} */
function ball(row, column, radius, look) {
  const [x, top, z] = columnAt(row, column);
  return meshAt(new SphereGeometry(radius, 64, 32), new MeshPhysicalMaterial(look), [x, top + radius, z]);
}

export default function showcase() {
  const gold = new MeshStandardMaterial({ color: '#ffd58a', metalness: 1, roughness: 0.16 });
  const scene = new Scene().add(
    field(),
    meshAt(new TorusKnotGeometry(0.85, 0.26, 360, 40), gold, [0, 1.45, 0])
      .rotateY(0.3)
      .rotateZ(Math.PI / 2),
    ball(3, -6, 0.52, { transmission: 1, thickness: 1, roughness: 0 }),
    ball(2, 6, 0.44, { color: '#c4231b', roughness: 0.5, clearcoat: 1, clearcoatRoughness: 0.03 }),
    ball(6, 3, 0.24, { color: '#f0f0f0', metalness: 1, roughness: 0.04 }),
  );
  // A sun with no size casts no caustics, which would take thousands of samples to clear.
  const sun = new DirectionalLight('#ffdfb8', 2.2);
  sun.position.set(-0.8, 0.55, 0.3);
  scene.add(sun);
  scene.userData.glassShadows = 'straight';
  scene.environment = sky({ zenith: '#7fa3d0', horizon: '#f0d2b8', ground: '#40565c' }, [
    { toward: [-0.8, 0.55, 0.3], degrees: 30, color: '#ffe2bd', radiance: 2.4 },
    { toward: [0.8, 0.5, -0.3], degrees: 28, color: '#cfe3ff', radiance: 1.2 },
  ]);

  const camera = cameraAt(30, [0.6, 3.1, 8.6], [0, 1.25, 0]);
  camera.userData = { apertureRadius: 0.06, focusDistance: 8.2 };
  return { scene, camera };
}
