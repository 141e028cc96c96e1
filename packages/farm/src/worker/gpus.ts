import { type CheckedGpu, chooseDevices, listDevices, openGpu, programFolder } from '@rayfabric/tracer';
import type { WorkerOptions } from '../api.js';
import { FarmError, reasonOf } from '../errors.js';
import { MAX_ENGINES } from '../protocol.js';

const MAX_GPUS = MAX_ENGINES - 1;

/**
 * Compiles for the devices that the worker is to use, and checks each. One that is refused gets a warning, and if all
 * are, that is an error.
 */
export async function openGpus({ gpu, gpuShare, cache, signal, onEvent }: WorkerOptions): Promise<CheckedGpu[]> {
  if (gpu === undefined) return [];
  const devices = chooseDevices(await listDevices(), gpu, gpuShare);
  if (devices.length > MAX_GPUS) {
    throw new FarmError(
      'bad-option',
      `a node takes up to ${MAX_GPUS} GPUs; share these ${devices.length} out with --nodes`,
    );
  }
  const cacheFolder = cache === false ? undefined : programFolder(cache?.directory);
  const onProgress = (message: string): void => onEvent?.({ kind: 'notice', message });
  const opened: CheckedGpu[] = [];
  const refusals: string[] = [];
  // One at a time, so that devices of a kind compile once, and none is timed while another is busy.
  for (const device of devices) {
    try {
      opened.push(await openGpu(device, { cacheFolder, onProgress, signal }));
    } catch (error) {
      if (!signal?.aborted) refusals.push(`GPU ${device.index} (${device.name}) is refused: ${reasonOf(error)}`);
    }
  }
  if (opened.length === 0 && refusals.length > 0) throw new FarmError('bad-option', refusals.join('; '));
  for (const message of refusals) onEvent?.({ kind: 'warning', message });
  return opened;
}
