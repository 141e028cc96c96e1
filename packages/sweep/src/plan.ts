import { checkTiling, placeOnMachines } from '@rayfabric/farm';
import { OPTION_SPECS, resolveLink, resolveOptions, type TransportName } from '@rayfabric/transport';
import { buildSubnet } from '@rayfabric/transport/fabric';
import { variedIn } from './analysis/table.js';
import { groupBy } from './collections.js';
import { SweepError } from './errors.js';
import { formatList, formatNumber } from './format.js';
import type { FrameSequence } from './run/replay.js';
import {
  describeSettings,
  flagOf,
  type Grid,
  type SettingName,
  type Settings,
  transportOptionsOf,
} from './settings.js';

const MAX_RUNS = 10_000;
/** In all the frames of one run. So many take some minutes to replay. */
const MAX_TILES = 2_000_000;

/** Every row of the results gives these, so that it can be read alone. */
const STATED_DEFAULTS: Grid = {
  nodes: [1],
  transport: ['sim'],
  queues: [OPTION_SPECS.queues.default],
  buffers: [OPTION_SPECS.buffers.default],
  flowControl: [OPTION_SPECS.flowControl.default],
};

/** Settings that the chosen transport reads, but that cannot change this run; and why not. */
const IDLE: readonly { names: SettingName[]; isIdle(run: Settings): boolean; reason: string }[] = [
  {
    names: ['mtu', 'recovery', 'read', 'connections'],
    isIdle: ({ link }) => resolveLink(link).tcp,
    reason: 'Ethernet and calibrated links carry TCP',
  },
  { names: ['read'], isIdle: ({ link }) => !resolveLink(link).tcp, reason: 'the farm does no RDMA Reads' },
  { names: ['rnrRetries'], isIdle: ({ flowControl }) => flowControl === 'credits', reason: 'credits allow no RNR NAK' },
  {
    names: ['tile', 'tilesInFlight'],
    isIdle: ({ tileFormat }) => tileFormat === 'display',
    reason: 'a display frame has no tiles',
  },
  { names: ['poolBytes'], isIdle: ({ buffers }) => buffers === 'per-peer', reason: 'per-peer buffers have no pool' },
];

/** A sweep whose every combination has been checked. */
export interface Plan extends FrameSequence {
  readonly runs: readonly Settings[];
  /** Settings that will make no difference, and why. */
  readonly warnings: readonly string[];
}

/** Lists the grid's combinations, and throws now for any that could not be run. */
export function planSweep(grid: Grid, { frames = 1, resident = false }: Partial<FrameSequence> = {}): Plan {
  const given = Object.fromEntries(Object.entries(grid).filter(([, values]) => values?.length)) as Grid;
  const names = Object.keys(given) as SettingName[];
  const full = { ...STATED_DEFAULTS, ...given };
  const transports = full.transport as TransportName[];
  for (const name of names) {
    if (transports.some((transport) => affects(name, transport))) continue;
    throw new SweepError('no-effect', `${flagOf(name)} has no effect on ${formatList(transports)}; leave it out`);
  }
  if (frames > 1 && !resident && transports.some((transport) => transport !== 'sim')) {
    throw new SweepError('bad-setting', 'real nodes keep the scene from frame to frame; add --resident');
  }
  const overlap = Math.max(resident ? 1 : 0, ...((given.framesInFlight ?? []) as number[]));
  if (frames <= overlap) {
    const flag = given.framesInFlight ? `--frames-in-flight ${overlap}` : '--resident';
    throw new SweepError('bad-setting', `${flag} needs --frames ${overlap + 1} or more`);
  }

  const combinations = combine({
    ...full,
    ...(full.link && { link: full.link.map((link) => resolveLink(link).name) }),
  });
  const stated = combinations.map(withLink()).map(withoutForeignSettings);
  const runs = groupBy(stated, (run) => run).map(([run]) => run);
  checkRuns(runs);
  const warnings = IDLE.filter(({ isIdle }) => runs.every((run) => run.transport === 'sim' && isIdle(run))).flatMap(
    (idle) => idle.names.filter((name) => given[name]).map((name) => `${flagOf(name)} has no effect: ${idle.reason}`),
  );
  return { runs, frames, resident, warnings };
}

/** The one check that has to wait until the size of the frame is known. */
export function checkTileCounts({ runs, frames }: Plan, { width, height }: { width: number; height: number }): void {
  for (const { tile, tileFormat } of runs) {
    const tiles = tile && tileFormat !== 'display' ? frames * Math.ceil(width / tile) * Math.ceil(height / tile) : 0;
    if (tiles <= MAX_TILES) continue;
    const limit = `and the limit is ${formatNumber(MAX_TILES)}; use a larger one`;
    throw new SweepError('bad-setting', `--tile ${tile} makes ${formatNumber(tiles)} tiles in a run, ${limit}`);
  }
}

/** Gives a run that names no link that of its topology file, or else the default. */
function withLink(): (run: Settings) => Settings {
  const links = new Map<string | undefined, string>();
  return (run) => {
    if (run.link || run.transport !== 'sim') return run;
    const { topology } = run;
    const link = links.get(topology) ?? resolveLink(buildSubnet({ topology, routing: 'dmodk' }).topology.link).name;
    links.set(topology, link);
    return { ...run, link };
  };
}

function affects(name: SettingName, transport: TransportName | undefined): boolean {
  if (['nodeSpeed', 'coordinatorSpeed', 'machines'].includes(name)) return transport === 'sim';
  const spec = OPTION_SPECS[name as keyof typeof OPTION_SPECS];
  return !spec || spec.affects.some((affected) => affected === transport);
}

function withoutForeignSettings(run: Settings): Settings {
  const kept = Object.entries(run).filter(([name]) => affects(name as SettingName, run.transport));
  return Object.fromEntries(kept) as unknown as Settings;
}

/** The last setting changes fastest. */
function combine(grid: Grid): Settings[] {
  const axes: [string, readonly unknown[]][] = Object.entries(grid);
  const count = axes.reduce((product, [, values]) => product * values.length, 1);
  if (count > MAX_RUNS) {
    throw new SweepError(
      'too-many-runs',
      `these lists make ${formatNumber(count)} combinations, and the limit is ${formatNumber(MAX_RUNS)}; shorten them`,
    );
  }
  return axes.reduce(
    (runs, [name, values]) => runs.flatMap((run) => values.map((value) => ({ ...run, [name]: value }))),
    [{} as Settings],
  );
}

function checkRuns(runs: readonly Settings[]): void {
  const varied = variedIn(runs.map((settings) => ({ settings })));
  const check = (run: Settings, attempt: () => unknown): void => {
    try {
      attempt();
    } catch (error) {
      if (!(error as { badInput?: boolean }).badInput) throw error;
      const problem = (error as Error).message.replace(/\b[a-z]+[A-Z]\w*/g, (name) =>
        name in run || name in OPTION_SPECS ? flagOf(name as SettingName) : name,
      );
      throw new SweepError('bad-setting', `with ${describeSettings(run, varied)}: ${problem}`);
    }
  };
  for (const run of runs) {
    const { tileFormat } = run;
    if (tileFormat !== 'display') check(run, () => checkTiling({ ...run, tileFormat }));
    check(run, () => resolveOptions(transportOptionsOf(run), run.nodes));
  }
  const simulated = runs.filter(({ transport }) => transport === 'sim');
  const fabricOf = ({ nodes, topology, routing, tables, machines }: Settings): unknown => [
    nodes,
    topology,
    routing,
    tables,
    machines,
  ];
  for (const [run] of groupBy(simulated, fabricOf)) {
    // The coordinator has a host of its own.
    check(run, () =>
      placeOnMachines(buildSubnet({ ...run, hosts: run.nodes + 1 }).topology, run.nodes, run.machines?.split(',')),
    );
  }
}
