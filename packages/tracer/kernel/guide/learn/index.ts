// Turns the vertices of training paths into a guide. Every sum is taken in an order that the paths alone decide.
import { square } from '../../math/scalar';
import { takeWork } from '../../render/work';
import type { Guide } from '../guide';
import { learnDirect, startDirectLearner } from './direct';
import { meanBrightness, solveIndirect } from './indirect';
import { learnMixture, startMixtureLearner } from './mixture';
import type { TrainingSet } from './training-set';
import { buildTrees } from './trees';

export function startLearner(): void {
  startDirectLearner();
  startMixtureLearner();
}

/** Comes first, and makes the leaves. Gives its counted work. */
export function planGuide(set: TrainingSet): u32 {
  buildTrees(set);
  solveIndirect(set);
  changetype<Guide>(set.guide).brightness = meanBrightness(set);
  return takeWork();
}

/** Threads may take different leaves at once. Gives its counted work. */
export function learnCells(set: TrainingSet, start: u32, end: u32): u32 {
  for (let index = start; index < end; index++) {
    const leaf = set.leaf(index);
    if (changetype<usize>(leaf.cell) === 0) continue;
    const direct = learnDirect(set, leaf);
    const litShare = leaf.cell.directRms > direct ? square(direct / leaf.cell.directRms) : <f32>1;
    leaf.cell.typical = learnMixture(set, leaf) + direct * litShare;
  }
  return takeWork();
}
