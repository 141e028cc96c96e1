import type { Device } from '../../verbs/device.js';
import { TcpDevice } from './device.js';

export function openTcpDevice(): Device {
  return new TcpDevice();
}
