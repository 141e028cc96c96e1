import type { FlatMesh } from './flat-scene.js';

/** Without reading a mesh that is on disk. */
export const triangleCount = (mesh: FlatMesh): number => mesh.stored?.triangles ?? mesh.indices.length / 3;
