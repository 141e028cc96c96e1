import { ACTIVITIES, type NodeTimeline } from '@rayfabric/farm';
import type { Timeline } from '../results.js';

const MAX_NODES = 32;
const STEPS = 240;

/** Reduces a replay's spans, which may be millions, to what a plot can show: evenly spaced nodes in equal steps. */
export function sampleTimeline(timelines: readonly NodeTimeline[], seconds: number): Timeline {
  const length = Math.min(timelines.length, MAX_NODES);
  const ids = Array.from({ length }, (_, row) => Math.round((row * (timelines.length - 1)) / Math.max(1, length - 1)));
  return { seconds, nodes: ids.map((id) => ({ id, steps: stepsOf(timelines[id].spans, seconds / STEPS) })) };
}

/**
 * Each step shows the activity that is owed the most time. Carrying the rest forward keeps the proportions true where
 * activities alternate faster than a step, which showing each step's majority would hide.
 */
function stepsOf(spans: NodeTimeline['spans'], stepSeconds: number): string {
  const owed = ACTIVITIES.map(() => 0);
  let steps = '';
  let next = 0;
  for (let step = 0; step < STEPS; step++) {
    const [start, end] = [step * stepSeconds, (step + 1) * stepSeconds];
    for (; next < spans.length; next++) {
      const { activity, startSeconds, endSeconds } = spans[next];
      owed[ACTIVITIES.indexOf(activity)] += Math.max(0, Math.min(end, endSeconds) - Math.max(start, startSeconds));
      if (endSeconds > end) break;
    }
    const shown = owed.indexOf(Math.max(...owed));
    owed[shown] -= stepSeconds;
    steps += shown;
  }
  return steps;
}
