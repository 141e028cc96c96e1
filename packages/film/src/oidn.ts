// Intel Open Image Denoise 2, through its C interface. The library is the user's to install.
import { promisify } from 'node:util';
import { FilmError } from './errors.js';
import type { Frame } from './frame.js';

const LIBRARY_NAMES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'libOpenImageDenoise.2.dylib',
  win32: 'OpenImageDenoise.dll',
};
const LINUX_LIBRARY_NAME = 'libOpenImageDenoise.so.2';
const DEVICE_TYPE_CPU = 1;
const FORMAT_FLOAT3 = 3;
const FLOAT_BYTES = 4;

const HOW_TO_INSTALL =
  'Install version 2 from openimagedenoise.org, or with `conda install -c conda-forge openimagedenoise`. ' +
  "Then put its lib folder on LD_LIBRARY_PATH; on other systems than Linux, set RAYFABRIC_OIDN to the library's file.";

/** A filter's images: each is three channels of the frame, given by the first. The output replaces `color`. */
export interface FilterImages {
  color: number;
  albedo: number;
  normal: number;
}

/** Filters images of a frame that holds means, in place. */
export type Filter = (frame: Frame, images: FilterImages) => Promise<void>;

export async function loadFilter(): Promise<Filter> {
  const oidn = await bindLibrary();
  // The library loads its processor back end only now, and that is what a wrong library path breaks.
  oidn.releaseDevice(openDevice(oidn));
  return (frame, images) => runFilter(oidn, frame, images);
}

async function runFilter(oidn: Library, frame: Frame, images: FilterImages): Promise<void> {
  const { width, height, channels, sums } = frame;
  const pixelBytes = channels * FLOAT_BYTES;
  const device = openDevice(oidn);
  // The filter keeps pointers between calls, so its pixels must be in memory of its own.
  const pixels = oidn.newBuffer(device, sums.byteLength);
  const filter = oidn.newFilter(device, 'RT');
  try {
    throwIfFailed(oidn, device);
    oidn.writeBuffer(pixels, 0, sums.byteLength, sums);
    for (const [name, channel] of Object.entries({ ...images, output: images.color })) {
      const offset = channel * FLOAT_BYTES;
      oidn.setImage(filter, name, pixels, FORMAT_FLOAT3, width, height, offset, pixelBytes, width * pixelBytes);
    }
    oidn.setBool(filter, 'hdr', true);
    oidn.commitFilter(filter);
    throwIfFailed(oidn, device);
    // Off the main thread, which must keep answering the workers.
    await promisify(oidn.executeFilter.async)(filter);
    throwIfFailed(oidn, device);
    oidn.readBuffer(pixels, 0, sums.byteLength, sums);
  } finally {
    oidn.releaseFilter(filter);
    oidn.releaseBuffer(pixels);
    oidn.releaseDevice(device);
  }
}

function openDevice(oidn: Library): unknown {
  const device = oidn.newDevice(DEVICE_TYPE_CPU);
  if (!device) throw unavailable('it could not load its processor back end');
  oidn.commitDevice(device);
  throwIfFailed(oidn, device);
  return device;
}

type Library = Awaited<ReturnType<typeof bindLibrary>>;

async function bindLibrary() {
  const file = process.env.RAYFABRIC_OIDN ?? LIBRARY_NAMES[process.platform] ?? LINUX_LIBRARY_NAME;
  try {
    const { default: koffi } = await import('koffi');
    const library = koffi.load(file);
    return {
      newDevice: library.func('void *oidnNewDevice(int type)'),
      commitDevice: library.func('void oidnCommitDevice(void *device)'),
      getError: library.func('int oidnGetDeviceError(void *device, _Out_ const char **message)'),
      releaseDevice: library.func('void oidnReleaseDevice(void *device)'),
      newBuffer: library.func('void *oidnNewBuffer(void *device, size_t bytes)'),
      writeBuffer: library.func('void oidnWriteBuffer(void *buffer, size_t offset, size_t bytes, const float *from)'),
      readBuffer: library.func('void oidnReadBuffer(void *buffer, size_t offset, size_t bytes, _Out_ float *to)'),
      releaseBuffer: library.func('void oidnReleaseBuffer(void *buffer)'),
      newFilter: library.func('void *oidnNewFilter(void *device, const char *type)'),
      setImage: library.func(
        'void oidnSetFilterImage(void *filter, const char *name, void *buffer, int format, size_t width, size_t height, ' +
          'size_t offset, size_t pixelStride, size_t rowStride)',
      ),
      setBool: library.func('void oidnSetFilterBool(void *filter, const char *name, bool value)'),
      commitFilter: library.func('void oidnCommitFilter(void *filter)'),
      executeFilter: library.func('void oidnExecuteFilter(void *filter)'),
      releaseFilter: library.func('void oidnReleaseFilter(void *filter)'),
    };
  } catch (cause) {
    throw unavailable((cause as Error).message);
  }
}

function unavailable(reason: string): FilmError {
  return new FilmError('no-denoiser', `denoising needs Intel Open Image Denoise (${reason}). ${HOW_TO_INSTALL}`);
}

function throwIfFailed(oidn: Library, device: unknown): void {
  const message = [''];
  if (oidn.getError(device, message) !== 0) throw new FilmError('denoiser-failed', `Open Image Denoise: ${message[0]}`);
}
