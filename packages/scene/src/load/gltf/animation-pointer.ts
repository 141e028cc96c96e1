// KHR_animation_pointer, as tracks of three's clips.
import type { GLTF } from '@gltf-transform/core';
import {
  type AnimationClip,
  type BufferAttribute,
  InterpolateDiscrete,
  InterpolateLinear,
  type KeyframeTrack,
  NumberKeyframeTrack,
  type Object3D,
  type Texture,
} from 'three';
import type { GLTFParser } from 'three/addons/loaders/GLTFLoader.js';
import { camerasIn } from '../../flatten/objects.js';
import type { WarningListener } from '../../options.js';
import { materialsIn } from './diffuse-transmission.js';
import { extensionOf } from './document.js';
import { mapsOf, TARGETS, type Target } from './pointer-targets.js';

export interface PointerChannel {
  animation: number;
  pointer: string;
  sampler: GLTF.IAnimationSampler;
}

interface Loaded {
  scene: Object3D;
  animations: AnimationClip[];
  parser: GLTFParser;
}

const CORE_POINTER = /^\/nodes\/(\d+)\/(translation|rotation|scale|weights)$/;

/** Makes ordinary channels of those that glTF's core could hold, and gives the others, which GLTFLoader passes over. */
export function takePointerChannels({ animations = [], nodes = [] }: GLTF.IGLTF): PointerChannel[] {
  return animations.flatMap(({ channels, samplers }, animation) =>
    channels.flatMap(({ target, sampler }) => {
      const pointer = extensionOf<{ pointer?: string }>(target, 'KHR_animation_pointer')?.pointer;
      if (typeof pointer !== 'string') return [];
      const [, node, path] = CORE_POINTER.exec(pointer) ?? [];
      if (!nodes[Number(node)]) return { animation, pointer, sampler: samplers[sampler] };
      Object.assign(target, { node: Number(node), path });
      return [];
    }),
  );
}

export async function addPointerTracks(
  channels: PointerChannel[],
  loaded: Loaded,
  warn: WarningListener,
): Promise<void> {
  const { animations, parser } = loaded;
  for (const { animation, pointer, sampler } of channels) {
    const parts = pointer.replace('/extensions/KHR_lights_punctual', '').split('/').slice(1);
    const isTransform = parts.at(-2) === 'KHR_texture_transform';
    const targets = TARGETS[isTransform ? 'KHR_texture_transform' : parts[0]]?.[parts.at(-1) as string];
    if (!targets) warn(`the animation of ${pointer} is not supported, and is ignored`);
    const [times, values] = await Promise.all(
      [sampler.input, sampler.output].map((index) => parser.getDependency('accessor', index)),
    );
    for (const owner of targets ? ownersOf(parts, isTransform, loaded) : []) {
      for (const target of targets ?? []) {
        const track = trackOf(`${owner}.${target.property}`, times, values, target);
        animations[animation].tracks.push(withInterpolation(track, sampler, parser));
      }
    }
    animations[animation].resetDuration();
  }
}

/** The start of a track's name for each object that the pointer leads to. */
function ownersOf(parts: string[], isTransform: boolean, { scene, parser }: Loaded): string[] {
  const [collection, index] = [parts[0], Number(parts[1])];
  if (collection === 'materials') {
    const copies = materialsIn(scene, parser).filter((copy) => copy.index === index);
    if (!isTransform) return copies.map(({ owner }) => `${owner.uuid}.material`);
    return copies.flatMap(({ owner, material }) =>
      mapsOf(parts[parts.length - 4]).flatMap((name) => {
        // Other materials may share the texture.
        const maps = material as unknown as Record<string, Texture | null>;
        maps[name] &&= maps[name].clone();
        return maps[name] ? `${owner.uuid}.material[${name}]` : [];
      }),
    );
  }
  const owners: Object3D[] = [];
  scene.traverse((object) => {
    const at = parser.associations.get(object)?.nodes;
    const node: GLTF.INode | undefined = parser.json.nodes?.[at ?? -1];
    if (!node) return;
    const isLight = extensionOf<{ light?: number }>(node, 'KHR_lights_punctual')?.light === index;
    if (collection === 'nodes' && at === index) owners.push(object);
    if (collection === 'cameras' && node.camera === index) owners.push(...camerasIn(object).slice(0, 1));
    if (collection === 'lights' && isLight) owners.push(object.getObjectByProperty('isLight', true) ?? object);
  });
  return owners.map(({ uuid }) => uuid);
}

function trackOf(name: string, times: BufferAttribute, values: BufferAttribute, target: Target): KeyframeTrack {
  const { first = 0, count = values.itemSize, scale = 1 } = target;
  const component = (at: number): number => scale * values.getComponent(Math.floor(at / count), first + (at % count));
  return new NumberKeyframeTrack(
    name,
    times.array,
    Array.from({ length: values.count * count }, (_, at) => component(at)),
  );
}

function withInterpolation(
  track: KeyframeTrack,
  { interpolation }: GLTF.IAnimationSampler,
  parser: GLTFParser,
): KeyframeTrack {
  track.setInterpolation(interpolation === 'STEP' ? InterpolateDiscrete : InterpolateLinear);
  // The loader has glTF's spline, and no public way to ask for it.
  const loader = parser as unknown as { _createCubicSplineTrackInterpolant(track: KeyframeTrack): void };
  if (interpolation === 'CUBICSPLINE') loader._createCubicSplineTrackInterpolant(track);
  return track;
}
