import { ACTIVITIES, type Activity, type NodeTimeline } from './api.js';

/** A reading of the simulated clock, and of how long the coordinator had been busy by then. */
export interface Moment {
  nowMs: number;
  coordinatorBusyMs: number;
}

export interface NodeState {
  busyThreads: number;
  /** Threads that its leases can occupy, as the coordinator counts them: those on their way there or back too. */
  leasedThreads: number;
  /** Offered to the node, and not open yet. */
  missingScenes: number;
  /** It has said that it has a scene, and the coordinator has not got to that message yet. */
  unheard: boolean;
}

/** Accounts for one node's threads, from changes in its state. */
export class TimelineRecorder {
  readonly state: NodeState = { busyThreads: 0, leasedThreads: 0, missingScenes: 0, unheard: false };
  private readonly threads: number;
  private timeline = emptyTimeline();
  private originMs = 0;
  private last: Moment = { nowMs: 0, coordinatorBusyMs: 0 };

  constructor(threads: number) {
    this.threads = threads;
  }

  /** Forgets everything before this moment, which becomes time 0. */
  restart(moment: Moment): void {
    this.timeline = emptyTimeline();
    this.originMs = moment.nowMs;
    this.last = moment;
  }

  /** To be called before each change to `state`. */
  advance(moment: Moment): NodeTimeline {
    const { last, timeline } = this;
    const seconds = (moment.nowMs - last.nowMs) / 1000;
    if (seconds <= 0) return timeline;
    this.last = moment;

    const coordinatorShare = (moment.coordinatorBusyMs - last.coordinatorBusyMs) / 1000 / seconds;
    const threads = this.threadsAt(Math.min(1, Math.max(0, coordinatorShare)));
    let activity: Activity = ACTIVITIES[0];
    for (const each of ACTIVITIES) {
      timeline.seconds[each] += (seconds * threads[each]) / this.threads;
      if (threads[each] > threads[activity]) activity = each;
    }
    const endSeconds = (moment.nowMs - this.originMs) / 1000;
    const previous = timeline.spans.at(-1);
    if (previous?.activity === activity) previous.endSeconds = endSeconds;
    else timeline.spans.push({ activity, startSeconds: previous?.endSeconds ?? 0, endSeconds });
    return timeline;
  }

  private threadsAt(coordinatorShare: number): Record<Activity, number> {
    const { busyThreads, leasedThreads, missingScenes, unheard } = this.state;
    const inTransit = Math.max(0, (unheard ? this.threads : Math.min(leasedThreads, this.threads)) - busyThreads);
    const idle = this.threads - busyThreads - inTransit;
    return {
      compute: busyThreads,
      coordinator: inTransit * coordinatorShare,
      transfer: inTransit * (1 - coordinatorShare),
      scene: missingScenes > 0 ? idle : 0,
      waiting: missingScenes > 0 ? 0 : idle,
    };
  }
}

function emptyTimeline(): NodeTimeline {
  return { seconds: { scene: 0, compute: 0, transfer: 0, coordinator: 0, waiting: 0 }, spans: [] };
}
