import {
  type Camera,
  Color,
  DirectionalLight,
  type Light,
  MathUtils,
  OrthographicCamera,
  PerspectiveCamera,
  PointLight,
  RectAreaLight,
  SpotLight,
} from 'three';
import type { BlendCamera, BlendLight } from './snapshot.js';

/** Its view is square: `userData.sensorFit` says which side of the picture that is. */
export function cameraOf({ name, isOrthographic, extent, shift, near, userData }: BlendCamera): Camera {
  const half = extent / 2;
  const camera = isOrthographic
    ? new OrthographicCamera(-half, half, half, -half, near)
    : new PerspectiveCamera(MathUtils.radToDeg(2 * Math.atan(half)), 1, near);
  camera.setViewOffset(1, 1, shift[0], -shift[1], 1, 1);
  return Object.assign(camera, { name, userData });
}

export function lightOf(light: BlendLight): Light {
  return Object.assign(unnamedLight(light), { name: light.name, userData: light.userData });
}

function unnamedLight(light: BlendLight): Light {
  const color = new Color(...light.color);
  const intensity = Math.max(0, light.intensity);
  switch (light.kind) {
    case 'SUN':
      return aimed(new DirectionalLight(color, intensity));
    case 'POINT':
      return new PointLight(color, intensity);
    case 'SPOT':
      return aimed(new SpotLight(color, intensity, 0, light.angle, light.penumbra));
    case 'AREA':
      return new RectAreaLight(color, intensity, light.width, light.height);
  }
}

/** Blender's lights shine down their own −z. */
function aimed(light: DirectionalLight | SpotLight): Light {
  light.target.position.set(0, 0, -1);
  return light.add(light.target);
}
