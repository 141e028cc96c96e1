// The program of the process that runs one device's driver.
import type { AnswerOf, Calls, FromHost, RequestOf, ToHost } from '../messages.js';
import { renderBatch } from './batch.js';
import { findDevices } from './devices.js';
import { Launcher } from './launcher.js';
import { DriverError, openCl } from './opencl.js';
import { buildProgram } from './program.js';

/** While launches end, the parent hears so this often. */
const HEARTBEAT_MS = 250;

const send = (message: FromHost): unknown => process.send?.(message);
const unanswered = new Set<number>();
const cancelled = new Set<number>();
let launcher: Launcher;
let lastTurn: Promise<unknown> = Promise.resolve();
let heartbeatMs = 0;

/** Uploads and batches have the device's memory one at a time. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const turn = lastTurn.then(work);
  lastTurn = turn.catch(() => {});
  return turn;
}

function beforeLaunch(id: number): void {
  if (cancelled.has(id)) throw new Error('the batch was cancelled');
  if (performance.now() < heartbeatMs) return;
  heartbeatMs = performance.now() + HEARTBEAT_MS;
  send({ status: 'working' });
}

const CALLS: { [Name in keyof Calls]: (request: RequestOf<Name>, id: number) => Promise<AnswerOf<Name>> } = {
  list: async () => findDevices().map(({ info }) => info),

  async open({ index, cacheFolder }) {
    const device = findDevices()[index];
    if (!device) throw new Error('it is no longer there');
    const context = openCl().createContext(null, 1, [device.handle], null, null);
    const { program, wasCached } = await buildProgram(context, device, cacheFolder, () =>
      send({ status: 'compiling' }),
    );
    launcher = new Launcher(context, device, program);
    await launcher.memory.uploadTables();
    return { capacity: launcher.memory.capacity, wasCached };
  },

  upload: ({ regions, end }) => inTurn(() => launcher.memory.upload(regions, end).then(() => undefined)),

  async render(batch, id) {
    const { readSums, seconds } = await inTurn(async () => {
      const startMs = performance.now();
      const readSums = await renderBatch(launcher, batch, () => beforeLaunch(id));
      return { readSums, seconds: (performance.now() - startMs) / 1000 };
    });
    return { sums: await readSums(), seconds };
  },
};

async function answer(id: number, name: keyof Calls, request: unknown): Promise<void> {
  unanswered.add(id);
  try {
    send({ id, answer: await CALLS[name](request as never, id) });
  } catch (error) {
    send({ id, failure: (error as Error).message, isFatal: name === 'render' && error instanceof DriverError });
  }
  unanswered.delete(id);
  cancelled.delete(id);
}

process.on('message', (message: ToHost) => {
  if (!('cancel' in message)) void answer(message.id, message.name, message.request);
  else if (unanswered.has(message.cancel)) cancelled.add(message.cancel);
});
// The channel closes however the parent dies. An ordinary exit would wait for a driver that hangs.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// Ctrl-C reaches the whole process group, and the parent decides what it means.
process.on('SIGINT', () => {});
