import { TONE_MAPPINGS } from '@rayfabric/film';
import type { RenderOptions, View, ViewFrame } from '@rayfabric/library';
import { Dashboard, type Ending, type Report } from '../dashboard.js';
import type { Request, SaveFormat } from '../protocol.js';
import { Bitmap, type Fidelity } from '../server/bitmap.js';
import type { PageLink } from '../server/page-link.js';
import type { PageServer } from '../server/page-server.js';
import { PageSettings } from './page-settings.js';
import { MovingResolution, type Size } from './resolution.js';

/** The camera is at rest when nothing has changed for this long. */
const REST_MS = 200;
/** A frame that the nodes are still drawing after this long gives way to a newer change. */
const MAX_MOVING_FRAME_MS = 500;
const LOOK_SETTINGS = ['exposure', 'toneMapping', 'spp', 'denoise'];

export interface ViewJob {
  title: string;
  transport: string;
  /** The command line's options, with the defaults filled in. */
  options: RenderOptions & Size & { bounces: number };
  /** Otherwise the picture has the size of the page's window. */
  isSizeFixed: boolean;
  /** The `render` command for these changes to the options. */
  commandFor(changes: RenderOptions): string;
}

/** Joins a view to its pages: their requests become its options, and its frames their pictures. */
export class ViewSession {
  readonly dashboard: Dashboard;
  private opened: { view: View; settings: PageSettings } | undefined;
  private size: Size;
  private readonly resolution = new MovingResolution();
  private restTimer: NodeJS.Timeout | undefined;
  private isMoving = true;
  /** The last change that the view was given, and which of each page's inputs it holds. */
  private applied = { serial: 0, ms: 0, inputs: new Map<PageLink, number>(), isShown: false, isMoving: false };
  private hasUnapplied = false;
  private frame: ViewFrame | undefined;
  /** The last options that gave a picture. */
  private sound: RenderOptions = {};
  private finishing: AbortController | undefined;
  private readonly saving = new Set<PageLink>();
  /** Set while even the last sound options fail, until the page asks for something. */
  private wake: (() => void) | undefined;

  constructor(
    private readonly job: ViewJob,
    private readonly server: PageServer,
  ) {
    this.size = { width: job.options.width, height: job.options.height };
    this.dashboard = new Dashboard(server, { title: job.title, simulated: job.transport === 'sim' }, (page) =>
      this.report(page),
    );
    server.on('request', (request, page) => {
      this.handle(request, page).catch((error: Error) => this.dashboard.log('warning', error.message));
    });
  }

  /** Shows the view until it is closed. A change that cannot be drawn is undone, and only the first frame's failure is thrown. */
  async show(view: View): Promise<void> {
    const settings = new PageSettings(view, this.job.options);
    this.opened = { view, settings };
    this.move();
    for (;;) {
      try {
        for await (const frame of view.frames()) this.showFrame(frame);
        return;
      } catch (error) {
        if (!this.frame) throw error;
        this.dashboard.log('failure', (error as Error).message);
        const wasChanged = JSON.stringify(settings.changes) !== JSON.stringify(this.sound);
        settings.reset();
        Object.assign(settings.changes, this.sound);
        if (!wasChanged) await new Promise<void>((resolve) => (this.wake = resolve));
        this.wake = undefined;
        if (!this.opened) return;
        this.apply();
      }
    }
  }

  async close(ending: Ending): Promise<void> {
    clearTimeout(this.restTimer);
    this.finishing?.abort();
    this.dashboard.end(ending);
    this.opened = undefined;
    this.wake?.();
    await this.server.close();
  }

  private async handle(request: Exclude<Request, { kind: 'ack' }>, page: PageLink): Promise<void> {
    if (request.kind === 'resize') return this.resize(request);
    if (!this.opened) return;
    const { settings } = this.opened;
    if (request.kind === 'save') return this.save(page, request.format);
    if (request.kind === 'focus') return this.focus(page, request.x, request.y);
    page.input = request.input;
    this.wake?.();
    if (request.kind === 'reset') settings.reset();
    else settings.apply(request.settings);
    const keepsSamples =
      request.kind === 'change' && Object.keys(request.settings).every((name) => LOOK_SETTINGS.includes(name));
    if (keepsSamples) this.applySoon();
    else this.move();
  }

  private resize({ width, height }: Size): void {
    if (this.job.isSizeFixed || (width === this.size.width && height === this.size.height)) return;
    this.size = { width, height };
    this.move();
  }

  private async focus(page: PageLink, x: number, y: number): Promise<void> {
    const distance = await this.opened?.view.depthAt(x, y);
    page.offer('focus', () => ({ message: { kind: 'focus', distance } }));
    if (distance === undefined || !(distance > 0)) return;
    this.opened?.settings.focusAt(distance);
    this.applySoon();
  }

  private async save(page: PageLink, format: SaveFormat): Promise<void> {
    if (!this.opened || this.saving.has(page)) return;
    this.saving.add(page);
    this.dashboard.publish();
    try {
      const body = await (await this.opened.view.render({ ...this.opened.settings.options, ...this.size })).encode(
        format,
      );
      const name = `${this.job.title.replace(/\.[^.]*$/, '')}.${format === 'jpeg' ? 'jpg' : format}`;
      page.offer('file', () => ({ message: { kind: 'file', name }, body }));
    } finally {
      this.saving.delete(page);
    }
  }

  private move(): void {
    this.isMoving = true;
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => {
      this.isMoving = false;
      this.applySoon();
    }, REST_MS);
    this.applySoon();
  }

  /** Input comes faster than frames. It waits for a frame that is small, since abandoning each would show none. */
  private applySoon(): void {
    const { isShown, ms } = this.applied;
    const isWorthWaiting = !isShown && this.applied.isMoving && performance.now() - ms < MAX_MOVING_FRAME_MS;
    if (isWorthWaiting) this.hasUnapplied = true;
    else this.apply();
  }

  private apply(): void {
    if (!this.opened) return;
    const { view, settings } = this.opened;
    this.hasUnapplied = false;
    this.finishing?.abort();
    this.finishing = undefined;
    const { bounces } = this.job.options;
    const quality = this.isMoving ? this.resolution.optionsFor(this.size, bounces) : { ...this.size, bounces };
    const serial = view.set({ ...settings.changes, ...quality });
    const inputs = new Map(Array.from(this.server.pages, (page) => [page, page.input]));
    this.applied = { serial, ms: performance.now(), inputs, isShown: false, isMoving: this.isMoving };
  }

  private showFrame(frame: ViewFrame): void {
    if (frame.serial !== this.applied.serial) return;
    const isFirst = !this.applied.isShown;
    const isWhole = !this.applied.isMoving;
    this.frame = frame;
    this.applied.isShown = true;
    if (frame.samples === 1 && isFirst && this.applied.isMoving) this.resolution.learn(frame, 1000 * frame.seconds);
    if (!this.hasUnapplied) this.sound = { ...this.opened?.settings.changes };
    const { denoise, noise, exposure } = this.opened?.settings.options ?? {};
    const isExact = !(denoise || noise !== undefined || exposure === 'auto');
    const isFinal = frame.final && isWhole;
    this.publish(frame, frame.pixels, isFinal && isExact ? 'final' : this.applied.isMoving ? 'moving' : 'refining');
    if (this.hasUnapplied) this.apply();
    else if (isFinal && !isExact) void this.finish();
  }

  /** Denoising, adaptive sampling and metering need all of the picture's sums in one place. */
  private async finish(): Promise<void> {
    const finishing = new AbortController();
    this.finishing = finishing;
    try {
      const rendering = await this.opened?.view.render({ region: undefined, signal: finishing.signal });
      if (rendering && !finishing.signal.aborted) this.publish(rendering, rendering.toBytes(), 'final');
      rendering?.release();
    } catch (error) {
      if (!finishing.signal.aborted) this.dashboard.log('warning', (error as Error).message);
    }
    if (this.finishing === finishing) this.finishing = undefined;
  }

  private publish({ width, height }: Size, pixels: Uint8Array, fidelity: Fidelity): void {
    const bitmap = new Bitmap(pixels, width, height, Boolean(this.job.options.transparent));
    const { size, applied } = this;
    this.server.publish('picture', async (page) => ({
      message: { kind: 'picture', ...size, input: applied.inputs.get(page) ?? 0 },
      body: await bitmap.encodeFor(page, fidelity),
    }));
  }

  private report(page?: PageLink): Report {
    const { opened, frame, size, job } = this;
    const work = frame?.shares ?? new Map();
    const summary = `${size.width}×${size.height} over ${job.transport}`;
    if (!opened) return { summary, phase: 'loading', fraction: 0, work };
    const settings = opened.settings.current();
    const { cameras, variants, seconds, bounds } = opened.view.scene;
    const samples = this.applied.isShown && !this.applied.isMoving ? (frame?.samples ?? 0) : 0;
    const finishing = settings.denoise ? 'denoising' : 'rendering';
    const progress = samples < settings.spp ? 'rendering' : this.finishing ? finishing : 'finished';
    return {
      summary,
      phase: this.wake ? 'failed' : progress,
      fraction: Math.min(1, samples / settings.spp),
      work,
      view: {
        input: page?.input ?? 0,
        settings,
        moved: opened.settings.isMoved,
        cameras,
        variants,
        toneMappings: TONE_MAPPINGS,
        seconds,
        up: job.options.up ?? 'y',
        extent: Math.hypot(...bounds.max.map((high, axis) => high - bounds.min[axis])),
        samples,
        command: job.commandFor({ ...opened.settings.changes, ...size }),
        saving: page !== undefined && this.saving.has(page),
      },
    };
  }
}
