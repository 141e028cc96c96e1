import type { DeviceInfo } from '../api.js';
import { asNumber, asText, CL, type Handle, openCl } from './opencl.js';

/** What WebAssembly's arithmetic has, and OpenCL leaves to the device. */
const NEEDED_ARITHMETIC = [
  [CL.FP_DENORM, 'denormals'],
  [CL.FP_INF_NAN, 'infinities'],
  [CL.FP_ROUND_TO_NEAREST, 'rounding to nearest'],
  [CL.FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 'exact division and square roots'],
] as const;

export interface FoundDevice {
  handle: Handle;
  info: DeviceInfo;
}

/** OpenCL reports an empty list as an error. */
function listOf(get: (room: number, handles: Handle[] | null, count: number[] | null) => void): Handle[] {
  const count = [0];
  try {
    get(0, null, count);
  } catch {
    return [];
  }
  const handles = new Array<Handle>(count[0]).fill(null);
  if (handles.length > 0) get(handles.length, handles, null);
  return handles;
}

export function findDevices(): FoundDevice[] {
  const cl = openCl();
  const found = listOf(cl.getPlatforms).flatMap((platform) =>
    listOf((...rest) => cl.getDevices(platform, CL.DEVICE_TYPE_ALL, ...rest)).map((handle) => ({ platform, handle })),
  );
  return found.map(({ platform, handle }, index) => ({ handle, info: describe(platform, handle, index) }));
}

function describe(platform: Handle, device: Handle, index: number): DeviceInfo {
  const cl = openCl();
  const number = (property: number): number => asNumber(cl.deviceInfo(device, property));
  const lacks: string[] = NEEDED_ARITHMETIC.filter(([bit]) => !(number(CL.DEVICE_SINGLE_FP_CONFIG) & bit)).map(
    ([, name]) => name,
  );
  if (!number(CL.DEVICE_ENDIAN_LITTLE)) lacks.push('little-endian memory');
  if (!number(CL.DEVICE_COMPILER_AVAILABLE)) lacks.push('a compiler');
  return {
    index,
    name: asText(cl.deviceInfo(device, CL.DEVICE_NAME)),
    platform: asText(cl.platformInfo(platform, CL.PLATFORM_NAME)),
    driver: asText(cl.deviceInfo(device, CL.DRIVER_VERSION)),
    isGpu: (number(CL.DEVICE_TYPE) & CL.DEVICE_TYPE_GPU) !== 0,
    computeUnits: number(CL.DEVICE_MAX_COMPUTE_UNITS),
    memoryBytes: number(CL.DEVICE_GLOBAL_MEM_SIZE),
    maxBufferBytes: number(CL.DEVICE_MAX_MEM_ALLOC_SIZE),
    shortcoming:
      lacks.length > 0 ? `it lacks ${lacks.join(' and ')}, so it cannot give the processor's bits` : undefined,
  };
}
