import { type Manifest, type RenderSettings, unguidedSamples } from '@rayfabric/tracer';
import { type Guide, trainOnFarm } from '../guide.js';
import type { Renderer } from '../renderer.js';

/** The guide for one resting camera of a view, which is trained while the view goes on answering. */
export class ViewGuide {
  /** Settles when training has ended, or been given up. */
  readonly trained: Promise<void>;
  isReady = false;
  private guide: Guide | undefined;
  private readonly training = new AbortController();

  /** `key` names the picture that it is for. */
  constructor(
    readonly key: string,
    renderer: Renderer,
    manifest: Manifest,
    settings: RenderSettings,
  ) {
    this.trained = this.train(renderer, manifest, settings);
    // Whoever waits for it hears of a failure.
    this.trained.catch(() => {});
  }

  static mayBeNeeded({ options, settings }: Renderer): boolean {
    return settings.spp > unguidedSamples(options.guiding, settings);
  }

  /** Undefined until it is ready, and after that if the picture is not to be guided. */
  get manifest(): Manifest | undefined {
    return this.guide?.manifest;
  }

  release(): void {
    this.training.abort();
    this.guide?.release();
    this.guide = undefined;
  }

  private async train({ cluster, options }: Renderer, manifest: Manifest, settings: RenderSettings): Promise<void> {
    const { signal } = this.training;
    const { tracer } = cluster;
    const scene = tracer.open(manifest);
    try {
      const how = { mode: options.guiding, signal, fromFirstSample: true };
      this.guide = await trainOnFarm({ farm: await cluster.farm, tracer }, manifest, settings, how);
      this.isReady = true;
      if (signal.aborted) this.release();
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      scene.release();
    }
  }
}
