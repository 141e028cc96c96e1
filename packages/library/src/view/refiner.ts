import type { DisplayFrame, FarmDisplay } from '@rayfabric/farm';
import type { Renderer } from '../renderer.js';
import type { Shot } from '../scene/open-scene.js';
import type { ViewFrame } from './api.js';
import type { FrameStream } from './frame-stream.js';

/** A frame adds at most as many samples as the picture has, and as take this long; but always one. */
const MAX_FRAME_MS = 250;
/** Changes that come faster than frames would abandon them all. After so many in a row, and so long, one is let finish. */
const STARVED = { frames: 3, ms: 250 };
const ABANDONED = new Error('the frame is stale');

/** What a view is to show. */
export interface Subject {
  serial: number;
  renderer: Renderer;
  shot: Shot;
}

/** Draws a view's frames, each cleaner than the last, and starts again when it changes. */
export class Refiner {
  private subject: Subject | undefined;
  private isStale = true;
  /** Of the last frame, and what it was of. */
  private shown = { samples: 0, key: '', msPerSample: 0 };
  private metered: { exposure: number; key: string } | undefined;
  private drawing: AbortController | undefined;
  private abandoned = { frames: 0, sinceMs: 0 };
  private isRunning = false;

  constructor(
    private readonly display: FarmDisplay,
    private readonly currentSubject: () => Promise<Subject>,
    private readonly streams: ReadonlySet<FrameStream>,
  ) {}

  /** A new look needs no new samples, so the frame in progress is worth finishing. */
  changed(keepsSamples: boolean): void {
    const { abandoned, drawing } = this;
    const isStarved = abandoned.frames >= STARVED.frames && performance.now() - abandoned.sinceMs > STARVED.ms;
    if (!keepsSamples && !isStarved) {
      for (const stream of this.streams) stream.dropWaiting();
      if (drawing && !drawing.signal.aborted) this.abandon(drawing);
    }
    this.redraw();
  }

  redraw(): void {
    this.isStale = true;
    if (!this.isRunning) void this.run();
  }

  close(): void {
    this.drawing?.abort(ABANDONED);
    this.display.close();
    this.subject?.shot.packed.release();
  }

  private abandon(drawing: AbortController): void {
    if (this.abandoned.frames++ === 0) this.abandoned.sinceMs = performance.now();
    drawing.abort(ABANDONED);
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.streams.size > 0 && (this.isStale || this.shown.samples < (this.subject?.renderer.settings.spp ?? 0))) {
      this.drawing = new AbortController();
      try {
        await this.drawNext(this.drawing.signal);
      } catch (error) {
        if (error === ABANDONED) continue;
        for (const stream of this.streams) stream.end(error);
        break;
      }
    }
    this.drawing = undefined;
    this.isRunning = false;
  }

  private async drawNext(signal: AbortSignal): Promise<void> {
    const isChanged = this.isStale;
    const { serial, renderer, shot } = await this.takeSubject();
    const { manifest } = shot.packed;
    const settings = { ...renderer.settingsFor(shot), camera: shot.camera };
    const key = JSON.stringify([manifest.root, { ...settings, spp: undefined }]);
    const before = key === this.shown.key && this.shown.samples <= settings.spp ? this.shown.samples : 0;
    const affordable = Math.min(before, Math.floor(MAX_FRAME_MS / this.shown.msPerSample));
    const samples = isChanged && before > 0 ? before : Math.min(settings.spp, before + Math.max(1, affordable || 0));
    const exposure = await this.exposureFor(renderer, shot, key, samples, signal);
    signal.throwIfAborted();

    const startMs = performance.now();
    const request = { manifest, settings, look: { ...renderer.look, exposure, hasGlass: shot.hasGlass }, samples };
    const drawn = await this.display.draw(request, signal).catch((error) => {
      // The nodes have forgotten their sums.
      this.shown = { ...this.shown, samples: 0 };
      throw error;
    });
    const ms = performance.now() - startMs;
    this.shown = { samples, key, msPerSample: samples > before ? ms / (samples - before) : this.shown.msPerSample };
    if (signal.aborted) return drawn.release();
    this.abandoned.frames = 0;
    const { width, height, spp } = settings;
    const facts = { serial, seconds: ms / 1000, exposure, camera: shot.summary };
    this.publish(drawn, {
      pixels: drawn.pixels,
      shares: drawn.shares,
      width,
      height,
      samples,
      final: samples === spp,
      ...facts,
    });
  }

  private async takeSubject(): Promise<Subject> {
    if (this.isStale || !this.subject) {
      this.isStale = false;
      const subject = await this.currentSubject();
      this.subject?.shot.packed.release();
      this.subject = subject;
    }
    return this.subject;
  }

  /** A moving camera keeps the last reading, and is metered again once it has stayed for a frame. */
  private async exposureFor(
    renderer: Renderer,
    shot: Shot,
    key: string,
    samples: number,
    signal: AbortSignal,
  ): Promise<number> {
    const { exposure } = renderer.options;
    if (exposure !== 'auto') return exposure;
    const isAtRest = samples > 1 || samples === renderer.settings.spp;
    if (!this.metered || (isAtRest && this.metered.key !== key))
      this.metered = { exposure: await renderer.meter(shot, signal), key };
    return this.metered.exposure;
  }

  private publish(drawn: DisplayFrame, frame: ViewFrame): void {
    let holders = 0;
    const retain = (): (() => void) => {
      holders++;
      return () => --holders === 0 && drawn.release();
    };
    const release = retain();
    for (const stream of this.streams) stream.offer({ frame, retain });
    release();
  }
}
