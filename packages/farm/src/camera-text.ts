// A camera in a message's header: its doubles in base 64, which is exact and half as long as their digits.
import type { RenderSettings } from '@rayfabric/tracer';

type Camera = NonNullable<RenderSettings['camera']>;

const DOUBLES = 24;
export const CAMERA_TEXT = new RegExp(`^[A-Za-z0-9+/]{${(DOUBLES * 8 * 4) / 3}}$`);

export function encodeCamera(camera: Camera): string {
  const { matrix, projection, halfHeight, shift, near, apertureRadius, focusDistance } = camera;
  const doubles = new Float64Array(DOUBLES);
  doubles.set([
    Number(projection === 'orthographic'),
    halfHeight,
    ...shift,
    near,
    apertureRadius,
    focusDistance,
    ...matrix,
  ]);
  return Buffer.from(doubles.buffer).toString('base64');
}

export function decodeCamera(text: string): Camera {
  const doubles = new Float64Array(DOUBLES);
  Buffer.from(doubles.buffer).write(text, 'base64');
  const [isOrthographic, halfHeight, shiftX, shiftY, near, apertureRadius, focusDistance, ...rest] = doubles;
  const projection = isOrthographic ? 'orthographic' : 'perspective';
  const matrix = rest.slice(0, 16);
  return { matrix, projection, halfHeight, shift: [shiftX, shiftY], near, apertureRadius, focusDistance };
}
