import { access, constants, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SweepError } from './errors.js';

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

/** Bad luck such as a full disk, and not bad input. */
export function cannotSave(path: string, cause: unknown): Error {
  const { code } = cause as NodeJS.ErrnoException;
  return new Error(`cannot write ${path} (${code}); the same command carries on from what was saved`, { cause });
}
