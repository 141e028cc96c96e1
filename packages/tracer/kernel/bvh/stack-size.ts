import { MAX_DEPTH } from '../builder/split';
import { WIDTH } from './layout';

export const ENTRY_BYTES: u32 = 8;
/** A descent passes through the world's BVH, the BVH that joins a mesh's pieces, and one piece. */
const WORST_CASE: u32 = 3 * MAX_DEPTH * (WIDTH - 1);
/** A GPU has a stack for each of many thousands of lanes. A scene that overflows one is left to the processor. */
const ON_A_DEVICE: u32 = 112;
export const CAPACITY: u32 = DEVICE ? ON_A_DEVICE : WORST_CASE;
/** One more node's children may be stacked before the capacity is checked again. */
export const STACK_BYTES: u32 = (CAPACITY + 2 * WIDTH) * ENTRY_BYTES;
