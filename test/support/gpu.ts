import { type DeviceInfo, listDevices } from '@rayfabric/tracer';

/** PoCL runs OpenCL on the processor. */
export async function findPocl(): Promise<DeviceInfo | undefined> {
  const devices = await listDevices().catch(() => []);
  return devices.find(({ platform }) => platform === 'Portable Computing Language');
}
