import { TransportError } from '../errors.js';
import { exchange } from './exchange.js';
import type { Driver, Side } from './types.js';

export interface Round {
  /** Counts the rounds of a plan, so that no round can pass its check with bytes from an earlier one. */
  index: number;
  iterations: number;
}

export interface RoundResult {
  elapsedMs: number;
  /** Empty in a bandwidth test. */
  roundTripsMs: Float64Array;
  processorSeconds: number;
}

/** Both ends call this together. The times are the initiator's to use. */
export async function runRound(side: Side, driver: Driver, round: Round): Promise<RoundResult> {
  const { plan, control, source, target } = side;
  const { clock } = control.endpoint;
  source.fill(patternFor(round.index));
  target.fill(0);
  const roundTripsMs = new Float64Array(plan.test === 'latency' && side.initiator ? round.iterations : 0);
  await exchange(control, 'ready');

  const usageBefore = process.cpuUsage();
  const startMs = clock.now();
  if (plan.test === 'bandwidth') await stream(side, driver, round.iterations);
  else if (side.initiator) await ping(side, driver, roundTripsMs);
  else if (plan.op !== 'read') await pong(driver, round.iterations);
  const elapsedMs = clock.now() - startMs;
  await exchange(control, 'over');
  const { user, system } = process.cpuUsage(usageBefore);

  const ours = { seconds: (user + system) / 1e6, intact: !receivesBytes(side) || target.equals(source) };
  const theirs = await exchange(control, ours);
  if (!ours.intact || !theirs.intact) throw new TransportError('corrupted', `the ${plan.op} delivered the wrong bytes`);
  return { elapsedMs, roundTripsMs, processorSeconds: (ours.seconds + theirs.seconds) / 2 };
}

/** Has no zeros and a prime length, so a missing or misplaced packet shows. */
function patternFor(round: number): Uint8Array {
  return Uint8Array.from({ length: 251 }, (_, index) => 1 + ((index + round) % 251));
}

function receivesBytes({ plan, initiator }: Side): boolean {
  if (plan.op === 'read') return initiator;
  return !initiator || plan.test === 'latency';
}

async function ping({ plan, control }: Side, driver: Driver, roundTripsMs: Float64Array): Promise<void> {
  const { clock } = control.endpoint;
  let previousMs = clock.now();
  for (let index = 0; index < roundTripsMs.length; index++) {
    await driver.move();
    if (plan.op !== 'read') await driver.expect(1);
    const nowMs = clock.now();
    roundTripsMs[index] = nowMs - previousMs;
    previousMs = nowMs;
  }
}

async function pong(driver: Driver, iterations: number): Promise<void> {
  for (let index = 0; index < iterations; index++) {
    await driver.expect(1);
    await driver.move();
  }
}

async function stream({ plan, control, initiator }: Side, driver: Driver, count: number): Promise<void> {
  if (initiator) await driver.stream(count);
  else if (plan.op === 'send') await driver.expect(count);
  // A small message counts as sent once it is copied, so only the receiver knows when the last has arrived.
  if (plan.op === 'send' && plan.layer === 'messaging') await exchange(control, 'arrived');
}
