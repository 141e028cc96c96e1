import type { DisplayFrame, DisplayRequest, Farm } from '../api.js';
import type { Coordinator } from '../coordinator/coordinator.js';
import type { FrameOrder } from '../coordinator/frames.js';
import type { Display } from '../display/display.js';

/** A coordinator that is listening, and the nodes that were started for it on this machine. */
export interface LocalNodes extends Pick<Farm, 'join' | 'ready' | 'close'> {
  readonly coordinator: Coordinator;
  render(order: FrameOrder, signal?: AbortSignal): Promise<{ simulatedSeconds?: number }>;
  draw(display: Display, request: DisplayRequest, signal?: AbortSignal): Promise<DisplayFrame>;
  /** Keeps the nodes' clock going while `work` waits for them. */
  run<T>(work: () => Promise<T>): Promise<T>;
}
