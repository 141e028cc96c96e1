import type { EnvironmentMap, FlatLight, FlatScene, FlatSky, Vector } from '@rayfabric/scene';
import type { Packing } from '../packing.js';
import { RecordWriter } from '../record-writer.js';
import { mean } from './cluster.js';
import { Emitters } from './emitters.js';
import {
  type PositionedLight,
  PUNCTUAL_BYTES,
  type PunctualLight,
  punctualInTree,
  shines,
  writePunctual,
} from './punctual.js';
import { LightTree } from './tree.js';

// The lights blob: the kernel's `Lights`, the two skies, the punctual lights, the triangles, the emitters' places in
// the tree, and the tree.
const LIGHTING_OFFSET = 64;
const BACKGROUND_OFFSET = 144;
const LIST_OFFSET = 224;

const toCacheLine = (offset: number) => Math.ceil(offset / 64) * 64;

/** Up to this many point and spot lights are weighed exactly at every point; more go in the tree. */
const MAX_LISTED = 8;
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
  const punctualOffset = (index: number) => LIST_OFFSET + index * PUNCTUAL_BYTES;
  const trianglesOffset = toCacheLine(punctualOffset(listed.length + unlisted.length));
  const triangles = new Emitters(scene, origin, trianglesOffset);
  const placesOffset = trianglesOffset + triangles.bytes.length;
  const treeOffset = toCacheLine(placesOffset + 4 * triangles.numbered);
  const points = unlisted.map((light, index) => punctualInTree(light, origin, punctualOffset(listed.length + index)));
  const lightAt = (index: number) => (index < points.length ? points[index] : triangles.light(index - points.length));
  const tree = new LightTree(points.length + triangles.emitters.length, lightAt, treeOffset);

  const write = (target: Uint8Array) => {
    const out = new RecordWriter(target);
    const [hasList, hasTree] = [Number(listed.length > 0), Number(tree.bytes.length > 0)];
    // The BSDF samples an even sky well, so shadow rays to it save no more noise than they cost in time.
    const hasSky = Number(mean(lighting.color) > 0 && lighting.map !== undefined);
    out.v128(hasSky, hasList, hasTree).u32(hasSky + hasList + hasTree);
    out.u32(LIGHTING_OFFSET).u32(BACKGROUND_OFFSET).u32(LIST_OFFSET).u32(listed.length);
    out.u32(hasTree ? treeOffset : 0).u32(placesOffset);
    out.u32(triangles.firstRectangleHalf).u32(triangles.rectangleHalves);
    writeSky(out.seek(LIGHTING_OFFSET), lighting, maps);
    writeSky(out.seek(BACKGROUND_OFFSET), background, maps);
    for (const [index, light] of [...listed, ...unlisted].entries()) {
      writePunctual(out.seek(punctualOffset(index)), light, origin);
    }
    target.set(triangles.bytes, trianglesOffset);
    triangles.emitters.forEach((emitter, index) => {
      out.seek(placesOffset + 4 * emitter).u32(tree.places[points.length + index]);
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

/** The kernel's `Sky`. */
function writeSky(out: RecordWriter, { color, map, rotation = NO_ROTATION }: FlatSky, maps: EnvironmentMap[]): void {
  out.vector(color);
  for (const at of [0, 3, 6]) out.v128(rotation[at], rotation[at + 1], rotation[at + 2]);
  out.u32(map ? maps.indexOf(map) : -1);
}
