import { type Camera, Matrix4, type OrthographicCamera, type PerspectiveCamera, Vector3 } from 'three';
import type { SceneCamera, View } from '../camera/camera-setup.js';
import { halfHeightOf } from '../camera/math.js';
import { label, nameOf } from '../warnings.js';
import { is } from './objects.js';
import type { Pose } from './pose.js';

/** A three.js camera as plain data. */
export function flattenCamera(camera: Camera, pose: Pose): SceneCamera {
  const { alias, apertureRadius, focusDistance } = camera.userData;
  const names = [nameOf(camera), camera.name, ...(alias ? [alias] : [])];
  const lens = { sensor: sensorOf(camera), apertureRadius, focusDistance };
  return { names, view: viewOf(camera, pose), layerMask: camera.layers.mask, ...lens };
}

function sensorOf(camera: Camera): SceneCamera['sensor'] {
  const { sensorFit: fit } = camera.userData;
  if (fit !== 'horizontal' && fit !== 'auto') return undefined;
  const { left, right, top, bottom } = camera as OrthographicCamera;
  return { fit, aspect: (camera as PerspectiveCamera).aspect ?? Math.abs((right - left) / (top - bottom)) };
}

function viewOf(camera: Camera, pose: Pose): SceneCamera['view'] {
  const lens = lensOf(pose.of(camera));
  if (!lens) return { problem: `${label('camera', camera)} is neither a PerspectiveCamera nor an OrthographicCamera.` };
  const view = { matrix: withoutScale(pose.world(camera)).elements, ...lens };
  if ([...view.matrix, ...view.shift, view.halfHeight].every(Number.isFinite) && view.halfHeight > 0) return view;
  return { problem: `${label('camera', camera)} has no valid position or field of view. Choose another, or "auto".` };
}

function lensOf(camera: Camera): Omit<View, 'matrix'> | undefined {
  if (is<OrthographicCamera>(camera, 'isOrthographicCamera')) {
    const { left, right, top, bottom, zoom, near } = camera;
    const whole = { halfWidth: (right - left) / 2 / zoom, halfHeight: Math.abs(top - bottom) / 2 / zoom };
    return { projection: 'orthographic', near, ...windowOf(camera, whole, (left + right) / 2, (top + bottom) / 2) };
  }
  if (!is<PerspectiveCamera>(camera, 'isPerspectiveCamera')) return undefined;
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
