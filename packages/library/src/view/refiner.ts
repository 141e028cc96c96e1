import type { DisplayFrame, FarmDisplay } from '@rayfabric/farm';
import type { Manifest } from '@rayfabric/tracer';
import type { Renderer } from '../renderer.js';
import type { Shot } from '../scene/open-scene.js';
import type { ViewFrame } from './api.js';
import type { FrameStream } from './frame-stream.js';
import { ViewGuide } from './view-guide.js';

/** A frame adds at most as many samples as the picture has, and as take this long; but always one. */
const MAX_FRAME_MS = 250;
/** Changes that come faster than frames would abandon them all. After so many in a row, and so long, one is let finish. */
const STARVED = { frames: 3, ms: 250 };
/** A camera that has rested for this many samples is worth training a guide for. */
const SAMPLES_BEFORE_TRAINING = 4;
const ABANDONED = new Error('the frame is stale');

const guideKey = ({ options }: Renderer, picture: string): string => picture + options.guiding;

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
  /** Of the last frame that was drawn, and what it was of. */
  private drawn = { samples: 0, key: '', msPerSample: 0 };
  /** The samples of the last frame that was shown. */
  private shownSamples = 0;
  private guide: ViewGuide | undefined;
  /** Ends a wait for the guide. */
  private wake = (): void => {};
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
    this.wake();
    if (!this.isRunning) void this.run();
  }

  close(): void {
    this.drawing?.abort(ABANDONED);
    this.guide?.release();
    this.display.close();
    this.subject?.shot.packed.release();
  }

  private abandon(drawing: AbortController): void {
    if (this.abandoned.frames++ === 0) this.abandoned.sinceMs = performance.now();
    drawing.abort(ABANDONED);
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.streams.size > 0 && (this.isStale || this.drawn.samples < (this.subject?.renderer.settings.spp ?? 0))) {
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
    const settings = { ...renderer.settingsFor(shot), camera: shot.camera };
    const picture = JSON.stringify([shot.packed.manifest.root, { ...settings, spp: undefined }]);
    const { manifest, most } = this.sceneFor(renderer, shot, picture);
    const key = picture + manifest.root;
    const before = key === this.drawn.key && this.drawn.samples <= most ? this.drawn.samples : 0;
    if (before === most && !(isChanged && most > 0)) return this.awaitGuide(renderer, shot, picture, isChanged);
    const affordable = Math.min(before, Math.floor(MAX_FRAME_MS / this.drawn.msPerSample));
    const samples = isChanged && before > 0 ? before : Math.min(most, before + Math.max(1, affordable || 0));
    const exposure = await this.exposureFor(renderer, shot, picture, samples, signal);
    signal.throwIfAborted();

    const startMs = performance.now();
    const request = { manifest, settings, look: { ...renderer.look, exposure, hasGlass: shot.hasGlass }, samples };
    const drawn = await this.display.draw(request, signal).catch((error) => {
      // The nodes have forgotten their sums.
      this.drawn = { ...this.drawn, samples: 0 };
      throw error;
    });
    const ms = performance.now() - startMs;
    this.drawn = { samples, key, msPerSample: samples > before ? ms / (samples - before) : this.drawn.msPerSample };
    // Guided samples start again from none, and are shown once they have caught up.
    if (signal.aborted || (!isChanged && samples <= this.shownSamples && samples < settings.spp))
      return drawn.release();
    this.shownSamples = samples;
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

  /** What to draw, and how many samples it may have: a picture that may be guided stops short until that is known. */
  private sceneFor(renderer: Renderer, { packed }: Shot, picture: string): { manifest: Manifest; most: number } {
    const { spp } = renderer.settings;
    if (this.guide?.key !== guideKey(renderer, picture)) {
      this.guide?.release();
      this.guide = undefined;
    }
    if (!ViewGuide.mayBeNeeded(renderer)) return { manifest: packed.manifest, most: spp };
    const most = this.guide?.isReady ? spp : Math.min(SAMPLES_BEFORE_TRAINING, spp - 1);
    return { manifest: this.guide?.manifest ?? packed.manifest, most };
  }

  /** Returns early if the view changes. `owesFrame` says that it has changed already, and nothing could be drawn. */
  private async awaitGuide(renderer: Renderer, shot: Shot, picture: string, owesFrame: boolean): Promise<void> {
    const settings = { ...renderer.settings, camera: shot.camera };
    this.guide ??= new ViewGuide(guideKey(renderer, picture), renderer, shot.packed.manifest, settings);
    if (owesFrame) this.drawn = { ...this.drawn, samples: 0 };
    if (this.isStale) return;
    try {
      await Promise.race([this.guide.trained, new Promise<void>((resolve) => (this.wake = resolve))]);
    } catch (error) {
      this.guide = undefined;
      throw error;
    }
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
