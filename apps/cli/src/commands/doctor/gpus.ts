import { type DeviceInfo, listDevices, openGpu, programFolder } from '@rayfabric/tracer';
import { tell } from '../../terminal/output.js';
import { formatBytes } from '../../terminal/units.js';
import type { Finding } from './finding.js';

/** One for each OpenCL device, which is checked just as it is before it joins a farm. */
export async function gpuFindings(): Promise<Finding[]> {
  const devices = await listDevices().catch((error: Error) => error);
  if (devices instanceof Error) return [{ check: 'gpu', ok: false, detail: devices.message }];
  const findings: Finding[] = [];
  for (const device of devices) findings.push(await checkDevice(device));
  return findings;
}

async function checkDevice(device: DeviceInfo): Promise<Finding> {
  const { index, name, platform, memoryBytes, isGpu } = device;
  const check = `gpu ${index}`;
  const described = `${name} (${platform}, ${formatBytes(memoryBytes)})`;
  try {
    const { gpu } = await openGpu(device, { cacheFolder: programFolder(), onProgress: tell });
    await gpu.close();
    const note = isGpu ? '' : '; it is no GPU, so --gpu all leaves it out';
    return { check, ok: true, detail: `${described} gives the processor's bits${note}` };
  } catch (error) {
    return { check, ok: false, detail: `${described} is refused: ${(error as Error).message}` };
  }
}
