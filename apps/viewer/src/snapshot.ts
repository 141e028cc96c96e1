/** Everything that the page shows, sent whole each time, so that a page opened late misses nothing. */
export interface Snapshot {
  title: string;
  /** Size, samples and transport, in words. */
  summary: string;
  state: 'loading' | 'rendering' | 'finished' | 'stopped';
  /** Whether the nodes share one machine's threads on the simulated fabric. */
  simulated: boolean;
  /** Of the frame being shown, from 0 to 1. */
  fraction: number;
  elapsedSeconds: number;
  /** The fewest samples that any pixel of the preview has. */
  samplesPerPixel: number;
  nodes: NodeView[];
  /** The latest, oldest first. */
  events: EventView[];
  /** The frame's size in pixels, and data URLs of its preview and of a map of which node last worked where. */
  picture?: { width: number; height: number; image: string; owners: string };
}

export interface NodeView {
  id: number;
  name: string;
  /** As in the map. */
  color: string;
  threads: number;
  connected: boolean;
  tiles: number;
  /** Over the last few seconds of wall time. */
  samplesPerSecond: number;
}

export interface EventView {
  seconds: number;
  kind: 'join' | 'failure' | 'note';
  text: string;
}
