// The results as rows: for people, for spreadsheets and for programs.
import { ACTIVITIES } from '@rayfabric/farm';
import { stringify } from 'csv-stringify/sync';
import { variedIn } from '../analysis/table.js';
import { formatNumber, formatRatio, formatShare, formatSize, formatTime } from '../format.js';
import { type Completed, isCompleted, kindOf, type Result, secondsPerFrame } from '../results.js';
import { flagOf, formatValue, type SettingName } from '../settings.js';

export interface Table {
  readonly header: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** A column is left out if it has nothing to say of any run. */
const COLUMNS: Record<string, (run: Completed) => string | 0 | false | undefined> = {
  'frame time': (run) => !run.pace && formatTime(run.frameSeconds),
  'between frames': (run) => run.pace && formatTime(secondsPerFrame(run)),
  spread: ({ repeatSeconds: times }) =>
    times && `${formatTime(Math.min(...times))} to ${formatTime(Math.max(...times))}`,
  'first frame': ({ pace }) => pace && formatTime(pace.firstFrameSeconds),
  'frames/s': ({ pace }) => pace && formatNumber(pace.framesPerSecond),
  latency: ({ pace }) => pace && formatTime(pace.medianSeconds),
  'p99 latency': ({ pace }) => pace && formatTime(pace.p99Seconds),
  'speed-up': ({ speedup }) => speedup && formatRatio(speedup),
  efficiency: (run) => formatShare(run.efficiency),
  tiles: (run) => formatNumber(run.tiles),
  'buffer memory': (run) => formatSize(run.bufferBytes),
  'RNR NAKs': ({ rnrNaks }) => rnrNaks && formatNumber(rnrNaks),
  resent: ({ retransmittedBytes }) => retransmittedBytes && formatSize(retransmittedBytes),
};

export function resultsTable(results: readonly Result[]): Table {
  const names = [...new Set<SettingName>(['nodes', ...variedIn(results)])];
  const runs = results.filter(isCompleted);
  const columns = Object.entries(COLUMNS).filter(([, cell]) => runs.some(cell));
  return {
    header: [...names.map((name) => flagOf(name).slice(2)), ...columns.map(([title]) => title), ''],
    rows: results.map((result) => [
      ...names.map((name) => formatValue(name, result.settings[name])),
      ...columns.map(([, cell]) => (isCompleted(result) && cell(result)) || '-'),
      isCompleted(result) ? kindOf(result) : `failed: ${result.error}`,
    ]),
  };
}

/** Of the rows of `results.json` and the columns of `results.csv`. Adding a field does not change it. */
export const RESULTS_VERSION = 1;

/** The timeline is for the report's plots alone. */
export function publicRows(results: readonly Result[]): object[] {
  return results.map((result) => ({ ...result, timeline: undefined, version: RESULTS_VERSION }));
}

export const resultsJson = (results: readonly Result[]): string => `${JSON.stringify(publicRows(results), null, 2)}\n`;

export function resultsCsv(results: readonly Result[]): string {
  const names = [...new Set(results.flatMap(({ settings }) => Object.keys(settings)))];
  const records = results.map((result) => ({
    ...Object.fromEntries(names.map((name) => [name, result.settings[name as SettingName]])),
    simulated: result.simulated,
    frameSeconds: result.frameSeconds,
    ...(isCompleted(result) ? figuresOf(result) : { error: result.error }),
  }));
  return toCsv(records);
}

function figuresOf(run: Completed): object {
  const { speedup, efficiency, pace, repeatSeconds, tiles, bufferBytes, rnrNaks, retransmittedBytes } = run;
  const { timeShares, coordinatorBusy, coordinatorMerging, hottestLinks: [link] = [] } = run;
  return {
    ...{ speedup, efficiency, ...pace, tiles, bufferBytes, rnrNaks, retransmittedBytes },
    ...(repeatSeconds && {
      kernelSeconds: run.kernelSeconds,
      fastestSeconds: Math.min(...repeatSeconds),
      slowestSeconds: Math.max(...repeatSeconds),
    }),
    ...(timeShares && Object.fromEntries(ACTIVITIES.map((activity) => [`${activity}Share`, timeShares[activity]]))),
    ...(link && {
      coordinatorBusy,
      coordinatorMerging,
      nodeMainThreadBusy: run.nodeMainThreadBusy,
      hottestLink: link.name,
      hottestLinkBusy: link.busy,
    }),
  };
}

/** Text that a spreadsheet would run as a formula gets an apostrophe in front. */
export function toCsv(records: readonly object[]): string {
  const columns = [...new Set(records.flatMap((record) => Object.keys(record)))];
  return stringify([...records], { header: true, columns, escape_formulas: true, cast: { boolean: String } });
}
