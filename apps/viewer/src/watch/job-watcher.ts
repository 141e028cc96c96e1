import type { Film, Frame, Rect } from '@rayfabric/film';
import { Dashboard, type Ending, type Report } from '../dashboard.js';
import type { Phase } from '../protocol.js';
import type { Bitmap } from '../server/bitmap.js';
import type { PageServer } from '../server/page-server.js';
import { EventStream } from './event-stream.js';
import { JobProgress } from './job-progress.js';
import { Preview } from './preview.js';

export interface Job {
  title: string;
  transport: string;
  width: number;
  height: number;
  spp: number;
  /** With `--noise`. A tile then says only how many samples it might have taken. */
  adaptive: boolean;
  denoise: boolean;
  /** Of an animation. */
  frames?: { first: number; last: number };
  develop(frame: Frame): Film;
  /** A finished frame, denoised if it was. */
  asSaved(frame: Frame): Frame;
}

/** The pictures of one moment. */
export interface Snapshot {
  frame: Rect;
  image: Bitmap;
  owners: Bitmap;
}

const STILL = { first: 1, last: 1 };
const TICK_MS = 100;
/** Rests this many times as long as a preview took to develop, so that the coordinator keeps most of its thread. */
const REST_FACTOR = 5;
const MIN_REST_MS = 250;
/** On a busy machine developing seems slow, since the thread waits for a core. */
const MAX_REST_MS = 1500;

/** Shows a `render` command's progress on the page. */
export class JobWatcher {
  readonly dashboard: Dashboard;
  readonly progress: JobProgress;
  private readonly stream = new EventStream(this);
  private readonly timer = setInterval(() => this.publishIfDue(), TICK_MS).unref();
  /** Those that are not yet saved, by number. */
  private readonly frames = new Map<number, Frame>();
  private preview?: Preview;
  private shownFrame?: number;
  private lastFile?: string;
  private hasChanged = false;
  private restUntilMs = 0;
  /** Develops on its first call, so that a job that nobody watches pays nothing. */
  snapshot?: () => Snapshot;

  constructor(
    private readonly job: Job,
    private readonly server: PageServer,
  ) {
    this.progress = new JobProgress(job.frames ?? STILL);
    this.dashboard = new Dashboard(server, { title: job.title, simulated: job.transport === 'sim' }, () =>
      this.report(),
    );
    this.dashboard.publish();
    server.routes.set('events', (response) => this.stream.add(response));
  }

  get url(): string {
    return this.server.url;
  }

  warn(message: string): void {
    this.dashboard.log('warning', message);
  }

  /** Gives the frame's number. `frame` fills as tiles arrive. */
  frameStarted(frame: Frame, doneSamples: number, totalSamples: number): number {
    const number = this.progress.start(doneSamples, totalSamples);
    this.frames.set(number, frame);
    if (doneSamples > 0) this.show(this.progress.current ?? number);
    return number;
  }

  tileArrived(frame: number, nodeId: number, rect: Rect, samplesPerPixel: number): void {
    if (frame === this.progress.current) {
      this.show(frame);
      this.preview?.markOwner(rect, nodeId);
    }
    this.progress.addTile(frame, nodeId, rect.width * rect.height * samplesPerPixel, this.dashboard.seconds);
  }

  /** It has been saved, or was skipped as finished already. */
  frameDone({ number = STILL.first, file, skipped }: { number?: number; file: string; skipped: boolean }): void {
    if (skipped) {
      this.progress.skipped.add(number);
      return;
    }
    const frame = this.frames.get(number);
    if (frame) this.frames.set(number, this.job.asSaved(frame));
    if (number >= (this.shownFrame ?? number)) this.show(number);
    this.frames.delete(number);
    this.progress.save(number);
    this.lastFile = file;
    this.dashboard.log('note', `Saved ${file}`);
  }

  /** Open pages get the last picture, and keep it. */
  async close({ phase, outcome = this.describeFiles() }: Ending): Promise<void> {
    clearInterval(this.timer);
    this.publishPicture(true);
    this.dashboard.end({ phase, outcome });
    await this.stream.close();
    await this.server.close();
  }

  private show(number: number): void {
    const frame = this.frames.get(number);
    if (!frame) return;
    this.preview ??= new Preview(frame);
    this.preview.frame = frame;
    this.shownFrame = number;
    this.hasChanged = true;
  }

  private publishIfDue(): void {
    if (this.hasChanged && performance.now() >= this.restUntilMs) this.publishPicture(false);
  }

  private publishPicture(isLast: boolean): void {
    const { preview } = this;
    if (!preview) return;
    this.hasChanged = false;
    let taken: Snapshot | undefined;
    const snapshot = (): Snapshot => {
      taken ??= this.takeSnapshot(preview);
      return taken;
    };
    this.snapshot = snapshot;
    const { width, height } = preview.frame;
    this.server.publish('picture', async (page) => ({
      message: { kind: 'picture', width, height },
      body: await snapshot().image.encodeFor(page, isLast ? 'final' : 'refining'),
    }));
    this.server.publish('owners', async () => ({ message: { kind: 'owners' }, body: await snapshot().owners.png() }));
  }

  private takeSnapshot(preview: Preview): Snapshot {
    const startedMs = performance.now();
    const snapshot = { frame: preview.frame, image: preview.develop(this.job.develop), owners: preview.ownerMap() };
    const nowMs = performance.now();
    this.restUntilMs = nowMs + Math.min(Math.max(MIN_REST_MS, REST_FACTOR * (nowMs - startedMs)), MAX_REST_MS);
    return snapshot;
  }

  private report(): Report {
    const { job, progress, preview } = this;
    const { seconds } = this.dashboard;
    const nodes = [...progress.nodes];
    const rate = nodes.reduce((sum, [, { meter }]) => sum + meter.rate(seconds), 0);
    return {
      summary: `${job.width} × ${job.height}, ${job.adaptive ? 'up to ' : ''}${job.spp} samples a pixel, over ${job.transport}`,
      phase: this.phase(),
      fraction: progress.fraction,
      work: new Map(nodes.map(([id, { samples }]) => [id, samples])),
      job: {
        elapsedSeconds: seconds,
        secondsLeft: progress.secondsLeft(seconds),
        frame: job.frames && { ...job.frames, number: this.frameNumber(job.frames) },
        samplesPerPixel: job.adaptive ? job.spp : (preview?.samplesPerPixel ?? 0),
        adaptive: job.adaptive,
        rate: job.adaptive ? rate / job.spp : rate,
      },
    };
  }

  private frameNumber({ first, last }: { first: number; last: number }): number {
    return this.shownFrame ?? this.progress.current ?? Math.min(first + this.progress.skipped.size, last);
  }

  private phase(): Phase {
    const { open, savedFrames, fraction } = this.progress;
    if (fraction < 1) return open.size + savedFrames > 0 ? 'rendering' : 'loading';
    return this.job.denoise && open.size > 0 ? 'denoising' : 'saving';
  }

  private describeFiles(): string {
    const { savedFrames, skipped } = this.progress;
    if (savedFrames === 0) return 'Every frame was finished already.';
    const saved =
      savedFrames === 1 ? `Saved ${this.lastFile}` : `Saved ${savedFrames} frames, ending with ${this.lastFile}`;
    return skipped.size > 0 ? `${saved}; the other ${skipped.size} had been finished already` : saved;
  }
}
