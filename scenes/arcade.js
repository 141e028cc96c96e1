// A plastered arcade beside a pool. Most of what the camera sees is lit by sun that has bounced at least once.
import {
  BoxGeometry,
  DataTexture,
  DirectionalLight,
  ExtrudeGeometry,
  LatheGeometry,
  MeshPhysicalMaterial,
  MeshStandardMaterial,
  PlaneGeometry,
  RepeatWrapping,
  Scene,
  Shape,
  SplineCurve,
  SRGBColorSpace,
  Vector2,
} from 'three';
import { sky } from './parts/sky.js';
import { cameraAt, meshAt } from './parts/staging.js';

const BAYS = 8;
const BAY = 2.6;
const HEIGHT = 4;
const LENGTH = BAYS * BAY;

/** @param {number} radius A wall one bay wide, pierced by a round arch. */
function archway(radius) {
  const outline = new Shape().moveTo(-BAY / 2, 0).lineTo(-radius, 0);
  outline
    .absarc(0, 2.3, radius, Math.PI, 0, true)
    .lineTo(radius, 0)
    .lineTo(BAY / 2, 0);
  outline.lineTo(BAY / 2, HEIGHT).lineTo(-BAY / 2, HEIGHT);
  return new ExtrudeGeometry(outline, { depth: 0.4, bevelEnabled: false, curveSegments: 32 });
}

/** @param {number} repeats A chequer of cream and terracotta tiles. */
function tiles(repeats) {
  const cream = [236, 222, 198, 255];
  const terracotta = [196, 108, 72, 255];
  const texture = new DataTexture(new Uint8Array([cream, terracotta, terracotta, cream].flat()), 2, 2);
  texture.repeat.set(repeats, repeats);
  return Object.assign(texture, {
    colorSpace: SRGBColorSpace,
    wrapS: RepeatWrapping,
    wrapT: RepeatWrapping,
    rotation: Math.PI / 4,
  });
}

/** A sheet of water, rippled by a few crossing waves. */
function ripples() {
  const geometry = new PlaneGeometry(9, LENGTH, 90, 200).rotateX(-Math.PI / 2);
  const { position } = geometry.attributes;
  for (let i = 0; i < position.count; i++) {
    const [x, z] = [position.getX(i), position.getZ(i)];
    position.setY(i, 0.005 * (Math.sin(5 * x + 2 * z) + Math.sin(7 * z - 3 * x + Math.sin(2 * x))));
  }
  geometry.computeVertexNormals();
  return geometry;
}

function urn() {
  const profile = [
    [0, 0],
    [0.17, 0.01],
    [0.3, 0.35],
    [0.31, 0.6],
    [0.14, 0.85],
    [0.19, 0.96],
    [0.1, 0.9],
  ];
  return new LatheGeometry(new SplineCurve(profile.map(([x, y]) => new Vector2(x, y))).getPoints(48), 48);
}

export default function arcade() {
  const plaster = new MeshStandardMaterial({ color: '#f0e2cf' });
  const rose = new MeshStandardMaterial({ color: '#e8a088' });
  const glaze = new MeshPhysicalMaterial({ color: '#14508c', roughness: 0.4, clearcoat: 1 });
  const water = new MeshStandardMaterial({ color: '#1f9aa0', roughness: 0.04 });
  const floor = new MeshStandardMaterial({ map: tiles(44), roughness: 0.45 });
  const [side, rib, pot] = [archway(1), archway(1.12), urn()];
  const middle = -LENGTH / 2;

  const scene = new Scene().add(
    meshAt(new PlaneGeometry(40, 40), floor, [-18, 0, middle]).rotateX(-Math.PI / 2),
    meshAt(new BoxGeometry(0.5, 0.3, LENGTH), plaster, [2.05, -0.14, middle]),
    meshAt(ripples(), water, [6.8, -0.12, middle]),
    meshAt(new BoxGeometry(0.3, HEIGHT, LENGTH), rose, [-BAY / 2 - 0.15, HEIGHT / 2, middle]),
    meshAt(new BoxGeometry(BAY + 0.9, 0.2, LENGTH), plaster, [0.15, HEIGHT + 0.1, middle]),
  );
  for (let bay = 0; bay < BAYS; bay++) {
    scene.add(meshAt(side, plaster, [BAY / 2, 0, -BAY * (bay + 0.5)]).rotateY(Math.PI / 2));
    scene.add(meshAt(rib, plaster, [0, 0, -BAY * (bay + 1) - 0.2]));
    if (bay % 2 === 1) scene.add(meshAt(pot, glaze, [-0.85, 0, -BAY * (bay + 0.6)]));
  }
  for (let bay = 0; bay < 4; bay++) scene.add(meshAt(side, rose, [1.7 + BAY * (bay + 0.5), -0.2, -LENGTH]));

  const sun = new DirectionalLight('#ffe3bd', 4.2);
  sun.position.set(1, 0.75, 0.3);
  scene.add(sun);
  scene.environment = sky({ zenith: '#6fa8f0', horizon: '#dfeaf5', ground: '#b8a890' }, []);
  return { scene, camera: cameraAt(48, [-0.35, 1.45, -0.4], [1.5, 1.6, -9]) };
}
