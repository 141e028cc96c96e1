import type { PackedScene } from '@rayfabric/tracer';
import type { SceneReader } from './scene-reader.js';

export type ReaderMethod = 'read' | 'saved' | 'depths' | 'depthAt' | 'needsRepacking';
export type ArgumentOf<Method extends ReaderMethod> = Parameters<SceneReader<PackedScene>[Method]>[0];
export type ResultOf<Method extends ReaderMethod> = Awaited<ReturnType<SceneReader<PackedScene>[Method]>>;

/** A `SceneReader`, on whichever thread it is. The caller releases the packed scenes that it gets. */
export interface SceneHandle {
  call<Method extends ReaderMethod>(method: Method, argument: ArgumentOf<Method>): Promise<ResultOf<Method>>;
  close(): void;
}
