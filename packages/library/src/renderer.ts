import { rm } from 'node:fs/promises';
import { type CloseOptions, type Farm, type FarmOptions, startFarm } from '@rayfabric/farm';
import { checkOutput, type Denoiser, Film, type Frame, type Look, loadDenoiser } from '@rayfabric/film';
import type { FlattenOptions, SceneSource } from '@rayfabric/scene';
import { createTracer, type PackedScene, type RenderSettings, type Tracer } from '@rayfabric/tracer';
import type { CheckedOptions } from './check-options.js';
import { exposureHint } from './exposure-hint.js';
import { checkFrameFits } from './frame-size.js';
import { passPath, type Rendering, renderingOf } from './rendering.js';
import { ScenePacker } from './scene-packer.js';
import { farmOptionsOf, lookOf, settingsOf } from './translate.js';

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

  /** The farm takes hold of the scene at once. With `output`, the picture is saved, and can resume if it is cut short. */
  async render({ manifest }: PackedScene, output?: string, stop?: AbortSignal): Promise<Rendering> {
    const signal = AbortSignal.any([this.options.signal, stop].filter((given) => given !== undefined));
    const { region, tile, tilesInFlight, tileFormat, progressive } = this.options;
    const checkpoint = output && `${output}.checkpoint`;
    const request = {
      manifest,
      settings: this.settings,
      region,
      tile,
      tilesInFlight,
      tileFormat,
      progressive,
      checkpoint,
    };
    const { frame, seconds, simulatedSeconds, resumedTiles, nodes, transport } = await this.farm.render(request, {
      signal,
    });
    await this.denoiser?.(frame, this.settings.aovs ?? []);
    const film = this.develop(frame);
    this.hintOnce(film, output);
    const rendering = renderingOf(film, { seconds, simulatedSeconds, resumedTiles, nodes, transport }, this.options);
    if (output) await rendering.save(output);
    if (checkpoint) await rm(checkpoint, { force: true });
    return rendering;
  }

  /** Works on a frame in progress too. */
  develop(frame: Frame): Film {
    return new Film(frame, this.settings.aovs, this.look);
  }

  async close(options?: CloseOptions): Promise<void> {
    await this.farm.close(options).finally(() => this.tracer.close());
  }

  private hintOnce(film: Film, output?: string): void {
    const fault = film.exposureFault();
    if (!fault || this.hinted.has(fault)) return;
    this.hinted.add(fault);
    this.options.onWarning(exposureHint(fault, output));
  }
}

/** Throws now for whatever would stop the picture or its passes from being saved. */
export async function checkOutputs(output: string, options: CheckedOptions): Promise<void> {
  const { width, height } = options.region ?? options;
  const { transparent, bitDepth, passes = [] } = options;
  for (const path of [output, ...passes.map((pass) => passPath(output, pass))]) {
    await checkOutput(path, { width, height, transparent, bitDepth });
  }
}
