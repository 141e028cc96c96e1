// Passes light from leaf to leaf along the training rays, as radiosity does between patches.
import { getW } from '../../math/vector';
import { countWork } from '../../render/work';
import { PATH_VERTICES } from '../vertex';
import type { TrainingSet } from './training-set';

const PASSES: u32 = 6;
const PASS_WORK: u32 = 1;

/** Finds every leaf's `indirect`. */
export function solveIndirect(set: TrainingSet): void {
  for (let pass: u32 = 0; pass < PASSES; pass++) {
    for (let number: u32 = 0; number < set.vertexCount; number++) {
      if (set.vertex(number).pdf === 0) continue;
      const leaf = set.leafOf(number);
      leaf.indirectSum += set.indirectAt(number);
      leaf.rays++;
    }
    for (let index: u32 = 0; index < set.leafCount; index++) {
      const leaf = set.leaf(index);
      leaf.indirect = leaf.indirectSum / <f32>max<u32>(1, leaf.rays);
      leaf.indirectSum = 0;
      leaf.rays = 0;
    }
    countWork(set.vertexCount * PASS_WORK);
  }
}

/** The mean luminance of the matte surfaces that the camera sees. */
export function meanBrightness(set: TrainingSet): f32 {
  let sum: f64 = 0;
  let count: u32 = 0;
  for (let number: u32 = 0; number < set.vertexCount; number += PATH_VERTICES) {
    const vertex = set.vertex(number);
    if (!vertex.exists) continue;
    sum += getW(vertex.offset) * (vertex.direct + set.leafOf(number).indirect);
    count++;
  }
  return <f32>(sum / max<u32>(1, count));
}
