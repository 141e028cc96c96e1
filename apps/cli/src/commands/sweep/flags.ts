import { TILE_FORMATS } from '@rayfabric/film';
import { DEFAULT_REPEATS, type Grid, PROFILE_SAMPLES, STUDIES, type StudyName } from '@rayfabric/sweep';
import { InvalidArgumentError } from 'commander';
import { CLUSTER_FLAGS } from '../../flags/cluster.js';
import { choiceFlag, type Flag, type FlagGroup, flag, keyOf, pick, valuesOf } from '../../flags/flag.js';
import { type Address, integer, list, number, type Parser, positive } from '../../flags/parsers.js';
import { CAMERA_FLAGS, DEVELOPING_FLAGS, FARM_FLAGS, SAMPLING_FLAGS, SCENE_FLAGS } from '../../flags/picture.js';
import { DEVICE_FLAGS, FABRIC_FLAGS, TRANSPORT_FLAGS } from '../../flags/transport.js';
import { UsageError } from '../../usage-error.js';

/** The flags that are not settings to sweep, nor `render`'s for the picture. */
export interface SweepFlags {
  cache?: string;
  cacheSize?: number;
  output: string;
  json?: boolean;
  sceneLights?: boolean;
  study?: StudyName;
  threads?: number;
  profile?: string;
  profileSamples?: number;
  frames?: number;
  resident?: boolean;
  targetFps?: number;
  repeats?: number;
  listen?: Address;
  workers?: number[];
  advertise?: string;
  wait?: number;
}

/** Takes a comma list, and adds to what the same flag gave earlier. A topology or a list of machines has commas of its own. */
function swept(single: Flag): Flag {
  const { parse } = single;
  if (!parse) return single;
  const split: Parser<unknown[]> = ['topology', 'machines'].includes(keyOf(single))
    ? (text) => [parse(text)]
    : list(parse);
  return { ...single, parse: (text: string, earlier: unknown[] = []) => [...earlier, ...split(text)] };
}

const sweptGroup = (title: string, flags: readonly Flag[]): FlagGroup => ({ title, flags: flags.map(swept) });

/** `2`, or a mix such as `1:1:4`. */
function speeds(text: string): number | string {
  const mix = text.split(':').map(positive);
  if (mix.some((speed) => speed < 1e-3 || speed > 1e6)) throw new InvalidArgumentError('Expected 0.001 to 1000000.');
  return mix.length === 1 ? mix[0] : mix.join(':');
}

export const SETTING_FLAGS: readonly FlagGroup[] = [
  sweptGroup('Farm (comma lists)', [
    ...pick(FARM_FLAGS, 'nodes'),
    flag('--node-threads <n>', 'of each node', integer(1, 1024), 1),
    flag('--node-speed <x|x:y>', "of simulated threads against this machine's; x:y is a mix", speeds, 1),
    flag('--coordinator-speed <x>', "of the simulated coordinator against this machine's", number(0.001, 1e6), 1),
    ...pick(FARM_FLAGS, 'tile', 'tilesInFlight'),
    choiceFlag('--tile-format <format>', 'display is what `view` draws', [...TILE_FORMATS, 'display'], 'f32'),
    flag('--frames-in-flight <n>', 'with --frames, how many overlap', integer(1, 16), 1),
  ]),
  sweptGroup('Transport (comma lists)', TRANSPORT_FLAGS.flags),
  sweptGroup('Simulated fabric (comma lists; repeat --topology and --machines)', [
    ...FABRIC_FLAGS.flags,
    flag('--machines <name,...>', "of a topology file, the coordinator's first", String, "in the file's order"),
  ]),
  sweptGroup('RDMA device (comma lists)', DEVICE_FLAGS.flags),
];

export const METHOD_FLAGS: readonly FlagGroup[] = [
  {
    title: 'Options',
    flags: [
      flag('--json', 'print one JSON object on stdout'),
      choiceFlag('--study <name>', "rerun a mechanism's experiment", STUDIES),
      flag('--threads <n>', "this machine's total", integer(1, 1024), 'every core'),
      flag('--profile <file>', 'replay a saved profile.json, in place of a scene', String),
      flag('--profile-samples <n>', 'most pixels × samples to render for the profile', integer(1), PROFILE_SAMPLES),
    ],
  },
  {
    title: 'Interactive frames',
    flags: [
      flag('--frames <n>', 'in each run; reports their rate and latency', integer(1, 10_000), 1),
      flag('--resident', 'deliver the scene once, not for every frame'),
      flag('--target-fps <rate>', 'name the cheapest settings that reach it', positive),
    ],
  },
  {
    title: 'Real runs, on tcp and verbs',
    flags: [
      flag('--repeats <n>', 'of each run, after a warm-up', integer(1, 1000), DEFAULT_REPEATS),
      ...pick(CLUSTER_FLAGS, 'listen'),
      flag('--workers <n,...>', 'how many joined workers each run uses', list(integer(0)), 1),
      ...pick(CLUSTER_FLAGS, 'advertise', 'wait'),
    ],
  },
];

/** Of the flags for a picture's look, these alone change what the nodes render and send. */
const LAYER_FLAGS: FlagGroup = { title: 'Layers', flags: pick(DEVELOPING_FLAGS, 'transparent', 'passes') };

export const PICTURE_FLAGS: readonly FlagGroup[] = [SAMPLING_FLAGS, CAMERA_FLAGS, SCENE_FLAGS, LAYER_FLAGS];

/** The settings to sweep. With `--listen`, a run's nodes are the local ones and the workers together. */
export function gridOf(flags: SweepFlags): { grid: Grid; localNodes?: number } {
  const given = Object.entries(valuesOf(flags, ...SETTING_FLAGS)).map(([name, value]) => [name, [value].flat()]);
  const grid: Grid = Object.fromEntries(given);
  if (!flags.listen) {
    if (flags.workers) throw new UsageError('--workers counts the nodes that join; add --listen');
    if (grid.nodes?.includes(0)) throw new UsageError('--nodes 0 leaves nobody to render; add --listen');
    return { grid };
  }
  const { nodes: [localNodes = 0, ...more] = [], transport = ['tcp'] } = grid;
  const nodes = (flags.workers ?? [1]).map((workers) => localNodes + workers);
  if (more.length > 0) throw new UsageError('with --listen, --nodes takes one number; sweep --workers instead');
  if (nodes.includes(0)) throw new UsageError('--workers 0 leaves nobody to render; add --nodes 1');
  if (!transport.some((name) => name !== 'sim')) throw new UsageError('--listen needs --transport tcp or verbs');
  return { grid: { ...grid, nodes, transport }, localNodes };
}
