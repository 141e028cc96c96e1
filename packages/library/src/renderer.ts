import { type CloseOptions, type Farm, type FarmOptions, startFarm } from '@rayfabric/farm';
import { type Denoiser, Film, Frame, type Look, loadDenoiser } from '@rayfabric/film';
import type { FlattenOptions, SceneSource } from '@rayfabric/scene';
import { channelCount, createTracer, type RenderSettings, type Tracer } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { type Checkpoint, withCheckpoint } from './checkpoint/checkpoint.js';
import { exposureHint } from './exposure-hint.js';
import { checkFrameFits } from './frame-size.js';
import { checkNotInputs, outputFiles, saveOutputs } from './outputs.js';
import { type Provenance, provenanceOf } from './provenance/provenance.js';
import { type Rendering, type RenderStatistics, renderingOf } from './rendering.js';
import { type PackedInstant, ScenePacker } from './scene-packer.js';
import { farmOptionsOf, lookOf, settingsOf } from './translate.js';

export interface FrameJob {
  output?: string;
  stop?: AbortSignal;
  /** In place of the `resume` option. True continues any checkpoint of `output` that cannot be verified. */
  resume?: true;
  /** In place of `saveOutputs`. `mixed` says that some samples came from another kernel or layout. */
  save?(film: Film, mixed: boolean): Promise<unknown>;
}

/** A running farm and its tracer, which turn packed scenes into finished pictures. */
export class Renderer {
  private readonly hinted = new Set<string>();

  private constructor(
    readonly options: CheckedOptions,
    readonly settings: RenderSettings,
    readonly look: Look,
    readonly farm: Farm,
    private readonly tracer: Tracer,
    private readonly denoiser?: Denoiser,
  ) {}

  /** Comes before loading the scene, so that threads and nodes start meanwhile. */
  static async open(
    options: CheckedOptions,
    { expectedNodes, expectedThreads }: Pick<FarmOptions, 'expectedNodes' | 'expectedThreads'> = {},
  ): Promise<Renderer> {
    const settings = settingsOf(options);
    checkFrameFits(options.region ?? options, settings);
    const look = await lookOf(options);
    const denoiser = options.denoise ? await loadDenoiser() : undefined;
    const tracer = createTracer({ threads: options.threads });
    try {
      const farm = await startFarm({ ...farmOptionsOf(options), tracer, expectedNodes, expectedThreads });
      farm.on('warning', options.onWarning);
      return new Renderer(options, settings, look, farm, tracer, denoiser);
    } catch (error) {
      await tracer.close();
      throw error;
    }
  }

  async load(scene: string | SceneSource, framing?: FlattenOptions['framing']): Promise<ScenePacker> {
    const [packer] = await Promise.all([ScenePacker.load(scene, this.options, this.tracer, framing), this.farm.ready]);
    return packer;
  }

  /** Takes hold of the scene at once. With `output`, the picture is saved, and can resume if it is cut short. */
  async render(scene: PackedInstant, job: FrameJob = {}): Promise<Rendering> {
    const { options, settings } = this;
    const { output, resume = options.resume } = job;
    const signal = AbortSignal.any([options.signal, job.stop].filter((given) => given !== undefined));
    const { width, height } = settings;
    const frame = new Frame({ width, height, ...options.region, channels: channelCount(settings) });
    if (output === undefined) {
      const statistics = await this.sample(scene, frame, signal);
      return renderingOf(await this.finish(frame), statistics, options, scene.inputs);
    }

    checkNotInputs(outputFiles(output, options), scene.inputs);
    const held = this.tracer.open(scene.manifest);
    try {
      const provenance = this.provenanceOf(scene);
      const { keepCheckpoint: keep, onWarning } = options;
      return await withCheckpoint(
        frame,
        { output, provenance, resume, keep, signal, onWarning },
        async (checkpoint) => {
          const statistics = await this.sample(scene, frame, signal, checkpoint).finally(() => held.release());
          // The denoiser works in place, and the checkpoint may still read the sums.
          const film = await this.finish(this.denoiser ? copyOf(frame) : frame, output);
          const save = job.save ?? (() => saveOutputs(film, output, options));
          await checkpoint.saveOutput(() => save(film, checkpoint.mixed));
          return renderingOf(film, statistics, options, scene.inputs);
        },
      );
    } finally {
      held.release();
    }
  }

  provenanceOf({ manifest, identity }: PackedInstant): Provenance {
    return provenanceOf(identity ?? { packed: manifest.root }, this.settings, this.options);
  }

  /** Works on a frame in progress too. */
  develop(frame: Frame): Film {
    return new Film(frame, this.settings.aovs, this.look);
  }

  async close(options?: CloseOptions): Promise<void> {
    await this.farm.close(options).finally(() => this.tracer.close());
  }

  private async sample(
    { manifest }: PackedInstant,
    frame: Frame,
    signal: AbortSignal,
    checkpoint?: Checkpoint,
  ): Promise<RenderStatistics> {
    const { region, tile, tilesInFlight, tileFormat, progressive } = this.options;
    const tiling = { tile, tilesInFlight, tileFormat, progressive };
    const { seconds, simulatedSeconds, resumedTiles, nodes, transport } = await this.farm.render(
      { manifest, settings: this.settings, region, frame, resumedTiles: checkpoint?.resumedTiles, ...tiling },
      { signal, onTile: ({ rect }) => checkpoint?.changed(rect) },
    );
    return { seconds, simulatedSeconds, resumedTiles, nodes, transport };
  }

  private async finish(frame: Frame, output?: string): Promise<Film> {
    await this.denoiser?.(frame, this.settings.aovs ?? []);
    const film = this.develop(frame);
    this.hintOnce(film, output);
    return film;
  }

  private hintOnce(film: Film, output?: string): void {
    const fault = film.exposureFault();
    if (!fault || this.hinted.has(fault)) return;
    this.hinted.add(fault);
    this.options.onWarning(exposureHint(fault, output));
  }
}

function copyOf(frame: Frame): Frame {
  const copy = new Frame(frame);
  copy.sums.set(frame.sums);
  copy.samples.set(frame.samples);
  return copy;
}
