import { readFileSync } from 'node:fs';
import { workerData } from 'piscina';

/** The functions that both builds have. Addresses above 2 GiB come back negative. */
export interface RenderKernel {
  startThread(scratch: number, scratchBytes: number): void;
  imageRecord(): number;
  bindImage(): void;
  patchPixels(): number;
  renderPatch(left: number, top: number, width: number, height: number, start: number, end: number): void;
}

/** The functions of kernel/index.ts. */
interface Kernel extends RenderKernel {
  referenceTriangles(parts: number, partCount: number, references: number): number;
  referencePiece(root: number, references: number, count: number): number;
  referenceInstance(index: number, references: number, count: number): number;
  splitTriangles(references: number, count: number, depth: number): number;
  preSplitTriangles(references: number, count: number, parts: number, target: number): number;
  plan(branches: number, references: number, count: number, ofTriangles: boolean, depth: number): number;
  measureBvh(branches: number, ofTriangles: boolean): number;
  writeBvh(branches: number, parts: number, target: number): void;

  bindInstances(instances: number, meshes: number, geometries: number): void;
  planGuide(set: number): number;
  learnCells(set: number, start: number, end: number): number;
}

export interface ThreadData {
  memory: WebAssembly.Memory;
  /** The address of each thread's scratch. */
  scratches: number[];
  scratchBytes: number;
  /** Counts the scratches that threads have taken. */
  taken: Int32Array;
  boardAddress: number;
  boardSlots: number;
}

const { memory, scratches, scratchBytes, taken }: ThreadData = workerData;
export const threadIndex = Atomics.add(taken, 0, 1);
const scratch = scratches[threadIndex];
if (scratch === undefined) throw new Error('a render thread has died');

/** V8 knows a module by its bytes, so the threads of a process compile it once between them. */
export function instantiate(file: string, imports: WebAssembly.Imports = {}): unknown {
  const module = new WebAssembly.Module(readFileSync(new URL(`../${file}`, import.meta.url)));
  return new WebAssembly.Instance(module, { ...imports, env: { memory } }).exports;
}

export const kernel = instantiate('kernel.wasm') as Kernel;
kernel.startThread(scratch, scratchBytes);

/** A buffer that reaches at least to `end`. This thread's may predate the main thread's last growth. */
export function bufferTo(end: number): ArrayBufferLike {
  if (memory.buffer.byteLength < end) memory.grow(0);
  return memory.buffer;
}
