import { ACTIVITIES, type Activity } from '@rayfabric/farm';
import { maxBy, unique } from '../collections.js';
import { formatList, formatShare } from '../format.js';
import type { Completed, LinkUse } from '../results.js';
import { linkOf, type SettingName, type Settings } from '../settings.js';
import type { Finding, Scope } from './finding.js';
import { REMEDIES, type Remedy } from './remedies.js';

/** Above this share of the nodes' time spent rendering, nothing else is worth mending. */
const COMPUTE_BOUND = 0.85;
/** A link or a thread that is busier than this sets the pace, whatever the nodes seem to be waiting for. */
const SATURATED = 0.75;
/** One that is busier than this sets the pace even if the nodes are nearly always rendering. */
const FULL = 0.97;
const MIN_NAMED_SHARE = 0.01;

const IDLE_ACTIVITIES = ACTIVITIES.filter((activity) => activity !== 'compute');
const WAITS: Record<(typeof IDLE_ACTIVITIES)[number], string> = {
  scene: 'the scene',
  transfer: 'the network',
  coordinator: 'the coordinator',
  waiting: 'the end of the frame',
};

export interface Bottleneck {
  /** Words that follow "the bottleneck is". */
  readonly cause: string;
  readonly remedies?: readonly Remedy[];
}

export function bottleneckOf(run: Completed): Bottleneck {
  const { efficiency, timeShares, coordinatorBusy = 0, nodeMainThreadBusy = 0, hottestLinks: [link] = [] } = run;
  const rendering = `${formatShare(efficiency)} of their time`;
  const isElsewhereFull = Math.max(link?.busy ?? 0, coordinatorBusy) > Math.max(FULL, efficiency);
  if (efficiency >= COMPUTE_BOUND && !isElsewhereFull)
    return { cause: `rendering itself, on which the nodes spend ${rendering}` };
  if (!timeShares) return { cause: `partly outside the kernel, as the nodes render for only ${rendering}` };

  const longestWait = maxBy(IDLE_ACTIVITIES, (activity) => timeShares[activity]);
  const isMostlyComputing = timeShares.compute - efficiency > timeShares[longestWait];
  if (longestWait === 'scene' && !isMostlyComputing) return inDelivery(timeShares.scene);
  const busiest = Math.max(SATURATED, link?.busy ?? 0, coordinatorBusy, nodeMainThreadBusy);
  if (link?.busy === busiest) return inLink(link);
  if (coordinatorBusy === busiest) return inCoordinator(run);
  if (nodeMainThreadBusy === busiest) return inMainThread(nodeMainThreadBusy);
  if (isMostlyComputing) {
    return {
      cause: `the nodes' other work (messages, encoding, duplicated tiles), as they render for only ${rendering}`,
    };
  }
  if (longestWait === 'coordinator') return inCoordinator(run);
  return longestWait === 'transfer' ? inTransfer(timeShares.transfer) : inTail(timeShares.waiting);
}

export function bottleneckFindings(scope: Scope): Finding[] {
  return [...idleTime(scope.fastest), ...untriedRemedies(scope)];
}

function idleTime(run: Completed): Finding[] {
  const { efficiency, timeShares } = run;
  if (!timeShares || efficiency >= COMPUTE_BOUND) return [];
  const share = (activity: Activity): number => timeShares[activity];
  const waits = IDLE_ACTIVITIES.filter((activity) => share(activity) >= MIN_NAMED_SHARE)
    .sort((a, b) => share(b) - share(a))
    .map((activity) => `${WAITS[activity]} (${formatShare(share(activity))})`);
  if (waits.length === 0) return [];
  const text = `In the fastest run the nodes compute for ${formatShare(share('compute'))} of the time, and wait for ${formatList(waits)}.`;
  return [{ kind: 'idle-time', runs: [run], text }];
}

/** A change that the table has tried did not help, or its run would be the fastest. */
function untriedRemedies({ candidates, fastest }: Scope): Finding[] {
  const isTried = ({ rank }: Remedy): boolean =>
    candidates.some(({ settings }) => rank(settings) > rank(fastest.settings));
  const remedies = (bottleneckOf(fastest).remedies ?? []).filter(
    (remedy) => (remedy.appliesTo?.(fastest.settings) ?? true) && !isTried(remedy),
  );
  if (remedies.length === 0) return [];
  const changes = formatList(
    remedies.map(({ text }) => text),
    'disjunction',
  );
  const settings: SettingName[] = unique(remedies.map(({ setting }) => setting));
  return [{ kind: 'remedy', settings, runs: [fastest], text: `To ease its bottleneck, try ${changes}.` }];
}

const inDelivery = (share: number): Bottleneck => ({
  cause: `delivering the scene, for which the nodes wait ${formatShare(share)} of their time (--frames with --resident leaves that out)`,
  remedies: [REMEDIES.fasterLink],
});

const inLink = ({ name, ofCoordinator, busy }: LinkUse): Bottleneck => ({
  cause: `the ${ofCoordinator ? "coordinator's " : ''}link ${name}, which is busy ${formatShare(busy)} of the time`,
  remedies: [REMEDIES.fasterLink, REMEDIES.smallerFormat],
});

function inCoordinator({ settings, coordinatorBusy = 0, coordinatorMerging = 0 }: Completed): Bottleneck {
  const cause = `the coordinator's thread, which is busy ${formatShare(coordinatorBusy)} of the time`;
  const { rdma, largerTiles, fasterCoordinator, display } = REMEDIES;
  if (coordinatorMerging > coordinatorBusy / 2) {
    return { cause: `${cause}, mostly adding pixels to the frame`, remedies: [fasterCoordinator, display] };
  }
  return {
    cause: `${cause}, mostly with messages${isOverTcp(settings) ? ' and TCP' : ''}`,
    remedies: [rdma, largerTiles, fasterCoordinator],
  };
}

const isOverTcp = (settings: Settings): boolean => linkOf(settings).protocol === 'tcp';

const inMainThread = (share: number): Bottleneck => ({
  cause: `a node's main thread, which is busy with messages and tiles ${formatShare(share)} of the time`,
  remedies: [REMEDIES.largerTiles, REMEDIES.rdma],
});

const inTransfer = (share: number): Bottleneck => ({
  cause: `the transport's delay, as the nodes spend ${formatShare(share)} of their time waiting for pixels to leave and work to come`,
  remedies: [REMEDIES.moreTilesInFlight, REMEDIES.largerTiles, REMEDIES.overlap],
});

const inTail = (share: number): Bottleneck => ({
  cause: `the end of the frame, as the nodes spend ${formatShare(share)} of their time with no work left to take`,
  remedies: [REMEDIES.smallerTiles, REMEDIES.overlap],
});
