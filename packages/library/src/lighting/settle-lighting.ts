import type { PackedReading } from '../scene/open-scene.js';
export async function settleLighting(first: PackedReading, ..._: unknown[]): Promise<PackedReading> {
  return first;
}
