import {
  DEFAULT_MATERIAL,
  type FlatCamera,
  type FlatLight,
  type FlatMaterial,
  type FlatMesh,
  type FlatScene,
  type Rgb,
} from '@rayfabric/scene';
import {
  BoxGeometry,
  type BufferGeometry,
  Euler,
  Matrix4,
  PlaneGeometry,
  Quaternion,
  SphereGeometry,
  Vector3,
} from 'three';

type Triple = readonly [number, number, number];

export const grey = (value: number): Rgb => [value, value, value];

export function lambert(albedo: number | Rgb, rest: Partial<FlatMaterial> = {}): FlatMaterial {
  const baseColor = typeof albedo === 'number' ? grey(albedo) : albedo;
  return { ...DEFAULT_MATERIAL, baseColor, metallic: 0, specular: 0, doubleSided: true, ...rest };
}

export const unlit = (color: number | Rgb, rest: Partial<FlatMaterial> = {}) =>
  lambert(color, { shading: 'unlit', ...rest });

export function meshOf(geometry: BufferGeometry, smooth = false): FlatMesh {
  const { position, normal, uv } = geometry.attributes;
  return {
    positions: Float32Array.from(position.array),
    indices: Uint32Array.from(geometry.index?.array ?? Array(position.count).keys()),
    normals: smooth ? Float32Array.from(normal.array) : undefined,
    uvs: [Float32Array.from(uv.array)],
  };
}

/** Faces +z. */
export const square = (side = 2, cuts = 1) => meshOf(new PlaneGeometry(side, side, cuts, cuts));
export const cube = (side = 2, cuts = 1) => meshOf(new BoxGeometry(side, side, side, cuts, cuts, cuts));
export const ball = (cuts = 32, smooth = true) => meshOf(new SphereGeometry(1, cuts, cuts / 2), smooth);

export function place(at: Triple = [0, 0, 0], turn: Triple = [0, 0, 0], size: number | Triple = 1) {
  const scale = typeof size === 'number' ? new Vector3(size, size, size) : new Vector3(...size);
  return new Matrix4().compose(new Vector3(...at), new Quaternion().setFromEuler(new Euler(...turn)), scale);
}

export function camera(from: Triple, to: Triple, rest: Partial<FlatCamera> = {}): FlatCamera {
  const eye = new Vector3(...from);
  const matrix = new Matrix4().lookAt(eye, new Vector3(...to), new Vector3(0, 1, 0)).setPosition(eye).elements;
  const lens = { near: 0, apertureRadius: 0, focusDistance: 1 };
  return { matrix, projection: 'perspective', halfHeight: 0.5, shift: [0, 0], ...lens, ...rest };
}

/** Looks down −z at the square from −`halfHeight` to `halfHeight`. */
export const overhead = (halfHeight = 1, z = 10) =>
  camera([0, 0, z], [0, 0, 0], { projection: 'orthographic', halfHeight });

export interface Thing {
  mesh: FlatMesh;
  material: FlatMaterial;
  at?: Matrix4 | Matrix4[];
  /** Keeps the copies out of the world's BVH. */
  moving?: boolean;
  colors?: Float32Array;
}

export function sceneOf(things: Thing[], view: FlatCamera, { sky = 0, lights = [] as FlatLight[] } = {}): FlatScene {
  const meshes = [...new Set(things.map(({ mesh }) => mesh))];
  return {
    meshes,
    materials: things.map(({ material }) => material),
    instances: things.map(({ mesh, at = place(), moving, colors }, material) => ({
      mesh: meshes.indexOf(mesh),
      material,
      matrices: Float64Array.from([at].flat().flatMap(({ elements }) => elements)),
      moving,
      colors,
    })),
    lights,
    environment: { lighting: { color: grey(sky) } },
    camera: view,
  };
}

/** The same scene, `size` times as large and moved by `offset`. Punctual lights are left as they are. */
export function relocated(scene: FlatScene, size: number, offset: Triple): FlatScene {
  const move = place(offset, [0, 0, 0], size);
  const { matrix, projection, halfHeight } = scene.camera;
  const eye = new Vector3(matrix[12], matrix[13], matrix[14]).applyMatrix4(move);
  const instances = scene.instances.map((group) => {
    const matrices = group.matrices.slice();
    for (let at = 0; at < matrices.length; at += 16) {
      matrices.set(new Matrix4().fromArray(matrices, at).premultiply(move).elements, at);
    }
    return { ...group, matrices };
  });
  const view = {
    ...scene.camera,
    matrix: new Matrix4().fromArray(matrix).setPosition(eye).elements,
    halfHeight: projection === 'orthographic' ? halfHeight * size : halfHeight,
  };
  return { ...scene, instances, camera: view };
}

/** Numbers in [0, 1) from a seed. */
export function randomNumbers(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let x = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return ((x ^ (x >>> 15)) >>> 0) / 2 ** 32;
  };
}
