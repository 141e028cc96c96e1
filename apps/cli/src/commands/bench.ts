import { randomBytes } from 'node:crypto';
import { access, constants, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import {
  BENCH_LAYERS,
  BENCH_OPERATIONS,
  BENCH_TESTS,
  type Bench,
  type BenchOptions,
  calibrate,
  type Effort,
  MAX_BENCH_BYTES,
  type Measurement,
  openBench,
  type Plan,
  serveBench,
} from '@rayfabric/transport/bench';
import { Command, InvalidArgumentError } from 'commander';
import { addFlags, choiceFlag, type FlagGroup, flag } from '../flags/flag.js';
import { type Address, address, byteCount, choice, integer, list, positive } from '../flags/parsers.js';
import { NO_TLS_FLAG, tlsOf } from '../flags/tls.js';
import { DEVICE_FLAGS, FABRIC_FLAGS, idleFlags, TRANSPORT_FLAGS, transportOptionsOf } from '../flags/transport.js';
import { print, printJson, tell, warn } from '../terminal/output.js';
import { UsageError } from '../usage-error.js';
import { describeCalibration, describeMeasurements } from './bench/describe.js';

const MODES = [...BENCH_TESTS, 'calibrate'] as const;
const DEFAULT_SIZES = [8, 64, 512, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20];

interface BenchFlags extends Effort, Partial<Pick<Plan, 'op' | 'layer'>> {
  bytes?: number[];
  listen?: Address;
  join?: Address;
  tls?: boolean;
  output?: string;
  json?: boolean;
}

const BENCH_FLAGS: FlagGroup = {
  title: 'Measurement',
  flags: [
    flag('--bytes <sizes>', 'message sizes, with commas', list(messageSize), '8 to 4MiB'),
    choiceFlag('--op <name>', '', BENCH_OPERATIONS, 'send'),
    choiceFlag('--layer <name>', '', BENCH_LAYERS, 'messaging'),
    flag('--seconds <s>', 'how long to measure each size on a real link', positive, 0.4),
    flag('--iterations <n>', 'a fixed number of messages instead', integer(1)),
    flag('-o, --output <file>', 'where calibrate saves the file that --link reads', String),
    flag('--json', 'print one JSON object'),
  ],
};

const PEER_FLAGS: FlagGroup = {
  title: 'Between two machines (the token is RAYFABRIC_TOKEN)',
  flags: [
    flag('--listen <host:port>', 'be the peer of one run', address),
    flag('--join <host:port>', 'measure against that peer', address),
    NO_TLS_FLAG,
  ],
};

const EXAMPLES = `
Examples:
  rayfabric bench latency --link HDR --layer verbs
  rayfabric bench bandwidth --transport tcp --bytes 64,1MiB
  rayfabric bench --listen 0.0.0.0:7000                       (on one machine)
  rayfabric bench calibrate --join node1:7000 -o link.json    (on another)`;

export function benchCommand(): Command {
  const command = new Command('bench')
    .description("Measure the transport's latency or bandwidth, or calibrate a link for the simulator.")
    .argument('[test]', MODES.join(', '), choice(MODES));
  return addFlags(command, BENCH_FLAGS, PEER_FLAGS, TRANSPORT_FLAGS, FABRIC_FLAGS, DEVICE_FLAGS)
    .addHelpText('after', EXAMPLES)
    .action(run);
}

function messageSize(text: string): number {
  const bytes = byteCount(text);
  if (bytes >= 1 && bytes <= MAX_BENCH_BYTES) return bytes;
  throw new InvalidArgumentError('Expected a size from 1 byte to 1GiB.');
}

async function run(mode: (typeof MODES)[number] | undefined, flags: BenchFlags): Promise<void> {
  if (flags.listen && flags.join) throw new UsageError('give --listen on one machine and --join on the other');
  const options = benchOptionsOf(flags, Boolean(flags.listen ?? flags.join) || mode === 'calibrate');
  const transport = options.transport.transport as string;
  for (const name of idleFlags(flags, transport)) warn(`${name} has no effect on ${transport}`);
  if (flags.listen) return serve(flags.listen, options);
  if (!mode) throw new UsageError(`name a test: ${MODES.join(', ')}`);
  await checkOutput(mode, flags.output);
  const bench = await openBench(options);
  try {
    if (mode === 'calibrate') await saveCalibration(bench, flags);
    else await tabulate(bench, mode, flags, transport);
  } finally {
    await bench.close();
  }
}

function benchOptionsOf(flags: BenchFlags, needsRealLink: boolean): BenchOptions {
  const transport = { transport: needsRealLink ? 'tcp' : 'sim', ...transportOptionsOf(flags) } as const;
  if (needsRealLink && transport.transport === 'sim') {
    throw new UsageError('calibrate, --listen and --join need a real link; use --transport tcp or verbs');
  }
  const peer = flags.join && `${flags.join.host}:${flags.join.port}`;
  return { transport, peer, token: process.env.RAYFABRIC_TOKEN || undefined, tls: tlsOf(flags) };
}

async function serve({ host, port }: Address, { transport, token: given, tls }: BenchOptions): Promise<void> {
  const token = given ?? randomBytes(16).toString('hex');
  const onListening = (bound: string): void => {
    const secret = given ? 'the same RAYFABRIC_TOKEN' : `RAYFABRIC_TOKEN=${token}`;
    tell(`Listening on ${bound}. On the other machine, with ${secret} and the same transport flags, run`);
    tell(`  rayfabric bench latency --join ${bound.replace(/^(0\.0\.0\.0|\[::\])/, hostname())}`);
  };
  const onRefusal = (error: Error, from: string): void => warn(`refused ${from}: ${error.message}`);
  await serveBench({ transport, address: `${host}:${port}`, token, tls, onListening, onRefusal });
}

async function checkOutput(mode: string, output: string | undefined): Promise<void> {
  if (output === undefined) return;
  if (mode !== 'calibrate') throw new UsageError('-o is for "bench calibrate"; redirect --json to keep other results');
  await access(dirname(output), constants.W_OK).catch((error) => cannotWrite(output, error));
}

function cannotWrite(path: string, error: NodeJS.ErrnoException): never {
  throw new UsageError(`cannot write ${path} (${error.code})`);
}

async function saveCalibration(bench: Bench, { output, json, seconds = 1, iterations }: BenchFlags): Promise<void> {
  const link = await calibrate(bench, { seconds, iterations });
  if (output !== undefined) {
    await writeFile(output, `${JSON.stringify(link, null, 2)}\n`).catch((error) => cannotWrite(output, error));
    tell(`Wrote ${output}. Simulate this link with --link ${output}.`);
  }
  if (json) printJson(link);
  else print(describeCalibration(link));
}

async function tabulate(bench: Bench, test: Plan['test'], flags: BenchFlags, transport: string): Promise<void> {
  const { op = 'send', layer = 'messaging', seconds, iterations } = flags;
  const rows: Measurement[] = [];
  for (const bytes of (flags.bytes ?? DEFAULT_SIZES).toSorted((a, b) => a - b)) {
    rows.push(await bench.measure({ test, op, layer, bytes }, { seconds, iterations }));
  }
  // The headline is the size that shows the link at its best.
  if (flags.json) printJson({ transport, ...rows.at(test === 'latency' ? 0 : -1), rows });
  else print(describeMeasurements(transport, rows));
}
