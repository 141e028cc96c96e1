import type { RenderOptions, View } from '@rayfabric/library';
import type { Settings, Vector } from '../protocol.js';

const NO_STEERING = { azimuth: undefined, elevation: undefined, margin: undefined };
const NO_POSE = {
  ...NO_STEERING,
  lookFrom: undefined,
  lookAt: undefined,
  fov: undefined,
  projection: undefined,
  focusDistance: undefined,
};

/** The page's settings, as options of `render` on top of those that the command line gave. */
export class PageSettings {
  /** What the page has changed. An undefined one overrides the command line's. */
  changes: RenderOptions = {};
  /** How far in front of the camera the last click landed, which is what it then turns about. */
  private pivotDepth: number | undefined;

  constructor(
    private readonly view: View,
    private readonly initial: RenderOptions,
  ) {}

  get options(): RenderOptions {
    return { ...this.initial, ...this.changes };
  }

  get isMoved(): boolean {
    return this.changes.lookFrom !== undefined;
  }

  apply({ camera, variant, ...same }: Partial<Settings>): void {
    const { changes, view } = this;
    const { cameras, variants } = view.scene;
    if (camera !== undefined && camera < cameras.length) {
      Object.assign(changes, NO_POSE, { camera: camera < 0 ? 'auto' : camera });
      this.pivotDepth = undefined;
    }
    if (variant !== undefined && variant < variants.length)
      changes.variant = variant < 0 ? undefined : variants[variant];
    const isOrthographic = view.camera.projection === 'orthographic';
    if (same.lookFrom || same.lookAt) {
      const { lookFrom, lookAt, fov } = { ...this.current(), ...same };
      if (String(lookFrom) === String(lookAt)) return;
      // An orthographic lens that is given as an angle shows less as it comes closer, which is what zooms it.
      Object.assign(changes, NO_STEERING, { lookFrom, lookAt }, isOrthographic && { fov });
      // A lens stays focused where it was, and does not jump to the point that the camera turns about.
      if (view.camera.lens) changes.focusDistance ??= view.camera.lens.focusDistance;
      this.pivotDepth = undefined;
    }
    Object.assign(changes, same);
    if (isOrthographic && changes.fov !== undefined) changes.projection = 'orthographic';
  }

  focusAt(depth: number): void {
    this.changes.focusDistance = this.pivotDepth = Number(depth.toPrecision(6));
  }

  reset(): void {
    this.changes = Object.fromEntries(
      Object.keys(this.changes).map((name) => [name, this.initial[name as keyof RenderOptions]]),
    );
    this.pivotDepth = undefined;
  }

  current(): Settings {
    const { options, view, pivotDepth } = this;
    const lookFrom = [...(options.lookFrom ?? view.camera.lookFrom)] as Vector;
    const target = options.lookAt ?? view.camera.lookAt;
    const ahead = target.map((value, axis) => value - lookFrom[axis]);
    const scale =
      pivotDepth === undefined || view.camera.projection === 'orthographic' ? 1 : pivotDepth / Math.hypot(...ahead);
    const { variant } = options;
    const named = view.scene.variants.indexOf(String(variant));
    return {
      lookFrom,
      lookAt: (scale === 1 ? [...target] : ahead.map((step, axis) => lookFrom[axis] + scale * step)) as Vector,
      camera: view.camera.index ?? -1,
      variant: variant === undefined || named >= 0 ? named : Number(variant),
      fov: options.fov ?? view.camera.fov,
      aperture: options.aperture ?? view.camera.lens?.aperture ?? 0,
      time: options.time ?? 0,
      exposure: options.exposure ?? 0,
      toneMapping: options.toneMapping ?? 'neutral',
      envRotation: options.envRotation ?? 0,
      envStrength: options.envStrength ?? 1,
      spp: options.spp as number,
      denoise: options.denoise ?? false,
    };
  }
}
