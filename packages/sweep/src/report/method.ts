import { availableParallelism } from 'node:os';
import { resolveLink } from '@rayfabric/transport';
import { counted, formatNumber, formatRatio, formatSize, formatTime } from '../format.js';
import type { SweepOptions } from '../options.js';
import type { Plan } from '../plan.js';
import { type PreparedScene, regionOf } from '../prepared-scene.js';
import { MAX_COST_SPREAD } from '../profile/measure-costs.js';
import type { FrameShape, Profile } from '../profile/profile.js';
import { isCompleted, type Result } from '../results.js';
import { powerOf } from '../settings.js';

/** What was swept and how, for a reader who was not there. */
export interface Method {
  readonly scene: string;
  /** The frame's size and samples, and the scene's size. */
  readonly frame: string;
  readonly command?: string;
  readonly targetFps?: number;
  /** What must be known before the figures are quoted. */
  readonly caveats: readonly string[];
  readonly paragraphs: readonly string[];
}

const describeFrame = ({ width, height, spp }: FrameShape): string => `${width}x${height} at ${counted(spp, 'sample')}`;

export function methodOf(plan: Plan, options: SweepOptions, results: readonly Result[]): Method {
  const { profile, command, targetFps } = options;
  const { scene, frame, blobBytes } = profile ?? outlineOf(options.prepared as PreparedScene);
  const sceneBytes = blobBytes.reduce((sum, bytes) => sum + bytes, 0);
  return {
    scene,
    frame: `${describeFrame(frame)} a pixel, ${formatSize(sceneBytes)} of packed scene`,
    command,
    targetFps,
    caveats: [...caveatsOf(plan, options, results), ...plan.warnings.map((warning) => `${warning}.`)],
    paragraphs: [...(profile ? describeReplay(plan, profile) : []), ...describeMeasuring(results)],
  };
}

function outlineOf(prepared: PreparedScene): Pick<Profile, 'scene' | 'frame' | 'blobBytes'> {
  const frame = { ...regionOf(prepared), spp: prepared.settings.spp };
  return { scene: prepared.name, frame, blobBytes: prepared.scene.manifest.blobs.map(({ size }) => size) };
}

function caveatsOf({ runs }: Plan, { profile, cluster }: SweepOptions, results: readonly Result[]): string[] {
  const caveats = [];
  if (results.length < runs.length) {
    caveats.push(`Interrupted after ${results.length} of ${runs.length} runs. The same command carries on from there.`);
  }
  if (profile && describeFrame(profile.rendered) !== describeFrame(profile.frame)) {
    caveats.push(`The profile was rendered at ${describeFrame(profile.rendered)}, and is scaled to this frame.`);
  }
  const cores = availableParallelism();
  const isCrowded = runs.some(
    (run) => run.transport !== 'sim' && Math.max(cluster?.threads ?? powerOf(run), run.nodes) > cores,
  );
  if (isCrowded && !cluster?.listen) {
    caveats.push(`Some runs have more threads than this machine's ${counted(cores, 'core')}, and so cannot scale.`);
  }
  const { spread = 1 } = profile?.costs ?? {};
  if (spread > MAX_COST_SPREAD) {
    caveats.push(
      `The costs did not repeat: one varied ${formatRatio(spread)} as it was measured. Delete profile.json, and sweep again on a quiet machine.`,
    );
  }
  const isSimulated = results.some(({ simulated }) => simulated);
  if (isSimulated && profile?.costs.secondsPerHandOver === undefined) {
    caveats.push(
      'The profile has no costs for handing work to threads or for tone mapping, so those are taken to be free.',
    );
  }
  return caveats;
}

function describeReplay({ runs, frames, resident }: Plan, { costs, processor }: Profile): string[] {
  const sequence =
    frames === 1
      ? 'A frame time runs from handing over the scene to the last tile, and so includes delivering the scene.'
      : `Each run is ${resident ? 'of one scene, delivered once' : 'of a new scene for every frame'}. Its rate, latency and ` +
        `plots are of the steady state: ${frames - 1} or more frames that follow a warm-up. The time between frames is ` +
        'less than the latency when frames overlap. The frames all cost the same, and of fewer than 100 the 99th ' +
        'percentile is the slowest.';
  const paragraphs = [
    'Simulated runs replay the real coordinator, scheduler and messaging code over a packet-level model of the fabric. ' +
      `Each tile takes the time that its pixels' counted work needs. ${sequence}`,
    `Costs were measured on ${processor}. A thread of speed 1 does ${formatNumber(costs.workPerSecond / 1e6)} million ` +
      `units of work a second. The coordinator spends ${formatTime(costs.secondsPerMessage)} on a message and ` +
      `${formatTime(costs.decodeSecondsPerByte.f32 * 2 ** 20)} on a MiB of f32 tiles. A node's main thread is charged ` +
      'for its messages and for handing work to its threads, and both ends for registering memory.',
    'Left out: starting the nodes, checking and caching the scene, the time that a sleeping thread takes to wake, ' +
      'threads that compete for memory, the first touch of a new frame, other traffic, and writing the picture. ' +
      'Where a finding rests on a close comparison, its runs were replayed with two more seeds, and the table gives their spread.',
  ];
  if (runs.some(({ transport, link }) => transport === 'sim' && resolveLink(link).tcp)) {
    paragraphs.push(
      'Ethernet links without -RoCE, and calibrated ones, are modelled as TCP on one thread: a rate, a latency, and processor time for each message and ' +
        'byte, which competes with rendering. That leaves out slow start, congestion control and the losses of an ' +
        'incast, encryption and other traffic, so real Ethernet is unlikely to do better.',
    );
  }
  return paragraphs;
}

function describeMeasuring(results: readonly Result[]): string[] {
  const repeats = results.filter(isCompleted).find((run) => !run.simulated)?.repeatSeconds?.length;
  if (repeats === undefined) return [];
  return [
    'Measured runs really render. Each starts its own farm, waits for its nodes, delivers the scene ' +
      `and warms up. Its time between frames is the median of the ${counted(repeats, 'repeat')} that follow.`,
  ];
}
