import { openSceneCache } from '@rayfabric/library';
import { describeScene, loadScene, type SceneDescription, streamingSizes, type Vector } from '@rayfabric/scene';
import { type BlobFiles, defaultMemory, estimateMemory, residentBytes } from '@rayfabric/tracer';
import { estimatePackedBytes, streamingInto } from '@rayfabric/tracer/packing';
import { Command } from 'commander';
import { CACHE_FLAGS } from '../flags/cache.js';
import { addFlags, keyOf } from '../flags/flag.js';
import { MEMORY_FLAG } from '../flags/memory.js';
import { SCENE_FLAGS } from '../flags/picture.js';
import { interruption } from '../terminal/interruption.js';
import { print, printJson, warn } from '../terminal/output.js';
import { formatTable } from '../terminal/table.js';
import { formatBytes, formatSeconds } from '../terminal/units.js';

interface InfoOptions {
  variant?: string;
  maxTextureSize?: number;
  memory?: number;
  cache?: string;
  cacheSize?: number;
  json?: boolean;
}

interface Report extends SceneDescription {
  /** The peak while it is packed, if it is resident. */
  memoryBytes: number;
  packedBytes: number;
  /** The most that a resident scene may take, packed. */
  residentLimitBytes: number;
  resident: boolean;
}

type Row = (string | number)[];

export function infoCommand(): Command {
  const flags = SCENE_FLAGS.flags.filter((flag) => ['variant', 'maxTextureSize'].includes(keyOf(flag)));
  return addFlags(
    new Command('info'),
    { title: 'Scene', flags },
    { title: 'Memory', flags: [MEMORY_FLAG, ...CACHE_FLAGS] },
  )
    .description("List a scene's cameras, lights, animations, variants, bounds and the memory that it needs.")
    .argument('<scene>', 'a glTF, GLB, OBJ, PLY or STL file, or a three.js module')
    .option('--json', 'print one JSON object on stdout')
    .addHelpText('after', '\nExample:\n  rayfabric info model.glb')
    .action(run);
}

async function run(path: string, options: InfoOptions): Promise<void> {
  // A signal's own ending would leave a temporary cache behind.
  const signal = interruption();
  signal.addEventListener('abort', () => process.exit(signal.reason.exitCode));
  const cache = openSceneCache({ ...options, onWarning: warn });
  const report = await reportOn(path, options, cache.files).finally(cache.close);
  if (options.json) printJson(report);
  else print(`${[summaryOf(report), ...listsOf(report)].join('\n\n')}\n`);
}

async function reportOn(
  path: string,
  { variant, maxTextureSize, memory }: InfoOptions,
  files: BlobFiles,
): Promise<Report> {
  // Loaded here, so that the other commands start without three.
  const { SceneFlattener } = await import('@rayfabric/scene/flatten');
  const sizes = streamingSizes();
  const scene = await loadScene(path, { variant, streaming: streamingInto(files, sizes), onWarning: warn });
  const options = { aspect: 1, maxTextureSize, maxDecodedBytes: sizes.textureBytes, onWarning: warn };
  const flat = await new SceneFlattener(scene, options).flatten();
  const [packedBytes, residentLimitBytes] = [estimatePackedBytes(flat), residentBytes(memory ?? defaultMemory())];
  const needs = { memoryBytes: estimateMemory(flat), packedBytes, residentLimitBytes };
  return { ...(await describeScene(scene, flat)), ...needs, resident: packedBytes <= residentLimitBytes };
}

const count = (value: number): string => value.toLocaleString('en-US');
const figure = (value: number): number => Number(value.toPrecision(5));
/** As --look-from and --look-at take it. */
const point = (vector: Vector): string => vector.map(figure).join(',');

function summaryOf({ textures, bounds, ...report }: Report): string {
  const textureSizes = ` (${formatBytes(textures.bytes)}, up to ${textures.longestSide} pixels a side)`;
  const lines = {
    triangles: `${count(report.triangles)} drawn, ${count(report.uniqueTriangles)} stored`,
    meshes: `${count(report.instances)} drawn, ${count(report.meshes)} stored`,
    materials: `${count(report.materials)} (${count(report.emissiveMaterials)} emissive)`,
    textures: `${count(textures.count)}${textures.count > 0 ? textureSizes : ''}`,
    bounds: bounds ? `${point(bounds.min)} to ${point(bounds.max)}` : 'empty',
    memory: memoryOf(report),
  };
  return Object.entries(lines)
    .map(([name, value]) => `${name.padEnd(10)} ${value}`)
    .join('\n');
}

/** The size of a BVH is known only when it has been built, and the estimate errs high. */
const ESTIMATE_MARGIN = 1.2;

function memoryOf(report: Pick<Report, 'memoryBytes' | 'packedBytes' | 'residentLimitBytes' | 'resident'>): string {
  if (report.resident) return `about ${formatBytes(report.memoryBytes)} on each machine; it will be resident`;
  const isClose = report.packedBytes < ESTIMATE_MARGIN * report.residentLimitBytes;
  const [packed, limit] = [report.packedBytes, report.residentLimitBytes].map((bytes) => formatBytes(bytes));
  return `about ${packed} when packed; it will ${isClose ? 'probably ' : ''}be paged, since a resident scene may take ${limit}`;
}

function listsOf({ cameras, lights, animations, variants }: Report): string[] {
  const list = (kind: string, header: string[], rows: Row[]): string =>
    rows.length === 0
      ? `no ${kind}s`
      : formatTable(
          [kind, 'name', ...header],
          rows.map((row, index) => [index, ...row]),
        );
  const lens = (fovDegrees?: number): string =>
    fovDegrees === undefined ? 'orthographic' : `perspective, ${figure(fovDegrees)}°`;
  return [
    list(
      'camera',
      ['lens', 'position'],
      cameras.map(({ name, fovDegrees, position }) => [name, lens(fovDegrees), point(position)]),
    ),
    list(
      'light',
      ['kind', 'intensity', 'position'],
      lights.map(({ name, kind, intensity, position }) => [name, kind, figure(intensity), point(position)]),
    ),
    list(
      'animation',
      ['length'],
      animations.map(({ name, seconds }) => [name, formatSeconds(seconds)]),
    ),
    list(
      'variant',
      [],
      variants.map((name) => [name]),
    ),
  ];
}
