import {
  type AnimationClip,
  type Euler,
  type Interpolant,
  type KeyframeTrack,
  type Mesh,
  type Object3D,
  PropertyBinding,
  Quaternion,
  type SkinnedMesh,
} from 'three';
import type { WarningListener } from '../options.js';
import { Pose } from './pose.js';

interface Channel {
  target: object;
  property: string;
  /** Set when the track moves one element of the property, as in `.position[x]` or `.morphTargetInfluences[2]`. */
  element?: string | number;
  interpolant: Interpolant;
}

type ParseTrackNameResults = ReturnType<typeof PropertyBinding.parseTrackName>;
type Properties = Record<string | number, unknown>;

/** Plays clips into poses. They run together, and start again together when the longest ends. */
export class Animator {
  private readonly channels: Channel[] = [];
  readonly durationSeconds: number;

  constructor(scene: Object3D, clips: readonly AnimationClip[], warn: WarningListener) {
    this.durationSeconds = clips.reduce((longest, clip) => Math.max(longest, clip.duration), 0);
    const nodes = nodesByName(scene);
    for (const clip of clips) {
      for (const track of clip.tracks) {
        const channel = bind(nodes, track);
        if (channel) this.channels.push(channel);
        else warn(`animation "${clip.name}" has tracks for things that are not in the scene; they are ignored`);
      }
    }
  }

  /** `offset` seconds later without looping, so that motion does not blur the end into the start. */
  poseAt(seconds: number, isScripted: boolean, offset = 0): Pose {
    const pose = new Pose(isScripted);
    // Keyframe times are single precision: a frame that falls on the end shows the end, not the start again.
    const hasEnded = Math.fround(seconds) > this.durationSeconds && this.durationSeconds > 0;
    const time = hasEnded ? seconds % this.durationSeconds : Math.max(seconds, Math.fround(seconds));
    for (const { target, property, element, interpolant } of this.channels) {
      const value = withSample((pose.of(target) as Properties)[property], element, interpolant.evaluate(time + offset));
      pose.set(target, property, value);
      if (property === 'rotation') pose.set(target, 'quaternion', new Quaternion().setFromEuler(value as Euler));
    }
    return pose;
  }
}

/** What `PropertyBinding.findNode` would find, without its search of the whole scene for every track. */
function nodesByName(scene: Object3D): Map<string | undefined, Object3D> {
  const nodes = new Map<string | undefined, Object3D>([undefined, '', '.'].map((name) => [name, scene]));
  scene.traverse((node) => {
    if (!nodes.has(node.name)) nodes.set(node.name, node);
    nodes.set(node.uuid, node);
  });
  return nodes;
}

function bind(nodes: Map<string | undefined, Object3D>, track: KeyframeTrack): Channel | undefined {
  const { nodeName, objectName, objectIndex, propertyName, propertyIndex } = parseTrackName(nodes, track.name) ?? {};
  const node = nodes.get(nodeName);
  const target = node && objectName ? partOf(node, objectName, objectIndex) : node;
  if (!target || !propertyName || (target as Properties)[propertyName] === undefined) return undefined;
  const element = propertyIndex && ((target as Mesh).morphTargetDictionary?.[propertyIndex] ?? propertyIndex);
  const interpolant = (track as KeyframeTrack & { createInterpolant(): Interpolant }).createInterpolant();
  return { target, property: propertyName, element, interpolant };
}

/** three cannot parse a name with brackets or dots in it, so such a node is named by its UUID instead. */
function parseTrackName(nodes: Map<string | undefined, Object3D>, name: string): ParseTrackNameResults | undefined {
  const spellings = [name];
  for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
    const node = dot > 0 && nodes.get(name.slice(0, dot));
    if (node) spellings.push(node.uuid + name.slice(dot));
  }
  for (const spelling of spellings) {
    try {
      return PropertyBinding.parseTrackName(spelling);
    } catch {}
  }
  return undefined;
}

/** The object that `.bones[name]`, `.material[index]` or `.map` names in a track. */
function partOf(node: Object3D, name: string, index: string | undefined): object | undefined {
  if (name === 'bones')
    return (node as SkinnedMesh).skeleton?.bones.find((bone, i) => [bone.name, `${i}`].includes(index ?? ''));
  const owner = name === 'map' ? (node as Mesh).material : node;
  const part = (owner as unknown as Properties | undefined)?.[name] as Properties | undefined;
  return (index === undefined ? part : part?.[index]) as object | undefined;
}

/** A copy of a property's value with a track's sample written into it. */
function withSample(current: unknown, element: string | number | undefined, sample: ArrayLike<number>): unknown {
  if (typeof current !== 'object' || current === null) return sample[0];
  if (Array.isArray(current))
    return Object.assign([...current], element === undefined ? sample : { [element]: sample[0] });
  const copy = (current as { clone(): Properties & { fromArray(values: ArrayLike<number>): unknown } }).clone();
  if (element === undefined) copy.fromArray(sample);
  else copy[element] = sample[0];
  return copy;
}
