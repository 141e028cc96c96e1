import { isDeepStrictEqual } from 'node:util';
import type { Farm } from '@rayfabric/farm';
import type { CameraSummary } from '@rayfabric/scene';
import { type CheckedOptions, changeOptions } from '../check-options.js';
import type { Cluster } from '../cluster.js';
import { OptionError } from '../errors.js';
import type { RenderOptions } from '../options.js';
import { Renderer } from '../renderer.js';
import type { Rendering } from '../rendering.js';
import type { OpenScene, Shot } from '../scene/open-scene.js';
import type { Reading } from '../scene/scene-reader.js';
import { renderStill } from '../still.js';
import { settingsOf } from '../translate.js';
import type { FramesOptions, SceneFacts, View, ViewFrame } from './api.js';
import { FrameStream } from './frame-stream.js';
import { Refiner, type Subject } from './refiner.js';

/** Options that leave the samples taken so far as good as they were. */
const SAME_SAMPLES = ['exposure', 'toneMapping', 'spp', 'denoise'];

export class SceneView implements View {
  private serial = 0;
  /** Its scene stays on the nodes. */
  private held: { shot: Shot; release(): void };
  private readonly streams = new Set<FrameStream>();
  private refiner: Refiner | undefined;
  private isClosed = false;

  private constructor(
    private readonly cluster: Cluster,
    private readonly farm: Farm,
    private readonly source: OpenScene,
    private options: CheckedOptions,
    shot: Shot,
    private readonly onClose: (view: View) => void,
  ) {
    this.held = { shot, ...farm.hold(shot.packed.manifest) };
  }

  /** Takes over the scene. Live objects have been read by the time this returns. */
  static async open(
    cluster: Cluster,
    scene: OpenScene,
    options: CheckedOptions,
    onClose: (view: View) => void = () => {},
  ): Promise<View> {
    const shot = scene.shot(options);
    try {
      const [first, farm] = await Promise.all([
        shot,
        cluster.farm,
        Renderer.create(cluster, { ...options, denoise: false }),
      ]);
      return new SceneView(cluster, farm, scene, options, first, onClose);
    } catch (error) {
      shot.then(({ packed }) => packed.release()).catch(() => {});
      scene.close();
      throw error;
    }
  }

  get scene(): SceneFacts {
    this.checkOpen();
    const { cameraSetup, variants, durationSeconds } = this.source.reading as Reading;
    const cameras = cameraSetup.cameras.map(({ names }) => names[0]);
    return { cameras, variants, seconds: durationSeconds, bounds: cameraSetup.shape.bounds };
  }

  get camera(): CameraSummary {
    return this.held.shot.summary;
  }

  set(changes: RenderOptions): number {
    this.checkOpen();
    const options = changeOptions(this.options, changes);
    settingsOf(options);
    const names = Object.keys(changes) as (keyof RenderOptions)[];
    const keepsSamples = names.every(
      (name) => SAME_SAMPLES.includes(name) || isDeepStrictEqual(options[name], this.options[name]),
    );
    this.options = options;
    return this.changed(keepsSamples);
  }

  frames(options: FramesOptions = {}): AsyncIterableIterator<ViewFrame> {
    this.checkOpen();
    const stream = new FrameStream(options, {
      start: () => {
        if (this.isClosed) return stream.end();
        this.streams.add(stream);
        this.refiner ??= new Refiner(this.farm.openDisplay(), () => this.subject(), this.streams);
        this.refiner.redraw();
      },
      stop: () => this.streams.delete(stream),
    });
    return stream.frames();
  }

  async render(changes: RenderOptions = {}): Promise<Rendering> {
    this.checkOpen();
    return renderStill(this.cluster, this.source, changeOptions(this.options, changes));
  }

  async update(): Promise<void> {
    this.checkOpen();
    const { root } = this.held.shot.packed.manifest;
    const shot = await this.source.shot(this.options, { refreshes: true });
    const isChanged = shot.packed.manifest.root !== root;
    this.hold(shot);
    if (isChanged) this.changed(false);
  }

  async depthAt(x: number, y: number): Promise<number | undefined> {
    this.checkOpen();
    const { width, height } = this.options;
    const { camera, packed } = await this.source.shot({ ...this.options, output: undefined }, { isDraft: true });
    packed.release();
    const depth = await this.source.depthAt(camera, ((2 * x - 1) * width) / height, 1 - 2 * y);
    return depth < Infinity ? depth : undefined;
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const stream of this.streams) stream.end();
    this.refiner?.close();
    this.release();
    this.source.close();
    this.onClose(this);
  }

  private changed(keepsSamples: boolean): number {
    this.serial++;
    this.refiner?.changed(keepsSamples);
    return this.serial;
  }

  private async subject(): Promise<Subject> {
    const { serial } = this;
    const options = {
      ...this.options,
      output: undefined,
      region: undefined,
      noise: undefined,
      denoise: false,
      passes: [],
      multilayer: false,
    };
    const renderer = await Renderer.create(this.cluster, options);
    const shot = await this.source.shot(options, { isDraft: true });
    this.hold(shot);
    return { serial, renderer, shot: { ...shot, packed: this.cluster.tracer.open(shot.packed.manifest) } };
  }

  private hold(shot: Shot): void {
    if (this.isClosed) shot.packed.release();
    this.checkOpen();
    const held = { shot, ...this.farm.hold(shot.packed.manifest) };
    this.release();
    this.held = held;
  }

  private release(): void {
    this.held.release();
    this.held.shot.packed.release();
  }

  private checkOpen(): void {
    if (this.isClosed) throw new OptionError('this view has been closed');
  }
}
