import { basename } from 'node:path';
import { type Denoiser, Film, Frame, type Look, loadDenoiser } from '@rayfabric/film';
import { channelCount, type RenderSettings } from '@rayfabric/tracer';
import { abortable, linkSignals } from './abortable.js';
import type { CheckedOptions } from './check-options.js';
import { type Checkpoint, withCheckpoint } from './checkpoint/checkpoint.js';
import type { Cluster } from './cluster.js';
import { exposureHint } from './exposure-hint.js';
import { checkFrameFits } from './frame-size.js';
import { trainOnFarm } from './guide.js';
import { whyEmpty } from './lighting/empty-shot.js';
import { checkNotInputs, outputFiles, type SaveOptions, saveOutputs } from './outputs.js';
import { type Provenance, provenanceOf } from './provenance/provenance.js';
import { type Rendering, type RenderStatistics, renderingOf } from './rendering.js';
import type { Shot } from './scene/open-scene.js';
import { factsOf } from './shot-facts.js';
import { lookOf, settingsOf } from './translate.js';

/** The width of the picture from which an exposure is metered ahead of rendering, and its samples. */
const METERING = { width: 96, spp: 16 };

export interface FrameJob {
  output?: string;
  stop?: AbortSignal;
  /** In place of the `resume` option. True continues any checkpoint of `output` that cannot be verified. */
  resume?: true;
  /** In place of `saveOutputs`. `mixed` says that some samples came from another kernel or layout. */
  save?(film: Film, mixed: boolean): Promise<unknown>;
}

/** Turns shots into finished pictures, on a cluster and with one set of options. */
export class Renderer {
  private readonly saved = new WeakMap<Frame, Frame>();
  private readonly hinted = new Set<string>();
  /** Of the last shot. */
  private hasGlass = false;

  private constructor(
    readonly cluster: Cluster,
    readonly options: CheckedOptions,
    readonly settings: RenderSettings,
    public look: Look,
    private readonly denoiser?: Denoiser,
  ) {}

  /** Throws for whatever is wrong with the options, or missing for them. */
  static async create(cluster: Cluster, options: CheckedOptions): Promise<Renderer> {
    const settings = settingsOf(options);
    checkFrameFits(options.region ?? options, settings);
    const look = await lookOf(options);
    return new Renderer(cluster, options, settings, look, options.denoise ? await loadDenoiser() : undefined);
  }

  /** Takes over the shot. With `output`, the picture is saved, and can resume if it is cut short. */
  async render(shot: Shot, job: FrameJob = {}): Promise<Rendering> {
    const { options, settings, cluster } = this;
    this.hasGlass = shot.hasGlass;
    const { signal, unlink } = linkSignals(options.signal, job.stop);
    const { x = 0, y = 0, width, height } = { ...settings, ...options.region };
    try {
      const emptiness = this.hinted.has('empty')
        ? undefined
        : await abortable(whyEmpty(cluster.tracer, shot, settings), signal);
      const frame = cluster.frames.take({ x, y, width, height, channels: channelCount(settings) });
      const { film, statistics } =
        job.output === undefined
          ? { statistics: await this.sample(shot, frame, signal), film: await this.finish(frame) }
          : await this.renderToFile(shot, frame, signal, { ...job, output: job.output });
      this.hintOnce(film, shot, emptiness, job.output);
      return renderingOf(
        { film, statistics, shot, onRelease: () => cluster.frames.giveBack(frame) },
        this.saveOptionsOf(shot),
      );
    } finally {
      unlink();
      shot.packed.release();
    }
  }

  /** The exposure that `auto` gives a small render of the whole shot. It depends on no size, region or count of samples. */
  async meter({ packed, camera }: Shot, signal?: AbortSignal): Promise<number> {
    const { width, spp } = METERING;
    const height = Math.min(4 * width, Math.ceil((width * this.settings.height) / this.settings.width));
    const settings = { ...this.settings, width, height, spp, seed: 0, noise: undefined, camera };
    const frame = new Frame({ width, height, channels: channelCount(settings) });
    const work = { rect: { x: 0, y: 0, width, height }, sampleStart: 0, sampleEnd: spp };
    frame.put(frame, (await this.cluster.tracer.render(packed, settings, work, { signal })).sums, spp);
    return new Film(frame, settings.aovs, { ...this.look, exposure: 'auto' }).exposure;
  }

  provenanceOf(shot: Shot): Provenance {
    return provenanceOf(shot.identity ?? { packed: shot.packed.manifest.root }, this.settingsFor(shot), this.options);
  }

  /** Only glass shows the backdrop in its samples. Any other picture can be given another without new samples. */
  settingsFor({ hasGlass }: Shot): RenderSettings {
    return hasGlass && this.look.backdrop ? { ...this.settings, backdrop: this.look.backdrop } : this.settings;
  }

  saveOptionsOf(shot: Shot): SaveOptions {
    const { passes, multilayer, bitDepth, quality } = this.options;
    return { passes, multilayer, bitDepth, quality, facts: factsOf(shot, this.settings) };
  }

  /** Works on a frame in progress too. */
  develop(frame: Frame): Film {
    return new Film(frame, this.settings.aovs, { ...this.look, hasGlass: this.hasGlass });
  }

  /** What a finished frame's file was made of: its denoised copy, if it has one. */
  asSaved(frame: Frame): Frame {
    return this.saved.get(frame) ?? frame;
  }

  private renderToFile(
    shot: Shot,
    frame: Frame,
    signal: AbortSignal,
    { output, resume, save }: FrameJob & { output: string },
  ): Promise<{ film: Film; statistics: RenderStatistics }> {
    const { options } = this;
    const { keepCheckpoint: keep, onWarning } = options;
    checkNotInputs(outputFiles(output, options), shot.inputs);
    const keeping = {
      output,
      provenance: this.provenanceOf(shot),
      resume: resume ?? options.resume,
      keep,
      signal,
      onWarning,
    };
    return withCheckpoint(frame, keeping, async (checkpoint) => {
      const statistics = await this.sample(shot, frame, signal, checkpoint).finally(() => shot.packed.release());
      // The denoiser works in place, and the checkpoint may still read the sums.
      this.saved.set(frame, this.denoiser ? copyOf(frame) : frame);
      const film = await this.finish(this.asSaved(frame));
      await checkpoint.saveOutput(() =>
        save ? save(film, checkpoint.mixed) : saveOutputs(film, output, this.saveOptionsOf(shot)),
      );
      return { film, statistics };
    });
  }

  private async sample(
    shot: Shot,
    frame: Frame,
    signal: AbortSignal,
    checkpoint?: Checkpoint,
  ): Promise<RenderStatistics> {
    const { region, tile, tilesInFlight, tileFormat, progressive, guiding: mode, onProgress } = this.options;
    const tiling = { tile, tilesInFlight, tileFormat, progressive };
    const settings = { ...this.settingsFor(shot), camera: shot.camera };
    // Thrown inside the farm, the caller's own error would be taken for a worker's.
    const failure = new AbortController();
    const farm = await abortable(this.cluster.farm, signal);
    await abortable(farm.ready, signal);
    const startMs = performance.now();
    const { tracer } = this.cluster;
    const guide = await trainOnFarm({ farm, tracer }, shot.packed.manifest, settings, { mode, signal });
    const { manifest } = guide ?? shot.packed;
    const { simulatedSeconds, resumedTiles, nodes, transport, paging } = await farm
      .render(
        { manifest, settings, region, frame, resumedTiles: checkpoint?.resumedTiles, ...tiling },
        {
          signal: linkSignals(signal, failure.signal).signal,
          onTile({ rect, doneSamples, totalSamples }) {
            checkpoint?.changed(rect);
            try {
              onProgress?.({ fraction: doneSamples / totalSamples, doneSamples, totalSamples });
            } catch (error) {
              failure.abort(error);
            }
          },
        },
      )
      .finally(() => guide?.release());
    failure.signal.throwIfAborted();
    return {
      seconds: (performance.now() - startMs) / 1000,
      simulatedSeconds: simulatedSeconds && simulatedSeconds + (guide?.simulatedSeconds ?? 0),
      guided: guide !== undefined,
      ...{ resumedTiles, nodes, transport, paging },
    };
  }

  private async finish(frame: Frame): Promise<Film> {
    await this.denoiser?.(frame, this.settings.aovs ?? []);
    return this.develop(frame);
  }

  private hintOnce(film: Film, shot: Shot, emptiness?: string, output?: string): void {
    const fault = emptiness ? 'empty' : film.exposureFault();
    if (!fault || this.hinted.has(fault)) return;
    this.hinted.add(fault);
    const hint =
      fault === 'empty' ? `shows nothing of the model: ${emptiness}` : exposureHint(fault, shot, this.options);
    this.options.onWarning(`${output ? basename(output) : 'the frame'} ${hint}`);
  }
}

function copyOf(frame: Frame): Frame {
  const copy = new Frame(frame);
  copy.sums.set(frame.sums);
  copy.samples.set(frame.samples);
  return copy;
}
