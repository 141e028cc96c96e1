import type { NearestQuery, ShadowQuery } from '../bvh/query';
import type { Ray } from '../bvh/ray';
import { STACK_BYTES } from '../bvh/stack-size';
import type { Hit } from '../geometry/hit';
import type { SurfaceInteraction } from '../geometry/interaction';
import { AXES_BYTES, type Cell } from '../guide/cell';
import type { LightSample } from '../light/sample';
import { BSDF_BYTES, type Bsdf } from '../material/bsdf';
import type { Interior } from '../material/interior';
import { bytesOf } from '../memory';
import { CHANNELS_BYTES, type Channels } from './channels';

// Everything that tracing a path writes is in one record of a fixed size. No sample depends on what the last left.
// AssemblyScript cannot nest one record in another, so the parts follow the fields at these offsets.

const HIT: u32 = bytesOf<PathState>();
const SHADOW_QUERY: u32 = HIT + bytesOf<NearestQuery>();
const INTERACTION: u32 = SHADOW_QUERY + bytesOf<ShadowQuery>();
const INTERIOR: u32 = INTERACTION + bytesOf<SurfaceInteraction>();
const LIGHT: u32 = INTERIOR + bytesOf<Interior>();
const RESULT: u32 = LIGHT + bytesOf<LightSample>();
const BSDF: u32 = RESULT + CHANNELS_BYTES;
const WORLD_RAY: u32 = BSDF + BSDF_BYTES;
const OBJECT_RAY: u32 = WORLD_RAY + bytesOf<Ray>();
const CANDIDATE: u32 = OBJECT_RAY + bytesOf<Ray>();
const PROBE: u32 = CANDIDATE + bytesOf<Hit>();
const SPARE_LIGHT: u32 = PROBE + bytesOf<SurfaceInteraction>();
const PROBE_BSDF: u32 = SPARE_LIGHT + bytesOf<LightSample>();
const LOBE_AXES: u32 = PROBE_BSDF + BSDF_BYTES;
const STACK: u32 = LOBE_AXES + AXES_BYTES;
export const PATH_STATE_BYTES: u32 = STACK + STACK_BYTES;

/** A path from the camera, as far as it has got. */
@unmanaged
export class PathState {
  origin: v128;
  /** Unit. */
  direction: v128;
  throughput: v128;
  radiance: v128;
  /** Where the path last changed direction, and how light sampling saw that place. */
  vertexPosition: v128;
  vertexNormal: v128;
  /** The chance of each group of lights at a place. A vertex asks twice: to sample one, and when its ray finds one. */
  weighedPosition: v128;
  weighedNormal: v128;
  groupChances: v128;
  /** For the passes that split the light: the radiance that they have, and the diffuse share of whatever is added. */
  splitRadiance: v128;
  diffuseShare: v128;
  /** Room to pick a lane of a vector by its number. */
  lanes: v128;
  /** Which sample of which pixel this is, as the sampler wants it. */
  pixelBits: v128;
  reversedSample: u32;
  /** The density of `direction` at the last vertex, for each light sample there; 0 if none could have chosen it. */
  pdf: f32;
  /** What chose the lights at the last vertex, if that was guided. */
  vertexCell: Cell;
  /** For a guided vertex: its cell, the share of its rays that the lobes choose, and the effort that it gets. */
  cell: Cell;
  guidedShare: f32;
  lightSamples: f32;
  survival: f32;
  /** The pixel's luminance, as the first guided vertex foretold it; 0 before that. */
  pixelEstimate: f32;
  /** How much more light the path expects than its throughput suggests. */
  rouletteBoost: f32;
  /** How many vertices a training path has recorded. */
  vertices: u32;
  alpha: f32;
  /** How many times the path has changed direction. */
  scatterings: u32;
  /** Those of them that count against the image's bounces: all but its way into, through and out of solid glass. */
  bounces: u32;
  /** How many rays it has been made of, which counts those that went straight through glass. */
  segments: u32;
  /** The `MaterialFlag`s that may make its ray pass a triangle by. */
  passes: u32;
  /** The pass that takes the light that is not diffuse. */
  splitAov: u32;
  /** Whether a rough surface has scattered it, so that it now gathers light and forms no image. */
  isDiffused: bool;
  /** Whether one other than glass has, so that it goes straight through panes as shadow rays do. */
  crossesSlabs: bool;
  /** Whether it has only gone through glass, so that behind the scene it finds what the camera would. */
  seesBackdrop: bool;
  /** Whether the last vertex that was recorded is to be told what this ray hits. */
  awaitsHit: bool;

  /**
   * The search along the current ray, and so its hit.
   * @inline
   */
  get hit(): NearestQuery {
    return changetype<NearestQuery>(changetype<usize>(this) + HIT);
  }

  /** @inline */
  get shadowQuery(): ShadowQuery {
    return changetype<ShadowQuery>(changetype<usize>(this) + SHADOW_QUERY);
  }

  /** @inline */
  get interaction(): SurfaceInteraction {
    return changetype<SurfaceInteraction>(changetype<usize>(this) + INTERACTION);
  }

  /** @inline */
  get interior(): Interior {
    return changetype<Interior>(changetype<usize>(this) + INTERIOR);
  }

  /** @inline */
  get light(): LightSample {
    return changetype<LightSample>(changetype<usize>(this) + LIGHT);
  }

  /**
   * What the sample adds to its pixel.
   * @inline
   */
  get result(): Channels {
    return changetype<Channels>(changetype<usize>(this) + RESULT);
  }

  /** @inline */
  get bsdf(): Bsdf {
    return changetype<Bsdf>(changetype<usize>(this) + BSDF);
  }

  /** @inline */
  get worldRay(): Ray {
    return changetype<Ray>(changetype<usize>(this) + WORLD_RAY);
  }

  /** @inline */
  get objectRay(): Ray {
    return changetype<Ray>(changetype<usize>(this) + OBJECT_RAY);
  }

  /**
   * A triangle that a ray may yet pass through.
   * @inline
   */
  get candidate(): Hit {
    return changetype<Hit>(changetype<usize>(this) + CANDIDATE);
  }

  /**
   * A surface other than the path's own: a candidate, or a point on an emitter.
   * @inline
   */
  get probe(): SurfaceInteraction {
    return changetype<SurfaceInteraction>(changetype<usize>(this) + PROBE);
  }

  /** @inline */
  get probeBsdf(): Bsdf {
    return changetype<Bsdf>(changetype<usize>(this) + PROBE_BSDF);
  }

  /**
   * For weighing lights, so as to leave `light` alone.
   * @inline
   */
  get spareLight(): LightSample {
    return changetype<LightSample>(changetype<usize>(this) + SPARE_LIGHT);
  }

  /**
   * Those of `cell`'s lobes, from the current hit.
   * @inline
   */
  get lobeAxes(): usize {
    return changetype<usize>(this) + LOBE_AXES;
  }

  /**
   * The bottom of the traversal's stack.
   * @inline
   */
  get stack(): usize {
    return changetype<usize>(this) + STACK;
  }
}

export let state = changetype<PathState>(0);

/** `address` has `PATH_STATE_BYTES` of zeros. */
export function bindPathState(address: usize): void {
  state = changetype<PathState>(address);
  prepareRays();
}

/** For a GPU's lane, whose state is at a fixed address that only it can reach, and holds anything at first. */
export function clearPathState(): void {
  memory.fill(changetype<usize>(state), 0, STACK);
  prepareRays();
}

function prepareRays(): void {
  state.worldRay.prepare();
  state.objectRay.prepare();
}
