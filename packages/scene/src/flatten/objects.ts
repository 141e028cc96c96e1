import type { Camera, Object3D } from 'three';

/** Whether a three.js object carries one of the flags, such as `isMesh`. `instanceof` would miss other copies of three. */
export function is<T extends object>(thing: object, ...flags: (keyof T & `is${string}`)[]): thing is T {
  return flags.some((flag) => (thing as T)[flag] === true);
}

export function camerasIn(scene: Object3D): Camera[] {
  const cameras: Camera[] = [];
  scene.traverse((object) => {
    if (is<Camera>(object, 'isCamera')) cameras.push(object);
  });
  return cameras;
}

/** Remembers a value in a map, making it on first use. */
export function memo<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}
