// Compiles the generated program, and keeps what the driver makes of it.
import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { FoundDevice } from './devices.js';
import { asNumber, asText, CL, type Handle, openCl, POINTER_BYTES, pointerTo } from './opencl.js';

export const BUILD_OPTIONS = '-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt -w';
const DIGEST_BYTES = 32;
const KEPT_LOG_CHARACTERS = 200;

const digestOf = (data: string | Buffer): Buffer => createHash('sha256').update(data).digest();

/** `onCompiling` is called if the cache has no usable program. */
export async function buildProgram(
  context: Handle,
  device: FoundDevice,
  cacheFolder: string | undefined,
  onCompiling: () => void,
): Promise<{ program: Handle; wasCached: boolean }> {
  const source = await readFile(new URL('../kernel.cl', import.meta.url), 'utf8');
  const { name, platform, driver } = device.info;
  const key = digestOf([source, BUILD_OPTIONS, name, platform, driver].join('\n')).toString('hex');
  const path = cacheFolder === undefined ? undefined : join(cacheFolder, key);
  const cached = path && (await loadBinary(context, device, path).catch(() => undefined));
  if (cached) return { program: cached, wasCached: true };

  onCompiling();
  const program = await build(openCl().programFromSource(context, 1, [source], null), device);
  // Some drivers finish compiling only when asked for this, or else in the first launch, which would then seem to hang.
  const binary = await binaryOf(program);
  // A cache that cannot be written costs only the next start's time, and that start says that it is compiling.
  if (path) await saveBinary(binary, path).catch(() => {});
  return { program, wasCached: false };
}

async function build(program: Handle, { handle }: FoundDevice): Promise<Handle> {
  const cl = openCl();
  await cl.build(program, 0, null, BUILD_OPTIONS, null, null).catch((error: Error) => {
    const log = asText(cl.buildInfo(program, handle, CL.PROGRAM_BUILD_LOG));
    throw new Error(`${error.message}: ${log.slice(0, KEPT_LOG_CHARACTERS)}`);
  });
  return program;
}

/** A file is the binary's digest and then the binary, since a driver may crash on a damaged one. */
async function loadBinary(context: Handle, device: FoundDevice, path: string): Promise<Handle | undefined> {
  const file = await readFile(path);
  const binary = file.subarray(DIGEST_BYTES);
  if (!digestOf(binary).equals(file.subarray(0, DIGEST_BYTES))) return undefined;
  return build(
    openCl().programFromBinary(context, 1, [device.handle], [binary.length], pointerTo(binary), null),
    device,
  );
}

async function binaryOf(program: Handle): Promise<Buffer> {
  const cl = openCl();
  const size = Buffer.alloc(POINTER_BYTES);
  await cl.getProgramInfo(program, CL.PROGRAM_BINARY_SIZES, size.length, size, null);
  const binary = Buffer.alloc(asNumber(size));
  await cl.getProgramInfo(program, CL.PROGRAM_BINARIES, POINTER_BYTES, pointerTo(binary), null);
  return binary;
}

async function saveBinary(binary: Buffer, path: string): Promise<void> {
  // Several processes may be compiling at once.
  const partial = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(partial, [digestOf(binary), binary]);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
