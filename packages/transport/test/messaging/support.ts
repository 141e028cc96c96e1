import { onTestFinished } from 'vitest';
import { openEndpoint, realClock, simulate } from '../../src/index.js';

/** Endpoints on one provider that last as long as the test. `run` drives the simulated clock, if there is one. */
export async function cluster(transport, options = {}, hosts = 2) {
  if (transport === 'sim') {
    const { fabric, endpoint } = await simulate({ ...options, hosts });
    onTestFinished(() => fabric.close());
    return { fabric, clock: fabric.clock, endpoint, run: (program) => fabric.run(program) };
  }
  const endpoint = async (_host, overrides) => {
    const opened = await openEndpoint({ ...options, ...overrides, transport });
    onTestFinished(() => opened.close());
    return opened;
  };
  return { clock: realClock, endpoint, run: (program) => program() };
}

/** The dialling end, then the listening end. */
export async function join(from, to) {
  const server = await to.listen();
  const ends = await Promise.all([from.connect(server.address), server.accept()]);
  server.close();
  return ends;
}

export async function withPair(transport, options, program) {
  const nodes = await cluster(transport, options);
  return nodes.run(async () => {
    const [a, b] = await join(await nodes.endpoint(0), await nodes.endpoint(1));
    return program(a, b, nodes);
  });
}

export const sleep = (clock, ms) => new Promise((resolve) => clock.setTimer(ms, resolve));

/** Bytes that differ with the seed, and do not repeat at any power of two. */
export function pattern(length, seed = 0) {
  return Buffer.alloc(
    length,
    Uint8Array.from({ length: 253 }, (_, index) => index * 7 + seed * 31 + 1),
  );
}

export const codeOf = (promise) =>
  promise.then(
    () => 'resolved',
    (error) => (typeof error.code === 'string' ? error.code : error.name),
  );
