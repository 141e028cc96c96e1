import { choose } from '../choose.js';
import { SceneError } from '../errors.js';
import type { Vector } from '../flat-scene.js';
import type { CameraOptions } from '../options.js';
import type { CameraSetup, SceneCamera, View } from './camera-setup.js';
import { extentOfPoints, sweptAbout } from './extent.js';
import { defaultViewpoint, fitView, lookingAt } from './framing.js';
import { halfHeightOf, type Matrix4, radiansOf, Vector3 } from './math.js';
import { uprightToScene } from './up-axis.js';

const DEFAULT_FOV_DEGREES = 35;
const DEFAULT_MARGIN = 0.12;
/** Straight above the model, the azimuth would no longer say which way is up in the picture. */
const MAX_ELEVATION_DEGREES = 89.99;

/** The scene's camera that the options ask for, or undefined for an automatic one. */
export function chooseCamera(cameras: readonly SceneCamera[], options: CameraOptions): SceneCamera | undefined {
  const { camera: wanted, lookFrom, azimuthDegrees, elevationDegrees, margin } = options;
  const names = cameras.map((camera) => camera.names);
  const isSteered = (azimuthDegrees ?? elevationDegrees ?? margin) !== undefined;
  const isNamed = wanted !== undefined && (wanted !== 'auto' || names.flat().includes(wanted));
  if (isSteered && (lookFrom || isNamed)) {
    const other = lookFrom ? '--look-from' : `--camera ${wanted}`;
    throw new SceneError(
      'bad-option',
      `--azimuth, --elevation and --margin steer the automatic camera. Leave them out, or leave out ${other}.`,
    );
  }
  if (isNamed) return cameras[choose('camera', wanted, names)];
  return isSteered || wanted === 'auto' ? undefined : cameras[0];
}

/** What the camera faces, and what a turntable turns about. */
export function targetOf({ shape: { bounds } }: CameraSetup, { lookAt }: CameraOptions): Vector3 {
  if (lookAt) return new Vector3(...lookAt);
  return new Vector3(...bounds.min).add(new Vector3(...bounds.max)).multiplyScalar(0.5);
}

/** The chosen camera, or an automatic one, with the options' changes to it. */
export function viewOf(setup: CameraSetup, options: CameraOptions): View {
  const chosen = chooseCamera(setup.cameras, options);
  const own = chosen && ownView(chosen, options.aspect);
  const { lookFrom, lookAt, fovDegrees } = options;
  const projection = options.projection ?? (fovDegrees === undefined ? own?.projection : undefined) ?? 'perspective';
  const keepsLens = own?.projection === projection && fovDegrees === undefined;
  const halfHeight = halfHeightOf(fovDegrees ?? DEFAULT_FOV_DEGREES);
  const lens: Omit<View, 'matrix'> = keepsLens ? own : { projection, halfHeight, shift: [0, 0], near: 0 };

  const eye = lookFrom ? new Vector3(...lookFrom) : own && new Vector3().fromArray(own.matrix, 12);
  if (!eye) return automaticView(setup, lens, options);
  const target = targetOf(setup, options);
  const matrix = lookFrom || lookAt || !own ? aimed(setup, eye.toArray(), target.toArray()).elements : own.matrix;
  // A new orthographic lens shows as much of the target's plane as the perspective one would have.
  const scale = projection === 'orthographic' && !keepsLens ? eye.distanceTo(target) : 1;
  return { ...lens, halfHeight: lens.halfHeight * scale, near: lookFrom ? 0 : (own?.near ?? 0), matrix };
}

function ownView({ view, sensor }: SceneCamera, aspect: number): View {
  if ('problem' in view) throw new SceneError('bad-option', view.problem);
  const keepsWidth = sensor && (sensor.fit === 'horizontal' || aspect > 1);
  return keepsWidth ? { ...view, halfHeight: (view.halfHeight * sensor.aspect) / aspect } : view;
}

function aimed({ up }: CameraSetup, eye: Vector, target: Vector): Matrix4 {
  if (String(eye) === String(target)) {
    throw new SceneError('bad-option', `The camera is at the point that it looks at, ${eye}. Move one of them.`);
  }
  const [from, to] = [eye, target].map((point) => new Vector3(...point).applyMatrix4(uprightToScene(up).transpose()));
  return lookingAt(from, to).premultiply(uprightToScene(up));
}

function automaticView(setup: CameraSetup, lens: Omit<View, 'matrix'>, options: CameraOptions): View {
  const { aspect, lookAt, margin = DEFAULT_MARGIN } = options;
  const toScene = uprightToScene(setup.up);
  const target = targetOf(setup, options).applyMatrix4(toScene.clone().transpose());
  const still = extentOfPoints(setup.shape.outline, toScene);
  const extent = setup.isTurntable ? sweptAbout(still, target) : still;
  const back = steered(defaultViewpoint(setup), options);
  const { matrix, halfHeight } = fitView(extent, back, lens, { aspect, fill: 1 - margin }, lookAt && target);
  return { ...lens, halfHeight, matrix: matrix.premultiply(toScene).elements };
}

/** The direction with its azimuth, its elevation or both replaced. */
function steered(direction: Vector3, { azimuthDegrees, elevationDegrees }: CameraOptions): Vector3 {
  if ((azimuthDegrees ?? elevationDegrees) === undefined) return direction;
  const azimuth = azimuthDegrees === undefined ? Math.atan2(direction.x, direction.z) : radiansOf(azimuthDegrees);
  const elevation =
    elevationDegrees === undefined
      ? Math.asin(direction.y)
      : radiansOf(Math.max(-MAX_ELEVATION_DEGREES, Math.min(elevationDegrees, MAX_ELEVATION_DEGREES)));
  return direction.setFromSphericalCoords(1, Math.PI / 2 - elevation, azimuth);
}
