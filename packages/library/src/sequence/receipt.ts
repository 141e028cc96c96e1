// A receipt says from what a frame was made, so that a rerun can skip it. Each frame has a file of its own, because the
// jobs of an array write into one folder at once.
import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

const RECEIPT_VERSION = 1;

function receiptPath(output: string): string {
  return join(dirname(output), '.rayfabric', `${basename(output)}.json`);
}

/** Holding the files' own hashes, it stops matching when one of them is damaged or replaced. */
async function receiptFor(files: readonly string[], recipe: object): Promise<string> {
  const sha256 = await Promise.all(
    files.map(async (file) =>
      createHash('sha256')
        .update(await readFile(file))
        .digest('hex'),
    ),
  );
  return `${JSON.stringify({ version: RECEIPT_VERSION, recipe, sha256 })}\n`;
}

/** `files` is a frame's picture, then its passes. `recipe` is everything that decides their bytes. */
export async function writeReceipt(files: readonly string[], recipe: object): Promise<void> {
  const path = receiptPath(files[0]);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, await receiptFor(files, recipe));
}

export async function hasReceipt(files: readonly string[], recipe: object): Promise<boolean> {
  try {
    return (await readFile(receiptPath(files[0]), 'utf8')) === (await receiptFor(files, recipe));
  } catch {
    // Whatever is missing or unreadable is rendered again.
    return false;
  }
}
