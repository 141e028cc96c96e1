import { readFile } from 'node:fs/promises';
import { IMAGE, LAUNCH, PATCH, PATCH_PIXELS, PIXEL_BYTES } from '../../generated/layouts.js';
import { STATIC_BYTES } from '../../memory/heap.js';
import type { DeviceInfo } from '../api.js';
import type { Capacity, Region } from '../messages.js';
import { CL, type Handle, NO_EVENTS, openCl } from './opencl.js';

/** The kernel's addresses are 32 bits wide. */
const MAX_BYTES = 2 ** 32;
/** Of a batch: a few for each lane, so that even one sample a pixel fills the device. */
const PIXELS = { aLane: 4, least: 2 ** 12, most: 2 ** 18 };
const RESULTS_BYTES_A_PIXEL = 256;
/** The pixels of a batch take no more than this part of the largest buffer. */
const MAX_WORKSPACE_SHARE = 1 / 4;
/** Growing copies the scene, so the mirror takes more than it needs. */
const GROWTH = 1.25;
const ALIGNMENT = 256;
const BLOCKING = 1;

const aligned = (bytes: number): number => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

type Part = 'launch' | 'image' | 'words' | 'patches' | 'otherPatches' | 'pixels' | 'results';

/** The one buffer that the kernel sees: a mirror of the tracer's heap from address 0, and above it a batch's workspace. */
export class DeviceMemory {
  readonly capacity: Capacity;
  buffer: Handle;
  private readonly offsets = new Map<Part, number>();
  private workspaceBytes = 0;
  private mirrorBytes = 0;
  /** Results are read on a queue of their own, so that the next batch need not wait for that. */
  private readonly readQueue: Handle;

  constructor(
    private readonly context: Handle,
    private readonly queue: Handle,
    device: { handle: Handle; info: DeviceInfo },
    lanes: number,
  ) {
    const maxBytes = Math.min(MAX_BYTES, device.info.maxBufferBytes);
    const affordable = (MAX_WORKSPACE_SHARE * maxBytes) / (PIXEL_BYTES + RESULTS_BYTES_A_PIXEL);
    const wanted = Math.min(Math.max(PIXELS.least, PIXELS.aLane * lanes), PIXELS.most, affordable);
    const patches = Math.floor(wanted / PATCH_PIXELS);
    const pixels = patches * PATCH_PIXELS;
    const sizes: Record<Part, number> = {
      launch: LAUNCH.bytes,
      image: IMAGE.bytes,
      words: PIXEL_BYTES,
      patches: patches * PATCH.bytes,
      otherPatches: patches * PATCH.bytes,
      pixels: pixels * PIXEL_BYTES,
      results: pixels * RESULTS_BYTES_A_PIXEL,
    };
    for (const [part, bytes] of Object.entries(sizes)) {
      this.offsets.set(part as Part, this.workspaceBytes);
      this.workspaceBytes += aligned(bytes);
    }
    this.capacity = { sceneBytes: maxBytes - this.workspaceBytes - ALIGNMENT, pixels, resultsBytes: sizes.results };
    this.readQueue = openCl().createQueue(context, device.handle, 0);
  }

  /** Comes first: the kernel's static data. */
  async uploadTables(): Promise<void> {
    const bytes = await readFile(new URL('../tables.bin', import.meta.url));
    // The addresses that stand for a lane's own state must not be the workspace's.
    await this.upload([{ address: 0, bytes }], STATIC_BYTES);
  }

  /** It holds until the next upload. */
  addressOf(part: Part): number {
    return this.mirrorBytes + (this.offsets.get(part) as number);
  }

  async upload(regions: readonly Region[], end: number): Promise<void> {
    if (end > this.mirrorBytes) await this.grow(end);
    for (const { address, bytes } of regions) await this.write(address, bytes);
  }

  write(address: number, data: ArrayBufferView): Promise<void> {
    return openCl().write(this.queue, this.buffer, BLOCKING, address, data.byteLength, data, ...NO_EVENTS);
  }

  /** Waits for the launches before it. */
  read(address: number, data: ArrayBufferView): Promise<void> {
    return openCl().read(this.queue, this.buffer, BLOCKING, address, data.byteLength, data, ...NO_EVENTS);
  }

  /** Copies words aside on the device, and gives a function that reads them while the buffer is in use again. */
  async setAside(address: number, count: number): Promise<() => Promise<Uint32Array>> {
    const cl = openCl();
    const words = new Uint32Array(count);
    const aside = await this.copyOut(address, words.byteLength, words.byteLength);
    return async () => {
      await cl
        .read(this.readQueue, aside, BLOCKING, 0, words.byteLength, words, ...NO_EVENTS)
        .finally(() => cl.releaseBuffer(aside));
      return words;
    };
  }

  private async grow(end: number): Promise<void> {
    const mirrorBytes = aligned(Math.min(GROWTH * end, this.capacity.sceneBytes));
    const buffer = await this.copyOut(0, this.mirrorBytes, mirrorBytes + this.workspaceBytes);
    if (this.buffer) openCl().releaseBuffer(this.buffer);
    this.buffer = buffer;
    this.mirrorBytes = mirrorBytes;
  }

  /** Makes a buffer of `size` that starts with some of this one. */
  private async copyOut(address: number, bytes: number, size: number): Promise<Handle> {
    const cl = openCl();
    const target = cl.createBuffer(this.context, CL.MEM_READ_WRITE, size, null);
    try {
      if (bytes > 0) cl.copy(this.queue, this.buffer, target, address, 0, bytes, ...NO_EVENTS);
      await cl.finish(this.queue);
      return target;
    } catch (error) {
      cl.releaseBuffer(target);
      throw error;
    }
  }
}
