// Compares instants of one scene, for motion vectors and motion blur.
import type { FlatInstances, FlatMesh, FlatScene } from '../flat-scene.js';
import type { Motion, WarningListener } from '../options.js';
import { triangleCount } from '../triangle-count.js';
import { memo } from './objects.js';
import type { PosedModel, Snapshot } from './stage.js';

/** Motion is blurred over this many instants, so a streak longer than about 60 pixels begins to show steps. */
const SHUTTER_STEPS = 32;
/** Each instant has its own copy of the meshes that bend, and of the list of instances. This bounds them, in triangles. */
const SHUTTER_BUDGET = 4_000_000;
const TRIANGLES_PER_INSTANCE = 3;

/** The snapshots about a frame's own that its motion is made of. */
export class NearbyInstants {
  private readonly added: Snapshot[] = [];
  /** In frames from the frame's own instant. */
  private shutter: number[] = [];

  constructor(
    private readonly own: Snapshot,
    private readonly motion: Motion,
    private readonly warn: WarningListener,
  ) {}

  /** From the frame's own instant. `add` the snapshot of each before asking for the next. */
  *secondsWanted(): Generator<number> {
    const { shutter, frame } = this.motion;
    yield frame.seconds;
    if (!shutter) return;
    this.shutter = shutterOffsets(this.own.model, this.added[0].model, this.warn).map((share) => share * shutter);
    for (const frames of this.shutter) yield frames * frame.seconds;
  }

  add(snapshot: Snapshot): void {
    this.added.push(snapshot);
  }

  withVectors(): Snapshot {
    const { own } = this;
    return this.motion.vectors ? { ...own, model: withMotion(own.model, this.added[0].model) } : own;
  }

  /** `assemble` is told how much further a turntable has turned. */
  async assembled(
    assemble: (snapshot: Snapshot, turned: number) => Promise<FlatScene>,
  ): Promise<Pick<FlatScene, 'shutter' | 'nextCamera'>> {
    const { vectors, frame } = this.motion;
    const [next, ...steps] = this.added;
    return {
      nextCamera: vectors ? (await assemble(next, frame.turns)).camera : undefined,
      shutter: await Promise.all(steps.map((step, index) => assemble(step, this.shutter[index] * frame.turns))),
    };
  }
}

/** When the instants are, as shares of the shutter's time from its middle. `other` is the model a moment later. */
function shutterOffsets(model: PosedModel, other: PosedModel, warn: WarningListener): number[] {
  const still = new Set(model.meshes);
  const bending = other.meshes.reduce((sum, mesh) => sum + (still.has(mesh) ? 0 : triangleCount(mesh)), 0);
  const copies = model.instances.reduce((sum, { matrices }) => sum + matrices.length / 16, 0);
  const length = Math.min(SHUTTER_STEPS, Math.floor(SHUTTER_BUDGET / (1 + bending + TRIANGLES_PER_INSTANCE * copies)));
  const size = `the scene has ${bending} triangles that bend, and ${copies} instances`;
  if (length < 2) warn(`motion blur is left out: ${size}`);
  else if (length < SHUTTER_STEPS)
    warn(`motion is blurred over only ${length} instants, not ${SHUTTER_STEPS}: ${size}`);
  return length < 2 ? [] : Array.from({ length }, (_, step) => (step + 0.5) / length - 0.5);
}

/** Gives `model` its `nextMatrices` and `displacements`. A copy that `next` lacks is taken to stay where it is. */
function withMotion(model: PosedModel, next: PosedModel): PosedModel {
  const later = new Map<string, { group: FlatInstances; copy: number }>();
  const nextKeyOf = keyMaker(next);
  for (const group of next.instances) {
    for (let copy = 0; copy < group.matrices.length / 16; copy++) later.set(nextKeyOf(group, copy), { group, copy });
  }
  const keyOf = keyMaker(model);
  const meshes = [...model.meshes];
  const instances = model.instances.map((group) => {
    const nextMatrices = group.matrices.slice();
    for (let copy = 0; copy < nextMatrices.length / 16; copy++) {
      const found = later.get(keyOf(group, copy));
      if (!found) continue;
      nextMatrices.set(found.group.matrices.subarray(16 * found.copy, 16 * (found.copy + 1)), 16 * copy);
      if (copy === 0) meshes[group.mesh] = displaced(model.meshes[group.mesh], next.meshes[found.group.mesh]);
    }
    return { ...group, nextMatrices };
  });
  return { ...model, meshes, instances };
}

/** Copies are known from one instant to the next by their material, their object's name, and their order among its like. */
function keyMaker({ surfaces }: PosedModel): (group: FlatInstances, copy: number) => string {
  const seen = new Map<string, { count: number }>();
  return ({ material, names }, copy) => {
    const kind = `${surfaces[material].id} ${names?.[copy]}`;
    return `${kind} ${memo(seen, kind, () => ({ count: 0 })).count++}`;
  };
}

/** A mesh that is made anew with other vertices, as a fluid's is, has no motion to follow. */
function displaced(mesh: FlatMesh, next: FlatMesh): FlatMesh {
  if (next === mesh || mesh.stored || next.positions.length !== mesh.positions.length) return mesh;
  return { ...mesh, displacements: next.positions.map((value, at) => value - mesh.positions[at]) };
}
