import type { Device } from '../../verbs/device.js';
import { VerbsDevice, type VerbsDeviceOptions } from './device.js';

/** Throws `no-addon` or `no-device`, with the remedy. */
export function openVerbsDevice(options: VerbsDeviceOptions = {}): Device {
  return new VerbsDevice(options);
}
