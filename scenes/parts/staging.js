import { Mesh, PerspectiveCamera, PlaneGeometry } from 'three';

/** @typedef {[x: number, y: number, z: number]} Point */

/**
 * @param {import('three').BufferGeometry} geometry
 * @param {import('three').Material} material
 * @param {Point} position
 */
export function meshAt(geometry, material, position) {
  const mesh = new Mesh(geometry, material);
  mesh.position.set(...position);
  return mesh;
}

/**
 * @param {number} fovDegrees
 * @param {Point} from
 * @param {Point} at
 */
export function cameraAt(fovDegrees, from, at) {
  const camera = new PerspectiveCamera(fovDegrees);
  camera.position.set(...from);
  camera.lookAt(...at);
  return camera;
}

/**
 * A photographer's sweep: a floor at y = 0 that curves up into a wall, with no corner to see.
 *
 * @param {number} width
 * @param {number} wallZ
 * @param {number} radius
 */
export function sweep(width, wallZ, radius) {
  const steps = 24;
  const geometry = new PlaneGeometry(width, 1, 1, steps + 2);
  const { position, normal } = geometry.attributes;
  for (let vertex = 0; vertex < position.count; vertex++) {
    // Rows run from the top of the wall to the front of the floor; the first and last are the straight parts' far ends.
    const step = Math.floor(vertex / 2) - 1;
    const angle = ((Math.PI / 2) * Math.min(Math.max(step, 0), steps)) / steps;
    const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
    position.setY(vertex, radius * (1 - sin) + (step < 0 ? width / 6 : 0));
    position.setZ(vertex, wallZ + radius * (1 - cos) + (step > steps ? width : 0));
    normal.setXYZ(vertex, 0, sin, cos);
  }
  return geometry;
}
