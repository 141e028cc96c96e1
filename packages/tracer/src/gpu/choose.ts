import { TracerError } from '../errors.js';
import type { DeviceInfo } from './api.js';
import { HostProcess } from './host-process.js';

const HOW_TO_INSTALL =
  "Install the GPU's driver with its OpenCL part, and on Linux the loader (ocl-icd-libopencl1 on Debian and Ubuntu); " +
  'docs/gpus.md lists the packages';

/** Which of the chosen devices a process takes, when `count` processes see the same ones. */
export interface DeviceShare {
  index: number;
  count: number;
}

/** Throws `no-gpu`, saying what to install, if there are none. */
export async function listDevices(): Promise<DeviceInfo[]> {
  const host = new HostProcess();
  const none = (problem: string): never => {
    throw new TracerError('no-gpu', `${problem}. ${HOW_TO_INSTALL}`);
  };
  const devices = await host
    .call('list', {})
    .catch((error: Error) => none(`OpenCL cannot be used: ${error.message}`))
    .finally(() => host.close());
  return devices.length > 0 ? devices : none('OpenCL has no devices here');
}

/** `wanted` is as --gpu takes it: `all`, indices and parts of names, with commas between. */
export function chooseDevices(devices: readonly DeviceInfo[], wanted: string, share?: DeviceShare): DeviceInfo[] {
  const chosen = new Set(wanted.split(',').flatMap((term) => matching(devices, term.trim())));
  return devices
    .filter((device) => chosen.has(device))
    .filter((_, place) => !share || place % share.count === share.index);
}

function matching(devices: readonly DeviceInfo[], term: string): DeviceInfo[] {
  const found = devices.filter(({ index, name, isGpu }) => {
    if (term === 'all') return isGpu;
    return /^\d+$/.test(term) ? index === Number(term) : term !== '' && name.toLowerCase().includes(term.toLowerCase());
  });
  if (found.length > 0) return found;
  const listed = devices.map(({ index, name }) => `${index} (${name})`).join(', ');
  const problem =
    term === 'all' ? `no OpenCL device is a GPU. ${HOW_TO_INSTALL}` : `no OpenCL device matches "${term}"`;
  throw new TracerError('no-gpu', `--gpu: ${problem}. An index or a name takes any of these: ${listed}`);
}
