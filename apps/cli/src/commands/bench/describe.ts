import type { LinkCalibration } from '@rayfabric/transport';
import type { Measurement } from '@rayfabric/transport/bench';
import { formatTable } from '../../terminal/table.js';
import { formatBytes } from '../../terminal/units.js';

type Column = [heading: string, cell: (row: Measurement) => string | number];

const fixed = (value = 0): string => value.toFixed(2);

const COLUMNS: Record<Measurement['test'] | 'always' | 'trouble', Column[]> = {
  always: [
    ['Size', (row) => formatBytes(row.bytes)],
    ['Iterations', (row) => row.iterations],
  ],
  latency: [
    ['Median µs', (row) => fixed(row.microseconds)],
    ['Mean µs', (row) => fixed(row.meanMicroseconds)],
    ['99% µs', (row) => fixed(row.p99Microseconds)],
    ['Round trip µs', (row) => fixed(row.roundTripMicroseconds)],
  ],
  bandwidth: [
    ['Gb/s', (row) => fixed((row.bytesPerSecond * 8) / 1e9)],
    ['MiB/s', (row) => fixed(row.bytesPerSecond / 2 ** 20)],
    ['Messages/s', (row) => Math.round(row.messagesPerSecond)],
  ],
  trouble: [
    ['RNR NAKs', (row) => row.rnrNaks],
    ['Resent', (row) => formatBytes(row.retransmittedBytes)],
  ],
};

export function describeMeasurements(transport: string, rows: Measurement[]): string {
  const { test, op, layer, simulated } = rows[0];
  const troubled = rows.some((row) => row.rnrNaks + row.retransmittedBytes > 0);
  const columns = [...COLUMNS.always, ...COLUMNS[test], ...(troubled ? COLUMNS.trouble : [])];
  const table = formatTable(
    columns.map(([heading]) => heading),
    rows.map((row) => columns.map(([, cell]) => cell(row))),
  );
  const what = test === 'latency' ? 'latency (half a round trip)' : test;
  return `${simulated ? 'Simulated' : 'Measured'} ${what} of ${op}, ${layer} layer, on ${transport}\n${table}\n`;
}

export function describeCalibration(link: LinkCalibration): string {
  const rows = [
    ['Bandwidth, Mb/s', fixed((link.bytesPerSecond * 8) / 1e6)],
    ['Latency, µs', fixed(link.latencyMicroseconds)],
    ['Processor time per message, µs', fixed(link.processorMicrosecondsPerMessage)],
    ['Processor time per byte, ns', fixed(link.processorNanosecondsPerByte)],
  ];
  return `${formatTable(['Measured link', ''], rows)}\n`;
}
