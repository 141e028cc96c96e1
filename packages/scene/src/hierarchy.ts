import type { Object3D } from 'three';
import { checkLimit, LIMITS } from './limits.js';

/** Refuses a scene that three's recursive traversals, and ours, would overflow the stack on. */
export function checkDepth(name: string, scene: Object3D): void {
  for (let depth = 1, level = [scene]; level.length > 0; depth++) {
    checkLimit(name, depth, 'levels of nested objects or more', LIMITS.objectDepth, 'Flatten its hierarchy');
    level = level.flatMap(({ children }) => children);
  }
}
