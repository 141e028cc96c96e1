// Several variants, cameras or azimuths make a batch: a picture or a sequence for each combination.
import { extname } from 'node:path';
import type { RenderOptions } from '@rayfabric/library';
import { findChoice } from '../../flags/parsers.js';
import { UsageError } from '../../usage-error.js';
import type { RenderFlags } from './flags.js';

type Axis = 'variant' | 'camera' | 'azimuth';

export interface Take {
  choices: Pick<RenderOptions, Axis>;
  output: string;
}

export interface SceneNames {
  variants: readonly string[];
  /** What each camera answers to, its usual name first. */
  cameras: readonly (readonly string[])[];
}

interface Choice {
  value: string | number | undefined;
  label: string;
}

const isSeveral = (text?: string): boolean =>
  text !== undefined && (text.includes(',') || Boolean(findChoice(text, ['all'])));

/** Whether the takes cannot be told without the scene's names. */
export const needsNames = ({ variant, camera }: RenderFlags): boolean => isSeveral(variant) || isSeveral(camera);

export function takesOf(flags: RenderFlags, { variants, cameras }: SceneNames = { variants: [], cameras: [] }): Take[] {
  const axes: [Axis, Choice[]][] = [
    [
      'variant',
      choicesOf(
        'variant',
        flags.variant,
        variants.map((name) => [name]),
      ),
    ],
    ['camera', choicesOf('camera', flags.camera, cameras)],
    ['azimuth', (flags.azimuth ?? [undefined]).map((value) => ({ value, label: String(value ?? '') }))],
  ];
  let takes: Take[] = [{ choices: {}, output: flags.output }];
  for (const [axis, choices] of axes) {
    const labels = fileLabels(choices);
    const isNamed = choices.length > 1 || (flags.output.includes(`{${axis}}`) && choices[0].value !== undefined);
    takes = takes.flatMap((take) =>
      choices.map(({ value }, index) => ({
        choices: { ...take.choices, [axis]: value },
        output: isNamed ? labelled(take.output, axis, labels[index]) : take.output,
      })),
    );
  }
  return takes;
}

/** A name that the scene has wins over its reading as a list. */
function choicesOf(kind: Axis, text: string | undefined, names: SceneNames['cameras']): Choice[] {
  if (text === undefined || !isSeveral(text) || names.flat().includes(text))
    return [{ value: text, label: text ?? '' }];
  if (text.includes(',')) return text.split(',').map((item) => ({ value: item.trim(), label: item.trim() }));
  if (names.length === 0) throw new UsageError(`--${kind} all: the scene has no ${kind}s`);
  return names.map(([name], index) => ({ value: index, label: name || String(index) }));
}

/** Safe in a file's name, and distinct even where letter case is not. */
function fileLabels(choices: readonly Choice[]): string[] {
  const taken = new Set<string>();
  return choices.map(({ label }) => {
    const stem = label.normalize().replace(/[^\p{L}\p{N}.-]+|^\.+/gu, '_');
    let name = stem;
    for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${stem}_${count}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

function labelled(output: string, axis: Axis, label: string): string {
  if (output.includes(`{${axis}}`)) return output.replaceAll(`{${axis}}`, label);
  const extension = extname(output);
  return `${output.slice(0, output.length - extension.length)}-${label}${extension}`;
}
