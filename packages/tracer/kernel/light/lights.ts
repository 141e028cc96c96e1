/** The start of the lights blob, which src/pack/light/index.ts writes. Offsets are from here; 0 means none. */
@unmanaged
export class Lights {
  /** 1 in the lane of each group that has a light to sample: the sky, the list and the tree. */
  groups: v128;
  groupCount: u32;
  lighting: u32;
  background: u32;
  /** The punctual lights that are weighed one by one: every directional light, and the others if they are few. */
  list: u32;
  listLength: u32;
  /** The root of the tree that holds all other lights. */
  tree: u32;
  /** For each emissive triangle, the link to its place in the tree, or 0 if it has none. */
  emitterPlaces: u32;
  /** The halves of the rectangle lights that paths look for have emitter numbers too, in one run. */
  firstRectangleHalf: i32;
  rectangleHalves: u32;
  /** The offsets of the suns and lamps with a size that paths look for. */
  lamps: u32;
  lampCount: u32;
  glassShowsLighting: bool;
}

export let lights = changetype<Lights>(0);
let mapTable: usize = 0;

export function bindLightBlob(address: usize, maps: usize): void {
  lights = changetype<Lights>(address);
  mapTable = maps;
}

/** @inline */
export function inLightBlob<T>(offset: u32): T {
  return changetype<T>(changetype<usize>(lights) + offset);
}

/** @inline */
export function placeOf(emitter: i32): u32 {
  return emitter < 0 ? 0 : load<u32>(inLightBlob<usize>(lights.emitterPlaces) + (emitter << 2));
}

/** @inline */
export function mapAddress(index: i32): usize {
  return load<usize>(mapTable + (index << 2));
}
