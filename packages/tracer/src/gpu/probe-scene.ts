// A small scene with something of every kind that the kernel renders: a wall of balls, each of another material.
import type {
  FlatCamera,
  FlatInstances,
  FlatLight,
  FlatMaterial,
  FlatMesh,
  FlatScene,
  FlatTexture,
} from '@rayfabric/scene';
import { DEFAULT_MATERIAL } from '@rayfabric/scene/default-material';

const COLUMNS = 6;
const BALL_CUTS = 8;

/** Numbers from 0 to 1 with no pattern. */
const scattered = (length: number): number[] => Array.from({ length }, (_, index) => ((index * 7919 + 13) % 251) / 250);

function texture(changes: Partial<FlatTexture> = {}): FlatTexture {
  const image = { width: 5, height: 3, rgba: Uint8Array.from(scattered(60), (value) => 100 + 155 * value) };
  const wraps = { wrapU: 'repeat', wrapV: 'mirror' } as const;
  return { image, srgb: false, uvSet: 0, transform: [2, 0.3, 0, 2, 0.1, 0], ...wraps, filter: 'linear', ...changes };
}

function materials(): Partial<FlatMaterial>[] {
  const [data, color] = [texture(), texture({ srgb: true })];
  const matte = { specular: 0, baseColor: [0.8, 0.6, 0.4] } as const;
  const glass = { transmission: 1, thickness: 1, attenuationColor: [0.9, 0.5, 0.5], attenuationDistance: 1 } as const;
  return [
    { ...matte, textures: { baseColor: color } },
    { metallic: 1, roughness: 0 },
    { metallic: 0.5, anisotropy: 0.7, textures: { anisotropy: data, roughness: data, normal: data } },
    { clearcoat: 1, clearcoatRoughness: 0.2, textures: { clearcoatNormal: data } },
    {
      sheenColor: [0.8, 0.3, 0.9],
      sheenRoughness: 0.5,
      textures: { sheenColor: texture({ srgb: true, filter: 'nearest' }) },
    },
    { iridescence: 0.8, metallic: 0.5, textures: { iridescenceThickness: texture({ wrapU: 'clamp' }) } },
    { ...glass, roughness: 0, dispersion: 2 },
    { ...glass, roughness: 0.3 },
    { ...glass, roughness: 0, slabThickness: 0.1 },
    { transmission: 1, roughness: 0 },
    { transmission: 0.8, roughness: 0.3 },
    { diffuseTransmission: 0.5 },
    { ...matte, alphaMode: 'blend', alpha: 0.6, textures: { alpha: data } },
    { ...matte, alphaMode: 'mask', alphaCutoff: 0.7, textures: { baseColor: color } },
    { emissive: [6, 5, 3], textures: { emissive: color } },
    { shading: 'unlit', lightPassage: 'both-ways' },
    { ...matte, hiddenFrom: ['shadows', 'reflections'], doubleSided: false },
    { holdout: true },
  ];
}

function ball(): FlatMesh {
  const side = BALL_CUTS + 1;
  const uvs = Array.from({ length: side * side }, (_, at) => [
    (at % side) / BALL_CUTS,
    Math.floor(at / side) / BALL_CUTS,
  ]);
  const points = uvs.flatMap(([u, v]) => {
    const [turn, tilt] = [2 * Math.PI * u, Math.PI * v];
    return [Math.sin(tilt) * Math.cos(turn), Math.cos(tilt), Math.sin(tilt) * Math.sin(turn)];
  });
  const corners = uvs.flatMap(([u, v], at) =>
    u < 1 && v < 1 ? [at, at + 1, at + side, at + 1, at + side + 1, at + side] : [],
  );
  const positions = Float32Array.from(points);
  return { positions, normals: positions, indices: Uint32Array.from(corners), uvs: [Float32Array.from(uvs.flat())] };
}

function quad(corners: number[]): FlatMesh {
  return { positions: Float32Array.from(corners), indices: Uint32Array.of(0, 1, 2, 0, 2, 3), uvs: [] };
}

const placed = (x: number, y: number, size = 1): number[] => [size, 0, 0, 0, 0, size, 0, 0, 0, 0, size, 0, x, y, 0, 1];

function lights(): FlatLight[] {
  const lamp = { candela: [4, 3, 2], range: 20, decay: 2 } as const;
  const cone = { direction: [0, 0, -1], innerConeRadians: 0.3, outerConeRadians: 0.8 } as const;
  const panel = { kind: 'rectangle', halfU: [0.7, 0, 0], halfV: [0, 0, 0.7], nits: [3, 4, 5] } as const;
  return [
    { kind: 'directional', direction: [0.6, -0.48, -0.64], lux: [1, 1, 1], angleRadians: 0.3 },
    { kind: 'directional', direction: [0, -0.6, -0.8], lux: [0.5, 0.5, 0.5] },
    { kind: 'point', position: [-2, 0, 2], ...lamp },
    { kind: 'point', position: [2, 0, 1.5], ...lamp, radius: 0.4 },
    { kind: 'spot', position: [0, 1, 3], ...lamp, ...cone, radius: 0.3, softFalloff: true },
    { ...panel, center: [-1.5, 2, 1] },
    { ...panel, center: [1.5, 2, 1], isRound: true },
  ];
}

function camera(changes: Partial<FlatCamera>): FlatCamera {
  const matrix = placed(0.1, 0.2).with(14, 5);
  const lens = { near: 0.1, apertureRadius: 0.05, focusDistance: 5 };
  return { matrix, projection: 'perspective', halfHeight: 0.42, shift: [0, -0.05], ...lens, ...changes };
}

export function probeScene(): FlatScene {
  const plain = ball();
  const filled = (lanes: number): Float32Array => Float32Array.from(scattered((lanes * plain.positions.length) / 3));
  const attributed = { ...plain, tangents: filled(4), colors: filled(4), displacements: filled(3) };
  const wall = quad([-3, -2, -0.6, 3, -2, -0.6, 3, 1, -0.6, -3, 1, -0.6]);
  const floor = quad([-4, -1.5, 3, 4, -1.5, 3, 4, -1.5, -1, -4, -1.5, -1]);
  const balls = materials().map((_, material): FlatInstances => {
    const [x, y] = [(material % COLUMNS) - 2.5, Math.floor(material / COLUMNS) - 1];
    const [matrices, nextMatrices] = [x, x + 0.1].map((at) => Float64Array.from(placed(at, y, 0.48)));
    // What moves is traced as an instance, and the rest is merged into the world.
    return { mesh: material % 3 === 0 ? 1 : 0, material, matrices, nextMatrices, moving: material % 2 === 0 };
  });
  const flat = [0, 1].map((at) => ({
    mesh: 2 + at,
    material: balls.length + at,
    matrices: Float64Array.from(placed(0, 0)),
  }));
  const all: Partial<FlatMaterial>[] = [...materials(), { roughness: 0.8 }, { shading: 'shadow-catcher' }];
  const map = { width: 8, height: 4, rgb: Float32Array.from(scattered(96), (value) => value ** 4) };
  return {
    meshes: [plain, attributed, wall, floor],
    instances: [...balls, ...flat],
    materials: all.map((changes) => ({
      ...DEFAULT_MATERIAL,
      metallic: 0,
      roughness: 0.4,
      doubleSided: true,
      ...changes,
    })),
    lights: lights(),
    environment: { lighting: { color: [1, 1, 1], map }, background: { color: [1, 1, 1], map, isBackdrop: true } },
    camera: camera({}),
    nextCamera: camera({ halfHeight: 0.4 }),
  };
}

/** With an open shutter, a plain sky, and an orthographic camera that moves. */
export function blurredProbeScene(): FlatScene {
  const scene = {
    ...probeScene(),
    environment: { lighting: { color: [0.3, 0.4, 0.5] } },
    nextCamera: undefined,
  } as const;
  const [first, ...shutter] = [2, 1.9, 2.1].map((halfHeight) => ({
    ...scene,
    camera: camera({ projection: 'orthographic', halfHeight, apertureRadius: 0 }),
  }));
  return { ...first, shutter };
}

/** Lit by one bright spot on the wall, so that a guide learns where to send rays. */
export function hardToLightProbeScene(): FlatScene {
  const cone = { direction: [0, 0, -1], innerConeRadians: 0.2, outerConeRadians: 0.3 } as const;
  const spot = {
    kind: 'spot',
    position: [0, -0.5, -0.2],
    candela: [900, 900, 900],
    range: 20,
    decay: 2,
    ...cone,
  } as const;
  const scene = probeScene();
  return {
    ...scene,
    instances: [scene.instances[0], ...scene.instances.slice(-2)],
    lights: [spot],
    environment: { lighting: { color: [0.01, 0.01, 0.01] } },
  };
}
