import type { SceneSource } from '@rayfabric/scene';
import type { Tracer } from '@rayfabric/tracer';
import { Surveyor } from '../lighting/survey.js';
import type { SceneHandle } from './scene-handle.js';
import { SceneReader } from './scene-reader.js';

/** A scene of the caller's own three.js objects, which only this thread can read. */
export function openLiveScene(source: SceneSource, tracer: Tracer, onWarning: (message: string) => void): SceneHandle {
  const surveyor = new Surveyor(tracer);
  const reader = new SceneReader({
    source: () => source,
    pack: (flat) => tracer.pack(flat),
    survey: (scene) => surveyor.survey(scene),
    onWarning,
  });
  const call: SceneHandle['call'] = async (method, argument) => reader[method](argument as never) as never;
  return { call: (method, argument) => call(method, argument).finally(() => surveyor.release()), close() {} };
}
