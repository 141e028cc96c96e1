import { describeScene, loadScene, type SceneDescription, type Vector } from '@rayfabric/scene';
import { estimateMemory } from '@rayfabric/tracer';
import { Command } from 'commander';
import { addFlags, keyOf } from '../flags/flag.js';
import { SCENE_FLAGS } from '../flags/picture.js';
import { print, printJson, warn } from '../terminal/output.js';
import { formatTable } from '../terminal/table.js';
import { formatBytes, formatSeconds } from '../terminal/units.js';

interface InfoOptions {
  variant?: string;
  maxTextureSize?: number;
  json?: boolean;
}

type Report = SceneDescription & { memoryBytes: number };
type Row = (string | number)[];

export function infoCommand(): Command {
  const flags = SCENE_FLAGS.flags.filter((flag) => ['variant', 'maxTextureSize'].includes(keyOf(flag)));
  return addFlags(new Command('info'), { title: 'Scene', flags })
    .description("List a scene's cameras, lights, animations, variants, bounds and the memory that it needs.")
    .argument('<scene>', 'a glTF, GLB, OBJ, PLY or STL file, or a three.js module')
    .option('--json', 'print one JSON object on stdout')
    .addHelpText('after', '\nExample:\n  rayfabric info model.glb')
    .action(run);
}

async function run(path: string, { variant, maxTextureSize, json }: InfoOptions): Promise<void> {
  // Loaded here, so that the other commands start without three.
  const { SceneFlattener } = await import('@rayfabric/scene/flatten');
  const scene = await loadScene(path, { variant, onWarning: warn });
  const flat = await new SceneFlattener(scene, { aspect: 1, maxTextureSize, onWarning: warn }).flatten();
  const report = { ...(await describeScene(scene, flat)), memoryBytes: estimateMemory(flat) };
  if (json) printJson(report);
  else print(`${[summaryOf(report), ...listsOf(report)].join('\n\n')}\n`);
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
    memory: `about ${formatBytes(report.memoryBytes)} on each machine`,
  };
  return Object.entries(lines)
    .map(([name, value]) => `${name.padEnd(10)} ${value}`)
    .join('\n');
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
