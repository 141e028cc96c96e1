// A receipt says from what a frame was made, so that a rerun can skip it. Each frame has a file of its own, because the
// jobs of an array write into one folder at once.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { replaceFile } from '@rayfabric/film';
import * as v from 'valibot';
import {
  type Comparison,
  compare,
  differencesIn,
  PROVENANCE,
  type Provenance,
  SETTINGS,
  samplingOf,
} from '../provenance/provenance.js';
import { hashFile } from '../provenance/scene-identity.js';

/** Everything that decides the bytes of a frame's files. */
export interface Recipe {
  provenance: Provenance;
  /** How the samples became pictures. */
  developing: Record<string, unknown>;
}

export interface Receipt extends Recipe {
  /** Of the picture, then its passes. With them, a receipt stops matching when a file is damaged or replaced. */
  sha256: string[];
}

const HASHES = v.array(v.string());
const VERSION_2 = v.object({ version: v.literal(2), provenance: PROVENANCE, developing: SETTINGS, sha256: HASHES });
const VERSION_1 = v.pipe(
  v.object({
    version: v.literal(1),
    recipe: v.looseObject({
      scene: v.object({ root: v.string() }),
      settings: v.looseObject({ spp: v.number() }),
      look: SETTINGS,
    }),
    sha256: HASHES,
  }),
  v.transform(({ recipe, sha256 }): Receipt => {
    const { scene, settings, region, tileFormat, look, ...developing } = recipe;
    const { layers: aovs, ...others } = settings;
    const sampling = samplingOf({ ...others, aovs, region, tileFormat } as Parameters<typeof samplingOf>[0]);
    const provenance = { revision: 1, kernel: '', scene: { packed: scene.root }, sampling, spp: settings.spp };
    return { provenance, developing: { ...look, ...developing }, sha256 };
  }),
);
const RECEIPT = v.pipe(v.string(), v.parseJson(), v.union([VERSION_2, VERSION_1]));

export const receiptFolder = (output: string): string => join(dirname(output), '.rayfabric');

const receiptPath = (output: string): string => join(receiptFolder(output), `${basename(output)}.json`);

export async function writeReceipt(output: string, receipt: Receipt): Promise<void> {
  await mkdir(receiptFolder(output), { recursive: true });
  await replaceFile(receiptPath(output), (draft) =>
    writeFile(draft, `${JSON.stringify({ version: 2, ...receipt })}\n`),
  );
}

/**
 * Undefined unless `files`, a frame's picture and then its passes, are as a receipt says, and nothing is known to
 * differ between its recipe and this one. Whatever is missing or unreadable is rendered again.
 */
export async function findFinished(
  files: readonly string[],
  { provenance, developing }: Recipe,
): Promise<(Comparison & { sha256: string[] }) | undefined> {
  const text = await readFile(receiptPath(files[0]), 'utf8').catch(() => undefined);
  const { success, output: stored } = v.safeParse(RECEIPT, text);
  if (!success || stored.provenance.spp !== provenance.spp) return undefined;
  const comparison = compare(stored.provenance, provenance);
  if (comparison.differences.length + differencesIn(stored.developing, developing).length > 0) return undefined;
  const sha256 = await Promise.all(files.map(hashFile)).catch(() => undefined);
  return sha256 && String(sha256) === String(stored.sha256) ? { ...comparison, sha256 } : undefined;
}
