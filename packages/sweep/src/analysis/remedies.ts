import { tileBytes } from '@rayfabric/film';
import { linkOf, type SettingName, type Settings } from '../settings.js';

/** A change to one setting that may ease a bottleneck. */
export interface Remedy {
  readonly setting: SettingName;
  /** Words that follow "try". */
  readonly text: string;
  /** Higher for settings that have made more of this change. */
  rank(settings: Settings): number;
  /** Whether the change can be made from these settings. Default: true. */
  appliesTo?(settings: Settings): boolean;
}

const MAX_GIGABITS_PER_SECOND = 800;
/** Automatic tiles are already cut to suit the threads and the coordinator. */
const hasFixedTiles = (settings: Settings): boolean => settings.tile !== undefined && hasTiles(settings);
const hasTiles = ({ tileFormat }: Settings): boolean => tileFormat !== 'display';
const bytesPerChannel = ({ tileFormat = 'f32' }: Settings): number =>
  tileFormat === 'display' ? 1 : tileBytes(1, tileFormat);

export const REMEDIES = {
  fasterLink: {
    setting: 'link',
    text: 'a faster --link',
    rank: (settings) => linkOf(settings).gigabitsPerSecond,
    appliesTo: (settings) => linkOf(settings).gigabitsPerSecond < MAX_GIGABITS_PER_SECOND,
  },
  rdma: {
    setting: 'link',
    text: 'a RoCE or InfiniBand --link',
    rank: (settings) => Number(linkOf(settings).protocol !== 'tcp'),
    appliesTo: (settings) => linkOf(settings).protocol === 'tcp',
  },
  smallerFormat: {
    setting: 'tileFormat',
    text: 'a smaller --tile-format',
    rank: (settings) => -bytesPerChannel(settings),
    appliesTo: (settings) => bytesPerChannel(settings) > 1,
  },
  display: {
    setting: 'tileFormat',
    text: '--tile-format display, for frames that are only looked at',
    rank: (settings) => Number(!hasTiles(settings)),
    appliesTo: hasTiles,
  },
  largerTiles: { setting: 'tile', text: 'a larger --tile', rank: ({ tile = 0 }) => tile, appliesTo: hasFixedTiles },
  smallerTiles: { setting: 'tile', text: 'a smaller --tile', rank: ({ tile = 0 }) => -tile, appliesTo: hasFixedTiles },
  moreTilesInFlight: {
    setting: 'tilesInFlight',
    text: 'more --tiles-in-flight',
    rank: ({ tilesInFlight = 0 }) => tilesInFlight,
    appliesTo: hasTiles,
  },
  overlap: {
    setting: 'framesInFlight',
    text: '--frames with more --frames-in-flight',
    rank: ({ framesInFlight = 1 }) => framesInFlight,
  },
  fasterCoordinator: {
    setting: 'coordinatorSpeed',
    text: 'a higher --coordinator-speed',
    rank: ({ coordinatorSpeed = 1 }) => coordinatorSpeed,
  },
} satisfies Record<string, Remedy>;
