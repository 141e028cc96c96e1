import type { Farm } from '../api.js';
import type { Coordinator } from '../coordinator/coordinator.js';
import type { FrameOrder } from '../coordinator/frames.js';

/** A coordinator that is listening, and the nodes that were started for it on this machine. */
export interface LocalNodes extends Pick<Farm, 'join' | 'ready' | 'close'> {
  readonly coordinator: Coordinator;
  render(order: FrameOrder, signal?: AbortSignal): Promise<{ simulatedSeconds?: number }>;
}
