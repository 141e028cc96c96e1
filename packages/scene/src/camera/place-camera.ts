import type { FlatCamera, FlatLight, Vector } from '../flat-scene.js';
import type { CameraOptions } from '../options.js';
import type { CameraSetup, View, ViewDepths } from './camera-setup.js';
import { Matrix4, Vector3 } from './math.js';
import { uprightToScene } from './up-axis.js';
import { chooseCamera, targetOf, viewOf } from './view.js';

/** What a camera light of strength 1 gives a white wall at the view's median depth. */
const CAMERA_LIGHT_RADIANCE = 0.5;

/** A camera, and everything in a flat scene that depends on it. */
export interface CameraPlacement {
  camera: FlatCamera;
  /** The light at the camera, if there is one. It is the last of the scene's lights. */
  light?: FlatLight;
  summary: CameraSummary;
}

/** A camera as the options that give it, apart from any roll, lens shift and near plane. */
export interface CameraSummary {
  lookFrom: Vector;
  lookAt: Vector;
  /** Vertical, in degrees. An orthographic camera shows as much at `lookAt` as a perspective one with this would. */
  fov: number;
  projection: FlatCamera['projection'];
  /** Absent for a pinhole. */
  lens?: { aperture: number; focusDistance: number };
  /** Which of the scene's cameras it began as, if any. */
  index?: number;
}

/**
 * The camera for the options. It is a pure function of plain data, and takes microseconds.
 *
 * Where `needsDepths` says so, give it the result of `measureDepths`; without them, it takes the depth of the
 * model's middle. `turns` is a turntable's.
 */
export function placeCamera(
  setup: CameraSetup,
  options: CameraOptions,
  depths: ViewDepths = {},
  turns = 0,
): CameraPlacement {
  const own = chooseCamera(setup.cameras, options);
  const still = viewOf(setup, options);
  const target = targetOf(setup, options);
  const targetDepth = Math.abs(target.clone().applyMatrix4(new Matrix4().fromArray(still.matrix).invert()).z) || 1;
  const view = turns % 1 === 0 ? still : orbited(still, setup, target, orbitRadiansOf(turns));

  const apertureRadius = options.apertureRadius ?? own?.apertureRadius ?? 0;
  const focus = options.focusDistance ?? (options.lookAt ? undefined : (own?.focusDistance ?? depths.middle));
  const camera = { ...view, apertureRadius, focusDistance: apertureRadius > 0 ? (focus ?? targetDepth) : 1 };
  const lens = apertureRadius > 0 ? { lens: { aperture: apertureRadius, focusDistance: camera.focusDistance } } : {};
  const summary = { ...summaryOf(view, targetDepth), ...lens, index: own && setup.cameras.indexOf(own) };
  if (!options.cameraLight) return { camera, summary };
  const lux = options.cameraLight * CAMERA_LIGHT_RADIANCE * Math.PI;
  return { camera, summary, light: lightAt(view, lux, depths.median ?? targetDepth) };
}

/** Whether the options depend on what is in view: they ask for a camera light, or leave a lens to focus itself. */
export function needsDepths(setup: CameraSetup, options: CameraOptions): boolean {
  const own = chooseCamera(setup.cameras, options);
  const isFocused = (options.focusDistance ?? options.lookAt ?? own?.focusDistance) !== undefined;
  return Boolean(options.cameraLight) || ((options.apertureRadius ?? own?.apertureRadius ?? 0) > 0 && !isFocused);
}

/** The three.js layers that the camera sees. */
export function layerMaskOf(setup: Pick<CameraSetup, 'cameras'>, options: CameraOptions): number {
  return chooseCamera(setup.cameras, options)?.layerMask ?? 1;
}

/** Turning the camera and the sky the other way looks the same as turning the model, and changes no geometry. */
export function orbitRadiansOf(turns: number): number {
  return -2 * Math.PI * (turns % 1);
}

function orbited(view: View, { up }: CameraSetup, target: Vector3, radians: number): View {
  const toScene = uprightToScene(up);
  const about = new Matrix4().makeRotationY(radians).premultiply(toScene).multiply(toScene.transpose());
  about.setPosition(target).multiply(new Matrix4().makeTranslation(target.clone().negate()));
  return { ...view, matrix: about.multiply(new Matrix4().fromArray(view.matrix)).elements };
}

function summaryOf({ matrix, projection, halfHeight }: View, depth: number): CameraSummary {
  const eye = new Vector3().fromArray(matrix, 12);
  const lookAt = new Vector3().fromArray(matrix, 8).multiplyScalar(-depth).add(eye);
  const slope = projection === 'perspective' ? halfHeight : halfHeight / depth;
  const fov = Number(((360 / Math.PI) * Math.atan(slope)).toPrecision(7));
  return { lookFrom: eye.toArray(), lookAt: lookAt.toArray(), fov, projection };
}

/** A light that casts no shadow that the camera can see, and gives `lux` at `depth`. */
function lightAt({ matrix, projection }: View, lux: number, depth: number): FlatLight {
  if (projection === 'orthographic') {
    return { kind: 'directional', direction: [-matrix[8], -matrix[9], -matrix[10]], lux: [lux, lux, lux] };
  }
  const candela = lux * depth * depth;
  const position = [matrix[12], matrix[13], matrix[14]] as const;
  return { kind: 'point', position, candela: [candela, candela, candela], range: Infinity, decay: 2 };
}
