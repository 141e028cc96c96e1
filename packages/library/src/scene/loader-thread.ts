// The thread on which scene files are read, flattened and packed. `file-scenes.ts` is the other end.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { loadScene, type SceneSource, type SurveyedPixel, streamingSizes } from '@rayfabric/scene';
import { type LentScene, RemotePacker, streamingInto } from '@rayfabric/tracer/packing';
import { OptionError } from '../errors.js';
import type { FromLoader, ToLoader } from './file-scenes.js';
import { SceneReader } from './scene-reader.js';

const port = parentPort as MessagePort;
const packer = new RemotePacker(workerData);
const streaming = packer.files && streamingInto(packer.files, streamingSizes());
const readers = new Map<number, SceneReader<LentScene>>();
/** By scene: the call that is under way, and who waits for a survey. */
const calls = new Map<number, number>();
const surveys = new Map<number, (pixels: SurveyedPixel[]) => void>();
let loads = 0;
const post = (message: FromLoader): void => port.postMessage(message);

port.on('message', async (message: ToLoader) => {
  if (message.kind === 'open') readers.set(message.scene, open(message));
  else if (message.kind === 'close') readers.delete(message.scene);
  else if (message.kind === 'surveyed') surveys.get(message.scene)?.(message.pixels);
  else post(await call(message));
});

function open({ scene, file, framing }: Extract<ToLoader, { kind: 'open' }>): SceneReader<LentScene> {
  const onWarning = (warning: string): void => post({ scene, warning });
  let loaded: { variant: unknown; source: Promise<SceneSource> } | undefined;
  return new SceneReader({
    path: typeof file === 'string' ? file : undefined,
    framing,
    files: packer.files,
    source(variant) {
      if (!loaded || loaded.variant !== variant)
        loaded = { variant, source: unlessStuck(loadScene(file, { variant, streaming, onWarning }), file) };
      return loaded.source;
    },
    pack: (flat) => packer.pack(flat),
    survey: (survey) =>
      new Promise<SurveyedPixel[]>((resolve) => {
        surveys.set(scene, resolve);
        post({ scene, during: calls.get(scene) as number, survey });
      }).finally(() => surveys.delete(scene)),
    onWarning,
  });
}

/** A module may await what nothing will settle. That shows when this thread has nothing else to wait for. */
function unlessStuck<T>(loading: Promise<T>, file: string | Uint8Array): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const giveUp = (): void => reject(new OptionError(`${file} awaits a promise that can never settle`));
    process.once('beforeExit', giveUp);
    loading.then(resolve, reject).finally(() => process.off('beforeExit', giveUp));
    if (loads++ === 0) port.unref();
  }).finally(() => --loads === 0 && port.ref());
}

async function call({ id, scene, method, argument }: Extract<ToLoader, { kind: 'call' }>): Promise<FromLoader> {
  calls.set(scene, id);
  try {
    return { id, result: await readers.get(scene)?.[method](argument as never) };
  } catch (thrown) {
    // Cloning an error would lose its own fields.
    const error: NodeJS.ErrnoException & { badInput?: boolean } =
      thrown instanceof Error ? thrown : new Error(String(thrown));
    const { name, message, stack, code, badInput } = error;
    return { id, error: { name, message, stack, code, badInput } };
  } finally {
    calls.delete(scene);
  }
}
