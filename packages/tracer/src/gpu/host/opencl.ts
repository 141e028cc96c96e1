// The part of OpenCL 1.2 that we use, through koffi. Calls that may wait run off the main thread.
import { promisify } from 'node:util';
import koffi from 'koffi';

export type Handle = unknown;

const LIBRARY_NAMES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/System/Library/Frameworks/OpenCL.framework/OpenCL',
  win32: 'OpenCL.dll',
};
const LINUX_LIBRARY_NAME = 'libOpenCL.so.1';
/** A driver's compiler runs on the caller's stack, and koffi's is small by default. */
const STACK_BYTES = 2 ** 23;
const ERROR_NAMES: Record<number, string> = {
  [-2]: 'the device is not available',
  [-4]: 'the device is out of memory',
  [-5]: 'the device is out of resources',
  [-6]: 'the host is out of memory',
  [-11]: 'the program does not compile',
};

export const CL = {
  DEVICE_TYPE_ALL: 0xffffffff,
  DEVICE_TYPE_GPU: 4,
  PLATFORM_NAME: 0x902,
  DEVICE_TYPE: 0x1000,
  DEVICE_MAX_COMPUTE_UNITS: 0x1002,
  DEVICE_MAX_MEM_ALLOC_SIZE: 0x1010,
  DEVICE_SINGLE_FP_CONFIG: 0x101b,
  DEVICE_GLOBAL_MEM_SIZE: 0x101f,
  DEVICE_ENDIAN_LITTLE: 0x1026,
  DEVICE_COMPILER_AVAILABLE: 0x1028,
  DEVICE_NAME: 0x102b,
  DRIVER_VERSION: 0x102d,
  FP_DENORM: 1,
  FP_INF_NAN: 2,
  FP_ROUND_TO_NEAREST: 4,
  FP_CORRECTLY_ROUNDED_DIVIDE_SQRT: 128,
  MEM_READ_WRITE: 1,
  PROGRAM_BINARY_SIZES: 0x1165,
  PROGRAM_BINARIES: 0x1166,
  PROGRAM_BUILD_LOG: 0x1183,
  KERNEL_WORK_GROUP_SIZE: 0x11b0,
} as const;

/** After one of these in a launch, drivers seldom work again. */
export class DriverError extends Error {}

function check(name: string, status: number): void {
  if (status !== 0)
    throw new DriverError(`${name} failed with ${status}${ERROR_NAMES[status] ? ` (${ERROR_NAMES[status]})` : ''}`);
}

function bind() {
  koffi.config({ sync_stack_size: STACK_BYTES, async_stack_size: STACK_BYTES });
  const library = koffi.load(process.env.RAYFABRIC_OPENCL || (LIBRARY_NAMES[process.platform] ?? LINUX_LIBRARY_NAME));
  const call = (name: string, parameters: string) => {
    const native = library.func(`int ${name}(${parameters})`);
    return (...values: unknown[]): void => check(name, native(...values));
  };
  const slowCall = (name: string, parameters: string) => {
    const native = promisify(library.func(`int ${name}(${parameters})`).async) as (
      ...values: unknown[]
    ) => Promise<number>;
    return async (...values: unknown[]): Promise<void> => check(name, await native(...values));
  };
  const create = (name: string, parameters: string) => {
    const native = library.func(`void *${name}(${parameters}, _Out_ int *status)`);
    return (...values: unknown[]): Handle => {
      const status = [0];
      const handle = native(...values, status);
      check(name, status[0]);
      return handle;
    };
  };
  /** Gives the bytes of a property, whatever their number. */
  const query = (name: string, subjects: string) => {
    const get = call(name, `${subjects}, uint property, size_t bytes, _Out_ void *value, _Out_ size_t *needed`);
    return (...values: unknown[]): Buffer => {
      const needed = [0];
      get(...values, 0, null, needed);
      const value = Buffer.alloc(Number(needed[0]));
      get(...values, value.length, value, null);
      return value;
    };
  };
  const events = 'uint waits, void *waitList, void *event';
  const transfer = 'void *queue, void *buffer, uint blocks, size_t offset, size_t bytes';
  return {
    getPlatforms: call('clGetPlatformIDs', 'uint room, _Out_ void **platforms, _Out_ uint *count'),
    getDevices: call(
      'clGetDeviceIDs',
      'void *platform, uint64_t type, uint room, _Out_ void **devices, _Out_ uint *count',
    ),
    platformInfo: query('clGetPlatformInfo', 'void *platform'),
    deviceInfo: query('clGetDeviceInfo', 'void *device'),
    buildInfo: query('clGetProgramBuildInfo', 'void *program, void *device'),
    kernelInfo: query('clGetKernelWorkGroupInfo', 'void *kernel, void *device'),
    createContext: create('clCreateContext', 'void *properties, uint count, void **devices, void *notify, void *data'),
    createQueue: create('clCreateCommandQueue', 'void *context, void *device, uint64_t properties'),
    createBuffer: create('clCreateBuffer', 'void *context, uint64_t flags, size_t bytes, void *host'),
    releaseBuffer: call('clReleaseMemObject', 'void *buffer'),
    programFromSource: create(
      'clCreateProgramWithSource',
      'void *context, uint count, const char **sources, void *lengths',
    ),
    programFromBinary: create(
      'clCreateProgramWithBinary',
      'void *context, uint count, void **devices, size_t *lengths, void *binaries, void *statuses',
    ),
    build: slowCall(
      'clBuildProgram',
      'void *program, uint count, void *devices, const char *options, void *notify, void *data',
    ),
    getProgramInfo: slowCall(
      'clGetProgramInfo',
      'void *program, uint property, size_t bytes, _Inout_ void *value, void *needed',
    ),
    createKernel: create('clCreateKernel', 'void *program, const char *name'),
    setBufferArgument: call('clSetKernelArg', 'void *kernel, uint index, size_t bytes, void **value'),
    setNumberArgument: call('clSetKernelArg', 'void *kernel, uint index, size_t bytes, uint *value'),
    launch: slowCall(
      'clEnqueueNDRangeKernel',
      `void *queue, void *kernel, uint dimensions, void *offset, size_t *items, size_t *groupItems, ${events}`,
    ),
    write: slowCall('clEnqueueWriteBuffer', `${transfer}, const void *from, ${events}`),
    read: slowCall('clEnqueueReadBuffer', `${transfer}, _Out_ void *to, ${events}`),
    copy: call(
      'clEnqueueCopyBuffer',
      `void *queue, void *from, void *to, size_t fromOffset, size_t toOffset, size_t bytes, ${events}`,
    ),
    finish: slowCall('clFinish', 'void *queue'),
  };
}

let bound: ReturnType<typeof bind> | undefined;

/** Throws if the system has no OpenCL. */
export function openCl(): ReturnType<typeof bind> {
  bound ??= bind();
  return bound;
}

/** The last arguments of a command that waits for no event and makes none. */
export const NO_EVENTS = [0, null, null] as const;
export const POINTER_BYTES = koffi.sizeof('void *');

export const asText = (value: Buffer): string => value.toString().replaceAll('\0', '').trim();
export const asNumber = (value: Buffer): number =>
  value.length === 8 ? Number(value.readBigUInt64LE()) : value.readUInt32LE();
/** An array of one pointer, to bytes that the caller keeps alive. */
export const pointerTo = (bytes: Buffer): BigUint64Array => BigUint64Array.of(koffi.address(bytes));
