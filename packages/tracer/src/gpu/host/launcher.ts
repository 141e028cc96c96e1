import { LAUNCH, type LaunchFields, PATCH_PIXELS, Stage } from '../../generated/layouts.js';
import type { FoundDevice } from './devices.js';
import { DeviceMemory } from './memory.js';
import { asNumber, CL, DriverError, type Handle, NO_EVENTS, openCl, POINTER_BYTES } from './opencl.js';

/** Work-items for each compute unit: about as many as a GPU's registers hold at once. */
const LANES_A_UNIT = 512;
const GROUP_LANES = 64;
/** Far below the two seconds after which a display's watchdog resets a GPU, since samples differ in cost. */
const LAUNCH_MS = 40;

export type Order = Omit<LaunchFields, 'nextItem' | 'unfinishedCount' | 'judgeAt' | 'hasTrapped'>;

function itemsOf({ stage, patchCount, from, to }: Order): number {
  if (stage === Stage.Judge) return patchCount;
  return patchCount * PATCH_PIXELS * (stage === Stage.Trace ? to - from : 1);
}

/** Runs one stage of the kernel at a time, and learns how many samples make a short launch. */
export class Launcher {
  readonly memory: DeviceMemory;
  /** The most that the next launch should trace. */
  samples: number;
  private readonly queue: Handle;
  private readonly kernel: Handle;
  private readonly lanes: number;
  private readonly groupLanes: number;
  private readonly record = new DataView(new ArrayBuffer(LAUNCH.bytes));

  constructor(context: Handle, device: FoundDevice, program: Handle) {
    const cl = openCl();
    this.queue = cl.createQueue(context, device.handle, 0);
    this.kernel = cl.createKernel(program, 'run');
    this.groupLanes = Math.min(
      GROUP_LANES,
      asNumber(cl.kernelInfo(this.kernel, device.handle, CL.KERNEL_WORK_GROUP_SIZE)),
    );
    this.lanes = LANES_A_UNIT * device.info.computeUnits;
    this.samples = this.lanes;
    this.memory = new DeviceMemory(context, this.queue, device, this.lanes);
  }

  async run(order: Order): Promise<Pick<LaunchFields, 'unfinishedCount' | 'judgeAt'>> {
    const { memory, record, kernel, groupLanes } = this;
    const cl = openCl();
    const items = itemsOf(order);
    const lanes = Math.ceil(Math.min(items, this.lanes) / groupLanes) * groupLanes;
    const address = memory.addressOf('launch');
    LAUNCH.write(record, 0, { ...order, nextItem: lanes, unfinishedCount: 0, judgeAt: 0, hasTrapped: 0 });
    await memory.write(address, new Uint8Array(record.buffer));
    cl.setBufferArgument(kernel, 0, POINTER_BYTES, [memory.buffer]);
    cl.setNumberArgument(kernel, 1, Uint32Array.BYTES_PER_ELEMENT, [address]);
    const startMs = performance.now();
    await cl.launch(this.queue, kernel, 1, null, [lanes], [groupLanes], ...NO_EVENTS);
    // Unlike a read, this reports a launch that has failed.
    await cl.finish(this.queue);
    if (order.stage === Stage.Trace) this.learn(items, performance.now() - startMs);
    await memory.read(address, new Uint8Array(record.buffer));
    const field = (name: keyof LaunchFields): number => record.getUint32(LAUNCH.offsets[name], true);
    if (field('hasTrapped')) throw new Error("the scene's BVH is too deep for the stack that a GPU's lane has");
    // A lane goes to the counter after each item, and a driver need not report a launch that it has cut short.
    if (field('nextItem') !== lanes + items) throw new DriverError('its driver did not finish a launch');
    return { unfinishedCount: field('unfinishedCount'), judgeAt: field('judgeAt') };
  }

  /** It shrinks at once, and grows to no more than twice what has been tried. */
  private learn(samples: number, elapsedMs: number): void {
    const affordable = (samples * LAUNCH_MS) / elapsedMs;
    if (elapsedMs > LAUNCH_MS) this.samples = Math.max(this.lanes, Math.min(this.samples, affordable));
    else this.samples = Math.max(this.samples, Math.min(2 * samples, affordable));
  }
}
