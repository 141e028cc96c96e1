import { DEFAULTS } from '@rayfabric/library';
import { InvalidArgumentError } from 'commander';
import { type FlagGroup, flag } from '../../flags/flag.js';
import { type Address, address, integer, number, positive } from '../../flags/parsers.js';
import { NO_TLS_FLAG } from '../../flags/tls.js';

/** The flags that `render` alone takes. */
export interface RenderFlags {
  output: string;
  resume?: string;
  keepCheckpoint?: boolean;
  json?: boolean;
  watch?: boolean;
  watchAt?: Address;
  frames?: { first: number; last: number };
  fps?: number;
  turntable?: boolean;
  turnFrames?: number;
  listen?: Address;
  advertise?: string;
  interface?: string;
  hosts?: string;
  hostfile?: string;
  ssh?: string;
  remoteCommand?: string;
  wait?: number;
  lease?: number;
  alone?: boolean;
  tls?: boolean;
}

export const DEFAULT_FPS = 30;
export const DEFAULT_SSH = 'ssh';
export const DEFAULT_REMOTE_COMMAND = 'rayfabric';
const LAST_FRAME = 999_999;

function frameRange(text: string): RenderFlags['frames'] {
  const [, first = '1', last] = /^(?:(\d+)\s*(?:-|–|\.\.)\s*)?(\d+)$/.exec(text.trim()) ?? [];
  const range = { first: Number(first), last: Number(last) };
  if (range.first >= 1 && range.first <= range.last && range.last <= LAST_FRAME) return range;
  throw new InvalidArgumentError(`Expected a count or FIRST-LAST, such as 1-120. Frames run from 1 to ${LAST_FRAME}.`);
}

export const REPORTING_FLAGS: FlagGroup = {
  title: 'Options',
  flags: [
    flag('--json', 'print one JSON object on stdout'),
    flag('--resume <file>', 'continue a checkpoint from elsewhere, or from another version', String),
    flag('--keep-checkpoint', 'keep it when finished, so that a higher --spp adds to it'),
    flag('--watch', 'serve a page that shows the frame as it arrives'),
    flag('--watch-at <host:port>', 'where to serve it', address, 'a free port on loopback'),
  ],
};

export const ANIMATION_FLAGS: FlagGroup = {
  title: 'Animation',
  flags: [
    flag('--frames <count|first-last>', "render a sequence; #### in the output's name takes the number", frameRange),
    flag('--fps <n>', 'frames a second', positive, DEFAULT_FPS),
    flag('--turntable', 'turn the model once over the frames'),
    flag('--turn-frames <n>', 'frames in a full turn', integer(1), 'the last of --frames'),
  ],
};

export const CLUSTER_FLAGS: FlagGroup = {
  title: 'Other machines',
  flags: [
    flag('--listen <host:port>', 'let `rayfabric worker` join here', address),
    flag('--hosts <a,b:threads>', 'start workers through ssh', String),
    flag('--hostfile <file>', 'the same, one host a line', String),
    flag('--ssh <command>', 'how to reach a host', String, DEFAULT_SSH),
    flag('--remote-command <command>', 'how a host starts rayfabric', String, DEFAULT_REMOTE_COMMAND),
    flag('--interface <name>', 'the network to use, such as ib0', String),
    flag('--advertise <host>', 'the address that workers dial', String),
    flag('--lease <seconds>', "silence after which a worker's tiles go to others", positive, DEFAULTS.leaseSeconds),
    flag('--wait <seconds>', 'how long to wait with no workers', number(0), DEFAULTS.waitSeconds),
    NO_TLS_FLAG,
    flag('--alone', 'under srun or mpirun, ignore the other ranks'),
  ],
};
