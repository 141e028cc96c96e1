import { ACTIVITIES, type Activity } from '@rayfabric/farm';
import { resolveLink } from '@rayfabric/transport';
import { formatList, formatShare } from '../format.js';
import type { Completed, LinkUse } from '../results.js';
import { least } from './effects.js';

/** Above this share of the nodes' time spent rendering, nothing else is worth mending. */
const COMPUTE_BOUND = 0.85;
/** A link or a thread that is busier than this sets the pace, whatever the nodes seem to be waiting for. */
const SATURATED = 0.75;
const WORTH_NAMING = 0.01;

const LOSSES = ACTIVITIES.filter((activity) => activity !== 'compute');
const WAITS: Record<(typeof LOSSES)[number], string> = {
  scene: 'the scene',
  transfer: 'the network',
  coordinator: 'the coordinator',
  waiting: 'the last tiles',
};

export interface Bottleneck {
  /** Words that follow "the bottleneck is". */
  readonly cause: string;
  /** Words that follow "try". */
  readonly remedy?: string;
}

export function bottleneckOf(run: Completed): Bottleneck {
  const { efficiency, timeShares, coordinatorBusy = 0, hottestLinks: [link] = [] } = run;
  const rendering = `${formatShare(efficiency)} of their time`;
  if (efficiency >= COMPUTE_BOUND) return { cause: `rendering itself, on which the nodes spend ${rendering}` };
  if (!timeShares) return { cause: `outside the kernel, as the nodes render for only ${rendering}` };

  const lost = least(LOSSES, (activity) => -timeShares[activity]);
  if (timeShares.compute - efficiency > timeShares[lost]) {
    return { cause: `the nodes' other work (encoding, TCP, duplicated tiles), as they render for only ${rendering}` };
  }
  if (lost === 'scene') return inDelivery(timeShares.scene);
  if (link && link.busy >= Math.max(SATURATED, coordinatorBusy)) return inLink(link);
  if (coordinatorBusy >= SATURATED || lost === 'coordinator') return inCoordinator(run);
  return lost === 'transfer' ? inTransfer(timeShares.transfer) : inTail(run, timeShares.waiting);
}

/** Where the time of a run that is not bound by rendering goes, in a sentence. */
export function describeLosses({ efficiency, timeShares }: Completed): string[] {
  if (!timeShares || efficiency >= COMPUTE_BOUND) return [];
  const share = (activity: Activity): number => timeShares[activity];
  const waits = LOSSES.filter((loss) => share(loss) >= WORTH_NAMING)
    .sort((a, b) => share(b) - share(a))
    .map((loss) => `${WAITS[loss]} (${formatShare(share(loss))})`);
  if (waits.length === 0) return [];
  return [
    `There the nodes compute for ${formatShare(share('compute'))} of the time, and wait for ${formatList(waits)}.`,
  ];
}

const inDelivery = (share: number): Bottleneck => ({
  cause: `delivering the scene, for which the nodes wait ${formatShare(share)} of their time`,
  remedy: 'a faster --link or a lower --max-texture-size; --frames with --resident shows later frames',
});

const inLink = ({ name, ofCoordinator, busy }: LinkUse): Bottleneck => ({
  cause: `the ${ofCoordinator ? "coordinator's " : ''}link ${name}, which is busy ${formatShare(busy)} of the time`,
  remedy: 'a faster --link or a smaller --tile-format',
});

function inCoordinator({ settings, coordinatorBusy = 0, coordinatorMerging = 0 }: Completed): Bottleneck {
  const cause = `the coordinator's processor, which is busy ${formatShare(coordinatorBusy)} of the time`;
  if (coordinatorMerging > coordinatorBusy / 2) {
    return { cause: `${cause}, mostly adding pixels to the frame`, remedy: 'a smaller --size' };
  }
  if (resolveLink(settings.link).tcp) {
    return {
      cause: `${cause}, mostly with messages and TCP`,
      remedy: 'an InfiniBand --link or a smaller --tile-format',
    };
  }
  // Automatic tiles are already as large as the end of the frame allows.
  return { cause: `${cause}, mostly with messages`, remedy: settings.tile ? 'a larger --tile' : undefined };
}

const inTransfer = (share: number): Bottleneck => ({
  cause: `the transport's delay, as the nodes spend ${formatShare(share)} of their time waiting for tiles to leave and leases to come`,
  remedy: 'more --tiles-in-flight or a larger --tile',
});

const inTail = ({ settings }: Completed, share: number): Bottleneck => ({
  cause: `the end of the frame, as the nodes spend ${formatShare(share)} of their time with no tile left to take`,
  remedy: `${settings.tile ? 'a smaller --tile, or ' : ''}--frames with more --frames-in-flight`,
});
