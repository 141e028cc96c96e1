import { workerData } from 'piscina';
import type { WorkMap } from '../profile/work-map.js';
import type { Completed } from '../results.js';
import type { Settings } from '../settings.js';
import { type FrameSequence, replay } from './replay.js';

export interface ReplayThreadData {
  readonly map: WorkMap;
  readonly sequence: FrameSequence;
}

export default function replayOne(settings: Settings): Promise<Completed> {
  const { map, sequence } = workerData as ReplayThreadData;
  return replay(map, settings, sequence);
}
