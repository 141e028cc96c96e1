import { access, constants, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SweepError } from './errors.js';

export const filesOfSweep = (folder: string): string[] =>
  ['report.html', 'results.csv', 'results.json', 'profile.json'].map((name) => join(folder, name));

/** Makes the folder, and throws now if nothing could be saved in it. */
export async function prepareFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new SweepError('unwritable', `cannot write in the folder ${folder} (${code}); choose another with -o`);
  }
}

/** Each file is whole or untouched, however the process ends. */
export async function saveFiles(folder: string, files: Readonly<Record<string, string>>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    const draft = `${path}.partial`;
    try {
      await writeFile(draft, text);
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw cannotSave(path, error);
    }
  }
}

export function cannotSave(path: string, cause: unknown): SweepError {
  const { code } = cause as NodeJS.ErrnoException;
  const message = `cannot write ${path} (${code}); the same command carries on from what was saved`;
  return new SweepError('cannot-save', message, { cause });
}
