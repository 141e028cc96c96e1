import { workerData } from 'piscina';
import type { WorkMap } from '../profile/work-map.js';
import type { Completed } from '../results.js';
import type { Settings } from '../settings.js';
import { type Regime, replay } from './replay.js';

export interface ReplayThreadData {
  readonly map: WorkMap;
  readonly regime: Regime;
}

export default function replayOne(settings: Settings): Promise<Completed> {
  const { map, regime } = workerData as ReplayThreadData;
  return replay(map, settings, regime);
}
