import type { EnvironmentMap, FlatLight, FlatScene, FlatSky, Vector } from '@rayfabric/scene';
import { LIGHTS, PUNCTUAL_LIGHT, SKY, type SkyFields } from '../../generated/layouts.js';
import { type Packing, toCacheLine, viewOf } from '../packing.js';
import { mean } from './cluster.js';
import { Emitters } from './emitters.js';
import {
  type PositionedLight,
  type PunctualLight,
  punctualFields,
  punctualInTree,
  radiusOf,
  shines,
} from './punctual.js';
import { LightTree } from './tree.js';

// The lights blob: the kernel's `Lights`, the two skies, the punctual lights and those to look for, the triangles, the emitters' places in
// the tree, and the tree.
const LIGHTING_OFFSET = LIGHTS.bytes;
const BACKGROUND_OFFSET = LIGHTING_OFFSET + SKY.bytes;
const LIST_OFFSET = BACKGROUND_OFFSET + SKY.bytes;

/** Up to this many point and spot lights are weighed exactly at every point; more go in the tree. */
const MAX_LISTED = 8;
/** Every bounce tries each of these in turn. Any more are found only by light sampling. */
const MAX_HITTABLE_LAMPS = 32;
const NO_ROTATION = [1, 0, 0, 0, 1, 0, 0, 0, 1];

export interface PackedLights extends Packing {
  /** The blob names each map by its place here. */
  maps: EnvironmentMap[];
  /**
   * For each of the scene's groups of instances: −1 if it is not sampled as a light, or else the emitter number of its
   * first triangle. The rest follow, triangle by triangle and copy by copy.
   */
  firstEmitter: Int32Array;
}

/** `origin` is the point of the world that the kernel takes for (0, 0, 0). */
export function packLights(scene: FlatScene, origin: Vector): PackedLights {
  const { lighting, background = lighting } = scene.environment;
  const maps = [...new Set([lighting.map, background.map].filter((map) => map !== undefined))];
  const { listed, unlisted } = sortPunctual(scene.lights);
  const punctualOffset = (index: number) => LIST_OFFSET + index * PUNCTUAL_LIGHT.bytes;
  const punctual = [...listed, ...unlisted];
  const lamps = [...punctual.keys()].filter((index) => radiusOf(punctual[index]) > 0).slice(0, MAX_HITTABLE_LAMPS);
  const lampsOffset = punctualOffset(punctual.length);
  const trianglesOffset = toCacheLine(lampsOffset + 4 * lamps.length);
  const triangles = new Emitters(scene, origin, trianglesOffset);
  const placesOffset = trianglesOffset + triangles.bytes.length;
  const treeOffset = toCacheLine(placesOffset + 4 * triangles.numbered);
  const points = unlisted.map((light, index) => punctualInTree(light, origin, punctualOffset(listed.length + index)));
  const lightAt = (index: number) => (index < points.length ? points[index] : triangles.light(index - points.length));
  const tree = new LightTree(points.length + triangles.emitters.length, lightAt, treeOffset);

  const write = (target: Uint8Array) => {
    const view = viewOf(target);
    const [hasList, hasTree] = [Number(listed.length > 0), Number(tree.bytes.length > 0)];
    // The BSDF samples an even sky well, so shadow rays to it save no more noise than they cost in time.
    const hasSky = Number(mean(lighting.color) > 0 && lighting.map !== undefined);
    LIGHTS.write(view, 0, {
      groups: [hasSky, hasList, hasTree],
      groupCount: hasSky + hasList + hasTree,
      lighting: LIGHTING_OFFSET,
      background: background === lighting ? LIGHTING_OFFSET : BACKGROUND_OFFSET,
      list: LIST_OFFSET,
      listLength: listed.length,
      tree: hasTree ? treeOffset : 0,
      emitterPlaces: placesOffset,
      firstRectangleHalf: triangles.firstRectangleHalf,
      rectangleHalves: triangles.rectangleHalves,
      lamps: lampsOffset,
      lampCount: lamps.length,
      glassShowsLighting: Boolean(scene.environment.glassShowsLighting),
    });
    SKY.write(view, LIGHTING_OFFSET, skyFields(lighting, maps));
    SKY.write(view, BACKGROUND_OFFSET, skyFields(background, maps));
    for (const [index, light] of punctual.entries()) {
      PUNCTUAL_LIGHT.write(view, punctualOffset(index), punctualFields(light, origin, lamps.includes(index)));
    }
    for (const [place, index] of lamps.entries()) view.setUint32(lampsOffset + 4 * place, punctualOffset(index), true);
    target.set(triangles.bytes, trianglesOffset);
    triangles.emitters.forEach((emitter, index) => {
      view.setUint32(placesOffset + 4 * emitter, tree.places[points.length + index], true);
    });
    target.set(tree.bytes, treeOffset);
  };
  return { byteLength: treeOffset + tree.bytes.length, write, maps, firstEmitter: triangles.firstEmitter };
}

function sortPunctual(lights: readonly FlatLight[]): { listed: PunctualLight[]; unlisted: PositionedLight[] } {
  const shining = lights.filter((light) => light.kind !== 'rectangle').filter(shines);
  const positioned = shining.filter((light) => light.kind !== 'directional');
  if (positioned.length <= MAX_LISTED) return { listed: shining, unlisted: [] };
  return { listed: shining.filter((light) => light.kind === 'directional'), unlisted: positioned };
}

function skyFields(
  { color, map, rotation = NO_ROTATION, isBackdrop = false }: FlatSky,
  maps: EnvironmentMap[],
): SkyFields {
  const [x, y, z] = [0, 3, 6].map((at) => [rotation[at], rotation[at + 1], rotation[at + 2]]);
  return { color, x, y, z, isBackdrop, mapIndex: map ? maps.indexOf(map) : -1 };
}
