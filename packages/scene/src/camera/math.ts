// The few files of three that placing a camera needs: the whole of it takes a hundred times as long to load.
export { Matrix4 } from 'three/src/math/Matrix4.js';
export { Vector3 } from 'three/src/math/Vector3.js';

export const radiansOf = (degrees: number): number => degrees * (Math.PI / 180);

/** Half the height of a perspective view at distance 1. Rounded, to hide the last-bit differences of `Math.tan`. */
export const halfHeightOf = (fovDegrees: number): number => Math.fround(Math.tan(radiansOf(fovDegrees) / 2));
