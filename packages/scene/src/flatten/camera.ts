import { type Camera, MathUtils, Matrix4, type OrthographicCamera, type PerspectiveCamera, Vector3 } from 'three';
import { choose } from '../choose.js';
import { SceneError } from '../errors.js';
import type { FlatCamera } from '../flat-scene.js';
import type { CameraOptions } from '../options.js';
import { label, nameOf } from '../warnings.js';
import { frame, lookingAt } from './framing.js';
import { is } from './objects.js';
import type { Pose } from './pose.js';
import type { Subject } from './subject.js';

export type View = Omit<FlatCamera, 'apertureRadius' | 'focusDistance'>;

const DEFAULT_FOV_DEGREES = 35;

const halfHeightOf = (fovDegrees: number): number => Math.fround(Math.tan(MathUtils.degToRad(fovDegrees) / 2));

/** The scene's camera that the options ask for, or undefined for an automatic one. */
export function chooseCamera(cameras: readonly Camera[], { camera: wanted }: CameraOptions): Camera | undefined {
  if (wanted === undefined) return cameras[0];
  const names = cameras.map((camera) => [
    nameOf(camera),
    camera.name,
    ...(camera.userData.alias ? [camera.userData.alias] : []),
  ]);
  if (wanted === 'auto' && !names.flat().includes(wanted)) return undefined;
  return cameras[choose('camera', wanted, names)];
}

/** The chosen camera, or an automatic one, with the options' changes to it. */
export function viewOf(camera: Camera | undefined, pose: Pose, subject: Subject, options: CameraOptions): View {
  const own = camera && ownView(camera, pose);
  const { lookFrom, lookAt, fovDegrees, aspect } = options;
  const projection = options.projection ?? (fovDegrees === undefined ? own?.projection : undefined) ?? 'perspective';
  const keepsLens = own?.projection === projection && fovDegrees === undefined;
  const halfHeight = halfHeightOf(fovDegrees ?? DEFAULT_FOV_DEGREES);
  const lens: Omit<View, 'matrix'> = keepsLens ? own : { projection, halfHeight, shift: [0, 0], near: 0 };

  const eye = lookFrom ? new Vector3(...lookFrom) : own && new Vector3().fromArray(own.matrix, 12);
  if (!eye) {
    const fitted = frame(subject.extent, subject.viewpoint, lens, aspect, lookAt && subject.target);
    return { ...lens, halfHeight: fitted.halfHeight, matrix: fitted.matrix.elements };
  }
  const isAimed = lookFrom || lookAt || !own;
  if (isAimed && eye.equals(subject.target)) {
    throw new SceneError(
      'bad-option',
      `The camera is at the point that it looks at, ${eye.toArray()}. Move one of them.`,
    );
  }
  const matrix = isAimed ? lookingAt(eye, subject.target).elements : own.matrix;
  // A new orthographic lens shows as much of the target's plane as the perspective one would have.
  const scale = projection === 'orthographic' && !keepsLens ? eye.distanceTo(subject.target) : 1;
  return { ...lens, halfHeight: lens.halfHeight * scale, near: lookFrom ? 0 : (own?.near ?? 0), matrix };
}

function ownView(source: Camera, pose: Pose): View {
  const camera = pose.of(source);
  const view = { matrix: withoutScale(pose.world(source)).elements, ...ownLens(camera) };
  if (![...view.matrix, ...view.shift, view.halfHeight].every(Number.isFinite) || !(view.halfHeight > 0)) {
    throw new SceneError(
      'bad-option',
      `${label('camera', source)} has no valid position or field of view. Choose another, or "auto".`,
    );
  }
  return view;
}

function ownLens(camera: Camera): Omit<View, 'matrix'> {
  if (is<OrthographicCamera>(camera, 'isOrthographicCamera')) {
    const { left, right, top, bottom, zoom, near } = camera;
    const whole = { halfWidth: (right - left) / 2 / zoom, halfHeight: Math.abs(top - bottom) / 2 / zoom };
    return { projection: 'orthographic', near, ...windowOf(camera, whole, (left + right) / 2, (top + bottom) / 2) };
  }
  if (!is<PerspectiveCamera>(camera, 'isPerspectiveCamera')) {
    throw new SceneError(
      'bad-option',
      `${label('camera', camera)} is neither a PerspectiveCamera nor an OrthographicCamera.`,
    );
  }
  const halfHeight = halfHeightOf(camera.fov) / camera.zoom;
  const whole = { halfWidth: halfHeight * camera.aspect, halfHeight };
  return {
    projection: 'perspective',
    near: camera.near,
    ...windowOf(camera, whole, camera.filmOffset / camera.getFilmWidth() || 0, 0),
  };
}

/** The part of the whole view that `setViewOffset` picks out. */
function windowOf(
  { view }: PerspectiveCamera | OrthographicCamera,
  { halfWidth, halfHeight }: { halfWidth: number; halfHeight: number },
  x: number,
  y: number,
): Pick<View, 'halfHeight' | 'shift'> {
  if (!view?.enabled) return { halfHeight, shift: [x, y] };
  const right = (2 * view.offsetX + view.width) / view.fullWidth - 1;
  const down = (2 * view.offsetY + view.height) / view.fullHeight - 1;
  return {
    halfHeight: (halfHeight * view.height) / view.fullHeight,
    shift: [x + right * halfWidth, y - down * halfHeight],
  };
}

/** Keeps the position, the line of sight and which way is up. */
function withoutScale(world: Matrix4): Matrix4 {
  const back = new Vector3().setFromMatrixColumn(world, 2).normalize();
  const right = new Vector3().setFromMatrixColumn(world, 1).cross(back).normalize();
  return new Matrix4().makeBasis(right, back.clone().cross(right), back).copyPosition(world);
}
