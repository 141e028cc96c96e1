import { allFinished } from '../all-finished.js';
import type { HeldBlob } from '../api.js';
import {
  CELL_BYTES,
  FACINGS,
  GUIDE_NODE_BYTES,
  GUIDE_ROOTS_OFFSET,
  LEAF,
  MAX_LEAF_VERTICES,
  POINT,
  TRAINING_SET,
  VERTEX,
} from '../generated/layouts.js';
import type { Guiding } from '../manifest.js';
import { Arena } from '../memory/heap.js';
import { viewOf } from '../pack/packing.js';
import type { Runtime } from '../runtime.js';
import { PATH_CHANNELS, VERTEX_CHANNEL } from './paths.js';

/** Leaves are about half full. Should there be this many times more, the trees stop growing. */
const LEAF_ALLOWANCE = 4;
const LEAVES_A_TASK = 32;

export interface Learned {
  blob: HeldBlob;
  work: number;
}

/** Makes a guide of the sums of training frames. Its bytes depend on those and on `guiding` alone. */
export async function learn(runtime: Runtime, frames: readonly Float32Array[], guiding: Guiding): Promise<Learned> {
  const { heap, pool } = runtime;
  const arena = new Arena(heap);
  try {
    const record = writeTrainingSet(arena, frames);
    const field = (name: keyof typeof TRAINING_SET.offsets): number =>
      viewOf(record).getUint32(TRAINING_SET.offsets[name], true);
    const set = record.byteOffset;
    const planWork = await pool.run('planGuide', { set });
    const leaves = field('leafCount');
    const cellWork = await allFinished(
      Array.from({ length: Math.ceil(leaves / LEAVES_A_TASK) }, (_, task) =>
        pool.run('learnCells', { set, start: task * LEAVES_A_TASK, end: Math.min(leaves, (task + 1) * LEAVES_A_TASK) }),
      ),
    );
    const guide = heap.view(field('guide'), field('guideBytes'));
    // Its hash names the guided scene, so it must tell apart two scenes that taught the same.
    const name = Buffer.from(JSON.stringify(guiding));
    const blob = await runtime.writeBlob({
      byteLength: guide.length + name.length,
      write(bytes) {
        bytes.set(guide);
        bytes.set(name, guide.length);
      },
    });
    return { blob, work: cellWork.reduce((sum, work) => sum + work, planWork) };
  } finally {
    arena.free();
  }
}

function writeTrainingSet(arena: Arena, frames: readonly Float32Array[]): Uint8Array {
  const zeros = (size: number): number => arena.allocate(size).fill(0).byteOffset;
  const vertices = copyVertices(arena, frames);
  const vertexCount = vertices.byteLength / VERTEX.bytes;
  const maxLeaves = FACINGS + 2 * LEAF_ALLOWANCE * Math.ceil(vertexCount / MAX_LEAF_VERTICES);
  const record = arena.allocate(TRAINING_SET.bytes);
  TRAINING_SET.write(viewOf(record), 0, {
    vertices: vertices.byteOffset,
    vertexCount,
    points: arena.allocate(vertexCount * POINT.bytes).byteOffset,
    vertexLeaves: arena.allocate(4 * vertexCount).byteOffset,
    leaves: zeros(maxLeaves * LEAF.bytes),
    leafCount: 0,
    maxLeaves,
    guide: zeros(GUIDE_ROOTS_OFFSET + maxLeaves * (2 * GUIDE_NODE_BYTES + CELL_BYTES)),
    guideBytes: 0,
  });
  return record;
}

function copyVertices(arena: Arena, frames: readonly Float32Array[]): Float32Array {
  const pathLength = PATH_CHANNELS - VERTEX_CHANNEL;
  const length = frames.reduce((sum, frame) => sum + (frame.length / PATH_CHANNELS) * pathLength, 0);
  const { buffer, byteOffset } = arena.allocate(4 * length);
  const vertices = new Float32Array(buffer, byteOffset, length);
  let to = 0;
  for (const frame of frames) {
    for (let from = 0; from < frame.length; from += PATH_CHANNELS, to += pathLength) {
      for (let channel = 0; channel < pathLength; channel++)
        vertices[to + channel] = frame[from + VERTEX_CHANNEL + channel];
    }
  }
  return vertices;
}
