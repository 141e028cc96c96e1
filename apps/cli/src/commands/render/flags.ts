import { DEFAULTS } from '@rayfabric/library';
import { InvalidArgumentError } from 'commander';
import type { ClusterFlags } from '../../flags/cluster.js';
import { type FlagGroup, flag, keyOf } from '../../flags/flag.js';
import { type Address, address, findChoice, integer, list, number, positive } from '../../flags/parsers.js';
import { CAMERA_FLAGS, SCENE_FLAGS } from '../../flags/picture.js';

/** The flags that `render` alone takes. */
export interface RenderFlags extends ClusterFlags {
  output: string;
  resume?: string;
  keepCheckpoint?: boolean;
  json?: boolean;
  watch?: boolean;
  watchAt?: Address;
  multilayer?: boolean;
  /** With these three, several make a batch. */
  camera?: string;
  variant?: string;
  azimuth?: number[];
  frames?: { first: number; last: number } | 'all';
  fps?: number;
  frameOffset?: number;
  shutter?: number;
  turntable?: boolean;
  turnFrames?: number;
}

const LAST_FRAME = 999_999;

function frameRange(text: string): RenderFlags['frames'] {
  if (findChoice(text, ['all'])) return 'all';
  const [, first = '1', last] = /^(?:(\d+)\s*(?:-|–|\.\.)\s*)?(\d+)$/.exec(text.trim()) ?? [];
  const range = { first: Number(first), last: Number(last) };
  if (range.first >= 1 && range.first <= range.last && range.last <= LAST_FRAME) return range;
  throw new InvalidArgumentError(
    `Expected a count, FIRST-LAST such as 1-120, or all. Frames run from 1 to ${LAST_FRAME}.`,
  );
}

export const REPORTING_FLAGS: FlagGroup = {
  title: 'Options',
  flags: [
    flag('--json', 'print one JSON object on stdout'),
    flag('--multilayer', 'put the picture, Z and the passes in one EXR'),
    flag('--resume <file>', 'continue a checkpoint from elsewhere, or from another version', String),
    flag('--keep-checkpoint', 'keep it when finished, so that a higher --spp adds to it'),
    flag('--watch', 'serve a page that shows the frame as it arrives'),
    flag('--watch-at <host:port>', 'where to serve it', address, 'a free port on loopback'),
  ],
};

export const ANIMATION_FLAGS: FlagGroup = {
  title: 'Animation',
  flags: [
    flag(
      '--frames <count|first-last|all>',
      "render a sequence; #### in the output's name takes the number",
      frameRange,
    ),
    flag('--fps <n>', 'frames a second', positive, `${DEFAULTS.fps}, or a .blend file's`),
    flag('--frame-offset <n>', 'frames by which to run the animation ahead', number(), 0),
    flag('--shutter <frames>', 'motion blur; film has 0.5', number(0), 0),
    flag('--turntable', 'turn the model once over the frames'),
    flag('--turn-frames <n>', 'frames in a full turn', integer(1), 'the last of --frames'),
  ],
};

const BATCH_FLAGS = [
  flag('--camera <names|all>', "of the scene's, by name or index, or auto; several make a batch", String, 'the first'),
  flag(
    '--azimuth <degrees>',
    'of the automatic camera: 0 is in front, 90 on the +x side; several make a batch',
    list(number()),
  ),
  flag('--variant <names|all>', 'glTF material variants, by name or index; several make a batch', String),
];

/** The flags of the camera and the scene, some of which here take lists. */
export const STAGING_FLAGS: FlagGroup[] = [CAMERA_FLAGS, SCENE_FLAGS].map(({ title, flags }) => ({
  title,
  flags: flags.map((own) => BATCH_FLAGS.find((several) => keyOf(several) === keyOf(own)) ?? own),
}));
