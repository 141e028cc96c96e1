import assert from 'node:assert';
import { type Rect, type TileFormat, tileBytes } from '@rayfabric/film';
import type { Manifest, RenderSettings } from '@rayfabric/tracer';
import type { Memory } from '@rayfabric/transport';
import type { Tiling } from '../api.js';
import type { TileOrder } from '../engine/engine.js';
import { MAX_TILE_SIDE, type SentSettings } from '../protocol.js';
import { areaOf, type SampleCounts } from '../scheduler/rects.js';
import type { FramePlan, Task } from '../scheduler/tile-queue.js';
import type { Scene } from './scenes.js';

/** A frame as the coordinator takes it. What becomes of the pixels is the caller's business. */
export interface FrameOrder extends Tiling {
  frameId: number;
  manifest: Manifest;
  settings: RenderSettings;
  channels: number;
  region: Rect;
  done?: SampleCounts;
  isTraining?: boolean;
  /** A copy of the sums that have been merged there. Needed only with `done` or `progressive`. */
  read?(rect: Rect): Memory;
  /** Gets each task once, and a pixel's tasks in order, each with the sums so far. `bytes` lasts only for the call. */
  merge(task: Task, bytes: Memory, nodeId: number): void;
}

export interface ActiveFrame {
  readonly order: FrameOrder;
  readonly scene: Scene;
  readonly sentSettings: SentSettings;
  finish(): void;
  fail(error: unknown): void;
}

export const formatOf = (tiling: Tiling): TileFormat => tiling.tileFormat ?? 'f32';

export function planFor(order: FrameOrder): FramePlan {
  const { frameId, region, settings, tile, done } = order;
  // Adaptive sampling needs all of a pixel's samples at once, and a lossy format would round each pass on its own.
  const progressive = order.progressive === true && settings.noise === undefined && formatOf(order) === 'f32';
  return { frameId, region, spp: settings.spp, progressive, tile: tile && Math.min(tile, MAX_TILE_SIDE), done };
}

/** The frames in progress, by id. */
export class ActiveFrames extends Map<number, ActiveFrame> {
  of(task: Task): ActiveFrame {
    const frame = this.get(task.frameId);
    assert(frame, 'a task has outlived its frame');
    return frame;
  }

  tileOrder(task: Task): TileOrder {
    const { order, scene } = this.of(task);
    return { ...task, scene: scene.id, settings: order.settings, format: formatOf(order) };
  }

  earlierSums(task: Task): Memory | undefined {
    return task.sampleStart > 0 ? this.of(task).order.read?.(task.rect) : undefined;
  }

  resultBytes(task: Task): number {
    const { order } = this.of(task);
    return tileBytes(areaOf(task.rect) * order.channels, formatOf(order));
  }
}
