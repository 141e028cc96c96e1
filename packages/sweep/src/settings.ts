import type { TileFormat } from '@rayfabric/film';
import { resolveLink, type TransportOptions } from '@rayfabric/transport';
import { counted, formatSize } from './format.js';

/** What the farm does with the transport. */
export interface FarmSettings {
  nodes: number;
  /** Default 1. */
  nodeThreads?: number;
  /** A simulated thread's speed against this machine's. A mix, such as `1:1:4`, is dealt out to the nodes in turn. */
  nodeSpeed?: number | string;
  tile?: number;
  tilesInFlight?: number;
  tileFormat?: TileFormat | 'display';
  /** The simulated coordinator's speed against this machine's. */
  coordinatorSpeed?: number;
  /** The topology's machines, with commas between them. The first is the coordinator's. */
  machines?: string;
  /** Frames in progress at a time. Default 1. */
  framesInFlight?: number;
}

/** One combination, spelled as the command's flags are, in camel case. */
export type Settings = FarmSettings & TransportOptions & { link?: string };

export type SettingName = keyof Settings;

/** The values to try for each setting. Every combination is run. */
export type Grid = { readonly [Name in SettingName]?: readonly NonNullable<Settings[Name]>[] };

const BYTE_SETTINGS: readonly SettingName[] = ['poolBytes', 'eagerThreshold'];

export const flagOf = (name: SettingName): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

export function formatValue(name: SettingName, value: Settings[SettingName]): string {
  if (value === undefined) return '-';
  return BYTE_SETTINGS.includes(name) ? formatSize(value as number) : String(value);
}

/** Such as `--link HDR --queues 2`. The nodes are left out. */
export function asFlags(settings: Settings, names: readonly SettingName[]): string {
  return names
    .filter((name) => name !== 'nodes' && settings[name] !== undefined)
    .map((name) => `${flagOf(name)} ${formatValue(name, settings[name]).replace(/ (?=(.i)?B$)/, '')}`)
    .join(' ');
}

/** Such as `64 nodes, --link HDR --queues 2`. */
export function describeSettings(settings: Settings, names: readonly SettingName[]): string {
  return [counted(settings.nodes, 'node'), asFlags(settings, names)].filter(Boolean).join(', ');
}

export function transportOptionsOf(settings: Settings): TransportOptions {
  const { nodes, nodeThreads, nodeSpeed, tile, tilesInFlight, tileFormat, ...rest } = settings;
  const { framesInFlight, coordinatorSpeed, machines, ...transport } = rest;
  return transport;
}

/** The threads of each node, and their speed. */
export function nodesOf({ nodes, nodeThreads = 1, nodeSpeed = 1 }: Settings): { threads: number; speed: number }[] {
  const speeds = String(nodeSpeed).split(':').map(Number);
  return Array.from({ length: nodes }, (_, node) => ({ threads: nodeThreads, speed: speeds[node % speeds.length] }));
}

/** How many threads of this machine the nodes are worth together. */
export function powerOf(settings: Settings): number {
  return nodesOf(settings).reduce((sum, { threads, speed }) => sum + threads * speed, 0);
}

export type Link = ReturnType<typeof resolveLink>;

const links = new Map<string | undefined, Link>();

/** A calibration's file is read once. */
export function linkOf({ link }: Settings): Link {
  links.set(link, links.get(link) ?? resolveLink(link));
  return links.get(link) as Link;
}
