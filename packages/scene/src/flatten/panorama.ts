// A small scene as an environment, such as three's `RoomEnvironment`: what `PMREMGenerator.fromScene` would see from the
// origin. Like it, this draws glow and direct light, and no shadows.
import { MathUtils, Matrix4, type Object3D, Plane, Sphere, Vector3 } from 'three';
import type { FlatMaterial, Rgb } from '../flat-material.js';
import type { EnvironmentMap, FlatLight, FlatMesh } from '../flat-scene.js';
import type { WarningListener } from '../options.js';
import { findVisible } from './drawables.js';
import { flattenLights, type Lights } from './lights.js';
import { Meshes } from './meshes.js';
import { buildModel } from './model.js';
import { Pose } from './pose.js';
import { paintSky } from './sky-map.js';

const HEIGHT = 256;
/** Each direction is tested against every triangle of the meshes that lie that way. */
const MAX_TRIANGLES = 20_000;

/** A triangle as the origin sees it: a direction meets it if it is on the inner side of each of `edges`. */
interface Facet {
  edges: Vector3[];
  /** Its normal faces the origin. */
  plane: Plane;
  material: FlatMaterial;
}

/** A copy of a mesh, all of which lies within a cone about `axis`. */
interface Cluster {
  axis: Vector3;
  cosine: number;
  facets: Facet[];
}

export function panoramaOf(scene: Object3D, warn: WarningListener): EnvironmentMap {
  const pose = new Pose();
  const visible = findVisible(scene, pose, warn);
  const { meshes, instances, surfaces } = buildModel(visible.drawables, pose, new Meshes('it', true, warn), warn);
  const lights = flattenLights(visible.lights, pose, warn);
  const count = instances.reduce((sum, { mesh, matrices }) => sum + meshes[mesh].indices.length * matrices.length, 0);
  if (count / 3 / 16 > MAX_TRIANGLES) throw new Error(`it is a scene of more than ${MAX_TRIANGLES} triangles`);
  if (surfaces.some(({ maps }) => maps.length > 0))
    warn('a scene that is an environment is drawn without its textures');
  const clusters = instances.flatMap(({ mesh, material, matrices }) =>
    Array.from({ length: matrices.length / 16 }, (_, copy) =>
      clusterOf(meshes[mesh], new Matrix4().fromArray(matrices, 16 * copy), surfaces[material].material),
    ),
  );

  const point = new Vector3();
  return paintSky(2 * HEIGHT, HEIGHT, (direction, rgb, offset) => {
    const facet = nearestFacet(clusters, direction);
    if (facet) shade(facet, point.copy(direction).multiplyScalar(distanceTo(facet, direction)), lights, rgb, offset);
  });
}

function clusterOf({ positions, indices }: FlatMesh, toWorld: Matrix4, material: FlatMaterial): Cluster {
  const corners = Array.from(indices, (index) => new Vector3().fromArray(positions, 3 * index).applyMatrix4(toWorld));
  const facets: Facet[] = [];
  for (let i = 0; i < corners.length; i += 3) {
    const [a, b, c] = corners.slice(i, i + 3);
    const plane = new Plane().setFromCoplanarPoints(a, b, c);
    const side = Math.sign(plane.constant);
    if (side === 0 || (side * toWorld.determinant() < 0 && !material.doubleSided)) continue;
    const edges = [a.clone().cross(b), b.clone().cross(c), c.clone().cross(a)].map((edge) =>
      edge.multiplyScalar(-side),
    );
    facets.push({ edges, plane: side > 0 ? plane : plane.negate(), material });
  }
  const { center, radius } = new Sphere().setFromPoints(corners);
  const cosine = radius < center.length() ? Math.sqrt(1 - (radius * radius) / center.lengthSq()) : -1;
  return { axis: center.normalize(), cosine, facets };
}

function distanceTo({ plane }: Facet, direction: Vector3): number {
  return -plane.constant / plane.normal.dot(direction);
}

function nearestFacet(clusters: readonly Cluster[], direction: Vector3): Facet | undefined {
  let nearest: Facet | undefined;
  for (const { axis, cosine, facets } of clusters) {
    if (axis.dot(direction) < cosine) continue;
    for (const facet of facets) {
      const { edges } = facet;
      if (edges[0].dot(direction) < 0 || edges[1].dot(direction) < 0 || edges[2].dot(direction) < 0) continue;
      if (!nearest || distanceTo(facet, direction) < distanceTo(nearest, direction)) nearest = facet;
    }
  }
  return nearest;
}

function shade(facet: Facet, point: Vector3, { lights, ambient }: Lights, rgb: Float32Array, offset: number): void {
  const { shading, baseColor, emissive } = facet.material;
  const { normal } = facet.plane;
  const reflect = (light: Rgb, scale: number): void => {
    for (let c = 0; c < 3; c++) rgb[offset + c] += baseColor[c] * light[c] * scale;
  };
  rgb.set(shading === 'unlit' ? baseColor : emissive, offset);
  if (shading === 'unlit') return;
  for (const { up, above, below } of ambient) {
    const skyward = (1 + normal.dot(way.fromArray(up))) / 2;
    reflect(above, skyward);
    reflect(below, 1 - skyward);
  }
  for (const light of lights) {
    if (light.kind === 'directional')
      reflect(light.lux, Math.max(0, -normal.dot(way.fromArray(light.direction))) / Math.PI);
    else if (light.kind !== 'rectangle') reflect(light.candela, luxPerCandela(light, point, normal) / Math.PI);
  }
}

const way = new Vector3();
const beam = new Vector3();

function luxPerCandela(light: FlatLight & { kind: 'point' | 'spot' }, point: Vector3, normal: Vector3): number {
  const distance = way.fromArray(light.position).sub(point).length();
  const window = Math.max(0, 1 - (distance / light.range) ** 4) ** 2;
  const lux = (Math.max(0, normal.dot(way.normalize())) * window) / distance ** light.decay || 0;
  if (light.kind === 'point') return lux;
  const [outer, inner] = [Math.cos(light.outerConeRadians), Math.cos(light.innerConeRadians)];
  return lux * MathUtils.smoothstep(-way.dot(beam.fromArray(light.direction)), outer, inner);
}
