// The files that a render writes: a picture, and its passes beside it.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, extname, resolve } from 'node:path';
import {
  checkOutput,
  describeFileError,
  type FileOptions,
  type Film,
  formatOf,
  isDiskFull,
  type Pass,
  removeAbandonedDrafts,
  type ShotFacts,
  writeImage,
} from '@rayfabric/film';
import type { CheckedOptions } from './check-options.js';
import { CHECKPOINT_NAME } from './checkpoint/slots.js';
import { OptionError } from './errors.js';

export interface SaveOptions extends FileOptions {
  passes?: readonly Pass[];
  multilayer?: boolean;
  facts?: ShotFacts;
}

/** The picture, then its passes: `shot.png` has its depth in `shot.depth.png`. */
export function outputFiles(output: string, { passes = [], multilayer }: SaveOptions): string[] {
  if (multilayer) return [output];
  const extension = extname(output);
  const stem = output.slice(0, output.length - extension.length);
  return [output, ...passes.map((pass) => `${stem}.${pass}${extension}`)];
}

/** Makes the picture's folder, and throws now for whatever would stop the picture or its passes from being saved. */
export async function checkOutputs(output: string, options: CheckedOptions): Promise<void> {
  const { width, height } = options.region ?? options;
  const { transparent, bitDepth, passes, multilayer } = options;
  formatOf(output);
  await mkdir(dirname(output), { recursive: true }).catch((error: Error) => {
    throw new OptionError(`cannot make the folder for ${output}: ${describeFileError(error)}`);
  });
  await removeAbandonedDrafts(dirname(output));
  for (const path of outputFiles(output, options)) {
    await checkOutput(path, { width, height, transparent, bitDepth, passes, multilayer }).catch((error) => {
      // A checkpoint gives up its room when the picture needs it.
      if (!(isDiskFull(error) && hasCheckpoints(dirname(output)))) throw error;
    });
  }
}

/** Throws if writing one of `outputs` would replace one of `inputs`, whatever links or spellings lead to them. */
export function checkNotInputs(outputs: readonly string[], inputs: readonly string[]): void {
  let inputsById: Map<string | undefined, string> | undefined;
  for (const output of outputs) {
    const id = idOf(output);
    if (id === undefined) continue;
    inputsById ??= new Map(inputs.map((input) => [idOf(input), input]));
    const input = inputsById.get(id);
    if (input === undefined) continue;
    const alias = resolve(input) === resolve(output) ? '' : `${input}, `;
    throw new OptionError(`${output} is ${alias}one of the files that this job reads; choose another output`);
  }
}

/** The picture comes last, so that whoever waits for it finds its passes. Resolves with `outputFiles`. */
export async function saveOutputs(
  film: Film,
  output: string,
  options: SaveOptions,
  onDraft?: (draft: string, index: number) => Promise<void>,
): Promise<string[]> {
  const files = outputFiles(output, options);
  if (options.multilayer && formatOf(output).name !== 'exr')
    throw new OptionError(`${output}: multilayer needs a name that ends in .exr`);
  for (const [index, path] of [...files.entries()].reverse()) {
    const inspect = onDraft && ((draft: string) => onDraft(draft, index));
    await writeImage(path, film, { ...options, pass: options.passes?.[index - 1], onDraft: inspect });
  }
  return files;
}

const hasCheckpoints = (folder: string): boolean => readdirSync(folder).some((name) => CHECKPOINT_NAME.test(name));

/** Undefined if there is no such file. */
function idOf(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}:${ino}`;
}
