import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'sweep-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const FREE = { f32: 0, f16: 0, rgba8: 0 };

/** A frame of even cost that takes one thread `seconds`, with fixed rates and a coordinator that costs nothing. */
export function evenProfile({ seconds = 1, width = 128, height = 128, sceneBytes = 1000, costs = {} } = {}) {
  return {
    format: 'rayfabric-profile',
    version: 1,
    scene: 'even',
    source: 'test',
    processor: 'none',
    frame: { width, height, spp: 1 },
    rendered: { width: 1, height: 1, spp: 1 },
    channels: 4,
    blobBytes: [sceneBytes],
    costs: {
      workPerSecond: (width * height) / seconds,
      secondsPerMessage: 0,
      decodeSecondsPerByte: FREE,
      encodeSecondsPerByte: FREE,
      ...costs,
    },
    work: [1],
  };
}
