import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { TransportError } from '../errors.js';
import type { Endpoint, ServerOptions } from '../messaging/api.js';
import { openEndpoint } from '../open.js';
import { resolveOptions } from '../option-specs.js';
import type { TransportOptions } from '../options.js';
import { ignore } from '../promises.js';
import { simulate } from '../simulate.js';
import { measure, respond } from './measure.js';
import type { Effort, Measurement, Plan } from './types.js';

const PROTOCOL = 'rayfabric-bench/1';

export interface BenchOptions {
  transport: TransportOptions;
  /** Where `serveBench` listens. By default the peer is a child process, or a second simulated host. */
  peer?: string;
  token?: string;
  tls?: boolean;
}

/** A peer to measure against, one plan at a time. */
export interface Bench {
  measure(plan: Plan, effort?: Effort): Promise<Measurement>;
  close(): Promise<void>;
}

export interface BenchServerOptions extends Pick<ServerOptions, 'address' | 'token' | 'tls' | 'onRefusal'> {
  transport: TransportOptions;
  onListening(address: string): void;
}

export async function openBench(options: BenchOptions): Promise<Bench> {
  if (resolveOptions(options.transport).transport === 'sim' && !options.peer) return openSimulatedBench(options);
  const endpoint = await openEndpoint(options.transport);
  try {
    return await (options.peer ? dial(endpoint, options.peer, options) : dialChild(endpoint, options));
  } catch (error) {
    endpoint.close();
    throw error;
  }
}

/** Is the peer of one `openBench` on another machine, and resolves when that has finished. */
export async function serveBench(options: BenchServerOptions): Promise<void> {
  await serveOn(await openEndpoint(options.transport), options);
}

async function serveOn(endpoint: Endpoint, options: Omit<BenchServerOptions, 'transport'>): Promise<void> {
  const { address, token, tls, onRefusal } = options;
  try {
    const server = await endpoint.listen({ address, token, tls, onRefusal, protocol: PROTOCOL });
    options.onListening(server.address);
    const control = await server.accept();
    server.close();
    await respond(control, token);
  } finally {
    endpoint.close();
  }
}

async function dial(endpoint: Endpoint, address: string, { transport, token, tls }: BenchOptions): Promise<Bench> {
  const control = await endpoint.connect(address, { token, tls, protocol: PROTOCOL });
  const context = { control, token, queues: resolveOptions(transport).queues };
  return {
    measure: (plan, effort) => measure(context, plan, effort),
    close: () => control.close().then(() => endpoint.close()),
  };
}

async function dialChild(endpoint: Endpoint, options: BenchOptions): Promise<Bench> {
  const token = randomUUID();
  const child = fork(new URL('./peer-process.js', import.meta.url), { execArgv: [] });
  const exited = once(child, 'exit');
  try {
    child.send({ transport: options.transport, token, tls: options.tls });
    const [address] = await Promise.race([once(child, 'message'), exited]);
    if (typeof address !== 'string') throw new TransportError('unreachable', 'the peer process ended as it started');
    const bench = await dial(endpoint, address, { ...options, token });
    return { ...bench, close: () => Promise.all([bench.close(), exited]).then(ignore) };
  } catch (error) {
    child.kill();
    throw error;
  }
}

async function openSimulatedBench(options: BenchOptions): Promise<Bench> {
  const { fabric, endpoint } = await simulate({ ...options.transport, hosts: 2 });
  const listening = new Promise<string>((onListening, reject) => serveOn(endpoint(1), { onListening }).catch(reject));
  const bench = await fabric.run(async () => dial(endpoint(0), await listening, { transport: options.transport }));
  return {
    measure: (plan, effort) => fabric.run(bench.measure(plan, effort)),
    close: async () => fabric.close(),
  };
}
