import { formatShare } from '../format.js';
import { ACTIVITIES, type Completed } from '../results.js';
import { least } from './effects.js';

/** Above this share of the nodes' time spent rendering, nothing else is worth mending. */
const COMPUTE_BOUND = 0.85;
/** A link or a thread that is busier than this has queues in front of it. */
const SATURATED = 0.6;

export interface Bottleneck {
  /** Words that follow "the bottleneck is". */
  readonly cause: string;
  /** Words that follow "try". */
  readonly remedy?: string;
}

export function bottleneckOf({
  efficiency,
  timeShares,
  coordinatorBusy = 0,
  hottestLinks = [],
}: Completed): Bottleneck {
  const rendering = `${formatShare(efficiency)} of their time`;
  if (efficiency >= COMPUTE_BOUND) return { cause: `rendering itself, on which the nodes spend ${rendering}` };
  if (!timeShares) return { cause: `outside the kernel, as the nodes render for only ${rendering}` };

  const idling = ACTIVITIES.filter((activity) => activity !== 'compute');
  const lost = least(idling, (activity) => -timeShares[activity]);
  const waiting = `${formatShare(timeShares[lost])} of their time`;
  const [link = { name: '', busy: 0 }] = hottestLinks;
  if (timeShares.compute - efficiency > timeShares[lost]) {
    return { cause: `the nodes' other work (encoding, TCP, duplicated tiles), as they render for only ${rendering}` };
  }
  if (lost === 'scene') {
    return {
      cause: `delivering the scene, for which the nodes wait ${waiting}`,
      remedy: 'a faster --link or a lower --max-texture-size; --frames with --resident shows later frames',
    };
  }
  if (link.busy >= Math.max(SATURATED, coordinatorBusy)) {
    const whose = /\bhost0\[/.test(link.name) ? "the coordinator's link" : 'the link';
    return {
      cause: `${whose} ${link.name}, which is busy ${formatShare(link.busy)} of the time`,
      remedy: 'a faster --link or a smaller --tile-format',
    };
  }
  if (coordinatorBusy >= SATURATED || lost === 'coordinator') {
    return {
      cause: `the coordinator's processor, which is busy ${formatShare(coordinatorBusy)} of the time`,
      remedy: 'a larger --tile, for fewer messages',
    };
  }
  if (lost === 'transfer') {
    return {
      cause: `the transport's delay, as the nodes spend ${waiting} waiting for tiles to leave and leases to come`,
      remedy: 'more --tiles-in-flight or a larger --tile',
    };
  }
  return {
    cause: `the end of the frame, as the nodes spend ${waiting} with no tile left to take`,
    remedy: 'a smaller --tile, or more --frames-in-flight',
  };
}
