import type { Farm } from '@rayfabric/farm';
import { followNodes } from '../follow-nodes.js';
import type { JobWatcher } from './job-watcher.js';

/** Tells the watcher what the farm does. */
export function followFarm(farm: Farm, watcher: JobWatcher): void {
  const { dashboard } = watcher;
  const numbers = new Map<number, number>();
  followNodes(farm, dashboard);
  farm.on('frame', ({ frameId, frame, resumedTiles, doneSamples, totalSamples }) => {
    numbers.set(frameId, watcher.frameStarted(frame, doneSamples, totalSamples));
    if (resumedTiles > 0) dashboard.log('note', `Resumed ${resumedTiles} tiles from the checkpoint`);
  });
  farm.on('tile', ({ frameId, nodeId, rect, sampleStart, sampleEnd }) => {
    const number = numbers.get(frameId);
    if (number !== undefined) watcher.tileArrived(number, nodeId, rect, sampleEnd - sampleStart);
  });
}
