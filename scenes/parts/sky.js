import { Color, DataTexture, EquirectangularReflectionMapping, FloatType, MathUtils, RGBAFormat, Vector3 } from 'three';

/**
 * @typedef {object} Glow A round light in the sky, with a soft edge.
 * @property {[number, number, number]} toward
 * @property {number} degrees Its angular radius.
 * @property {import('three').ColorRepresentation} color
 * @property {number} radiance
 */

/**
 * A gradient sky for `scene.environment`.
 *
 * @param {Record<'zenith' | 'horizon' | 'ground', import('three').ColorRepresentation>} colors
 * @param {Glow[]} glows
 */
export function sky(colors, glows) {
  const [width, height] = [256, 128];
  const [zenith, horizon, ground] = [colors.zenith, colors.horizon, colors.ground].map((color) => new Color(color));
  const lights = glows.map(({ toward, degrees, color, radiance }) => ({
    axis: new Vector3(...toward).normalize(),
    edge: Math.cos(MathUtils.degToRad(degrees)),
    color: new Color(color).multiplyScalar(radiance),
  }));

  const data = new Float32Array(width * height * 4);
  const [direction, color, glow] = [new Vector3(), new Color(), new Color()];
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      // A DataTexture's first row is its bottom, and the middle column faces +x.
      const azimuth = 2 * Math.PI * ((column + 0.5) / width - 0.5);
      direction.setFromSphericalCoords(1, Math.PI * (1 - (row + 0.5) / height), Math.PI / 2 - azimuth);
      color.lerpColors(horizon, direction.y > 0 ? zenith : ground, MathUtils.smoothstep(Math.abs(direction.y), 0, 0.6));
      for (const { axis, edge, color: peak } of lights) {
        color.add(glow.copy(peak).multiplyScalar(MathUtils.smoothstep(direction.dot(axis), edge, (1 + edge) / 2)));
      }
      color.toArray(data, 4 * (row * width + column));
    }
  }
  return new DataTexture(data, width, height, RGBAFormat, FloatType, EquirectangularReflectionMapping);
}
