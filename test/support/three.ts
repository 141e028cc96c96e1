// Shorthand for the three.js scenes of tests.
import * as T from 'three';

export const matte = (options = {}) => new T.MeshLambertMaterial(options);
export const unlit = (color = 'white') => new T.MeshBasicMaterial({ color });
export const glass = (options = {}) =>
  new T.MeshPhysicalMaterial({ transmission: 1, thickness: 1, roughness: 0, ...options });
export const mirror = () => new T.MeshStandardMaterial({ metalness: 1, roughness: 0 });
export const sceneOf = (...objects) => new T.Scene().add(...objects);

export function placed(object, position = [0, 0, 0], properties = {}) {
  object.position.set(...position);
  return Object.assign(object, properties);
}

export const thing = (geometry, material, position = undefined, properties = {}) =>
  placed(new T.Mesh(geometry, material), position, properties);

/** In the plane z = 0, which a camera on the z axis faces. */
export const wall = (material = matte(), side = 40) => new T.Mesh(new T.PlaneGeometry(side, side), material);

/** Shows −`half` to `half` in x and y. */
export const flatCamera = (z = 10, half = 2) =>
  placed(new T.OrthographicCamera(-half, half, half, -half, 0), [0, 0, z]);
