import { MAX_DEPTH } from '../builder/split';
import { WIDTH } from './layout';

export const ENTRY_BYTES: u32 = 8;
/** A descent passes through the world's BVH, the BVH that joins a mesh's pieces, and one piece. */
export const CAPACITY: u32 = 3 * MAX_DEPTH * (WIDTH - 1);
/** One more node's children may be stacked before the capacity is checked again. */
export const STACK_BYTES: u32 = (CAPACITY + 2 * WIDTH) * ENTRY_BYTES;
