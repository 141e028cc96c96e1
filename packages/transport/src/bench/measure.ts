import { TransportError } from '../errors.js';
import type { Connection } from '../messaging/api.js';
import { exchange } from './exchange.js';
import { openDriver } from './open-driver.js';
import { type Round, type RoundResult, runRound } from './round.js';
import {
  BENCH_LAYERS,
  BENCH_OPERATIONS,
  BENCH_TESTS,
  type Effort,
  MAX_BENCH_BYTES,
  type Measurement,
  type Plan,
  type Side,
} from './types.js';

/** What one end keeps from plan to plan. */
export type PeerContext = Pick<Side, 'control' | 'queues' | 'token'>;

const DEFAULT_SECONDS = 0.4;
const MAX_ITERATIONS = 1e8;
/** Rounds grow by at most this factor. The short ones warm up the compiler, the credits and the TCP window. */
const ROUND_GROWTH = 4;
/** Until the compiler has seen some thousands of messages, a small one costs several times what it will. */
const WARM_UP = { messages: 20_000, bytes: 512 << 20, maxRounds: 5 };
/** Large messages are too few for that, so the smallest that take the same path go first. */
const COMPILING = { fromBytes: 256 << 10, bytes: 16 << 10 };
/** A link that leaves the processor idler than this hides what the code costs, so it needs no such warm-up. */
const IDLE_SHARE = 0.1;

/** The initiator's part. The peer must be in `respond`. */
export async function measure(context: PeerContext, plan: Plan, effort: Effort = {}): Promise<Measurement> {
  const { control, queues } = context;
  const { device } = control.endpoint;
  const { seconds = DEFAULT_SECONDS } = effort;
  const fixed = effort.iterations ?? (device.clock.simulated ? simulatedIterations(plan) : undefined);
  const side = prepareSide(context, plan, true);
  if (fixed !== undefined) checkRange('iterations', fixed, MAX_ITERATIONS);
  if (fixed === undefined && plan.bytes > COMPILING.fromBytes)
    await measure(context, { ...plan, bytes: COMPILING.bytes }, effort);
  await exchange(control, { plan, queues });
  const driver = await openDriver(side);
  let index = 0;
  const run = async (iterations: number): Promise<RoundResult> => {
    const round = { index: index++, iterations };
    await exchange(control, round);
    return runRound(side, driver, round);
  };
  try {
    if (fixed !== undefined) await run(Math.ceil(fixed / 8));
    const iterations = fixed ?? (await warmUp(plan, seconds, run));
    const before = device.counters();
    const result = await run(iterations);
    await exchange(control, null);
    const after = device.counters();
    const rnrNaks = after.rnrNaks - before.rnrNaks;
    const retransmittedBytes = after.retransmittedBytes - before.retransmittedBytes;
    return { ...summarize(plan, iterations, result, device.clock.simulated), rnrNaks, retransmittedBytes };
  } finally {
    driver.close();
  }
}

/** Runs ever longer rounds, and returns the number of iterations that would last `seconds`. */
async function warmUp(plan: Plan, seconds: number, run: (iterations: number) => Promise<RoundResult>): Promise<number> {
  let owed = Math.min(WARM_UP.messages, WARM_UP.bytes / plan.bytes);
  let fullRounds = 0;
  for (let iterations = 1; ; ) {
    const { elapsedMs, processorSeconds } = await run(iterations);
    const shortfall = (seconds * 1000) / elapsedMs;
    owed -= iterations;
    iterations = Math.min(MAX_ITERATIONS, Math.ceil(iterations * Math.min(ROUND_GROWTH, shortfall)));
    if (shortfall > ROUND_GROWTH && iterations < MAX_ITERATIONS) continue;
    const isIdle = processorSeconds * 1000 < IDLE_SHARE * elapsedMs;
    if (owed <= 0 || isIdle || ++fullRounds === WARM_UP.maxRounds) return iterations;
  }
}

/** The responder's part: follows the initiator's plans until it closes the connection. */
export async function respond(control: Connection, token: string | undefined): Promise<void> {
  for await (const message of control) {
    const { plan, queues } = (await message.json()) as { plan: Plan; queues: number };
    const side = prepareSide({ control, queues, token }, plan, false);
    control.send('null');
    const driver = await openDriver(side);
    try {
      const nextRound = (): Promise<Round | null> => exchange<Round | null>(control, null);
      for (let round = await nextRound(); round; round = await nextRound()) await runRound(side, driver, round);
    } finally {
      driver.close();
    }
  }
}

function prepareSide(context: PeerContext, plan: Plan, initiator: boolean): Side {
  if (!BENCH_TESTS.includes(plan.test) || !BENCH_OPERATIONS.includes(plan.op) || !BENCH_LAYERS.includes(plan.layer)) {
    throw new TransportError('invalid-argument', `there is no ${plan.test} test of ${plan.op} on ${plan.layer}`);
  }
  checkRange('bytes', plan.bytes, MAX_BENCH_BYTES);
  return { ...context, plan, initiator, source: Buffer.alloc(plan.bytes), target: Buffer.alloc(plan.bytes) };
}

function checkRange(name: string, value: number, max: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= max) return;
  throw new TransportError('invalid-argument', `${name} is ${value}; use a whole number from 1 to ${max}`);
}

/** Enough that filling and draining the pipeline costs under 1%, and few enough to simulate in about a second. */
function simulatedIterations({ test, bytes }: Plan): number {
  const [volume, most] = test === 'latency' ? [16 << 20, 200] : [128 << 20, 20_000];
  return Math.max(4, Math.min(most, Math.floor(volume / bytes)));
}

function summarize(
  plan: Plan,
  iterations: number,
  { elapsedMs, roundTripsMs, processorSeconds }: RoundResult,
  simulated: boolean,
): Omit<Measurement, 'rnrNaks' | 'retransmittedBytes'> {
  const messages = plan.test === 'latency' && plan.op !== 'read' ? 2 * iterations : iterations;
  const messagesPerSecond = messages / (elapsedMs / 1000);
  roundTripsMs.sort();
  const microsecondsAt = (share: number): number => roundTripsMs[Math.floor(share * iterations)] * 1000;
  const latency = plan.test === 'latency' && {
    microseconds: microsecondsAt(0.5) / 2,
    meanMicroseconds: (elapsedMs * 1000) / iterations / 2,
    p99Microseconds: microsecondsAt(0.99) / 2,
    roundTripMicroseconds: microsecondsAt(0.5),
  };
  return {
    ...plan,
    iterations,
    ...latency,
    bytesPerSecond: messagesPerSecond * plan.bytes,
    messagesPerSecond,
    ...(!simulated && { processorSeconds }),
    simulated,
  };
}
