import { InvalidArgumentError } from 'commander';
import type { ClusterFlags } from '../../flags/cluster.js';
import { type FlagGroup, flag } from '../../flags/flag.js';
import { type Address, address, integer, positive } from '../../flags/parsers.js';

/** The flags that `render` alone takes. */
export interface RenderFlags extends ClusterFlags {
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
}

export const DEFAULT_FPS = 30;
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
