import type { Memory } from '../../verbs/memory.js';
import { type DownloadHost, withdrawn } from './download.js';

const PART_BYTES = 4 << 20;

/** Pulls a blob from the root a part at a time. The next part is asked for only when the last has been taken. */
export async function* streamBlob(
  host: DownloadHost,
  name: string,
  byteLength: number,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  // One buffer, and a copy of it for the caller, since new memory would be registered for every part.
  const landing = new Uint8Array(Math.min(PART_BYTES, byteLength));
  for (let offset = 0; offset < byteLength; ) {
    const length = await pull(landing.subarray(0, byteLength - offset), offset);
    offset += length;
    yield landing.slice(0, length);
  }

  async function pull(memory: Memory, offset: number): Promise<number> {
    const { address, rkey, length, revoke } = await host.root.grant(memory, signal);
    const terms = { id: host.nextPullId(), offset, end: offset + length, address, rkey, chunkBytes: length };
    const answer = await host.root.request({ type: 'pull', name, byteLength, ...terms }).finally(revoke);
    if (answer.header !== true) throw withdrawn(name);
    host.root.countWritten(length);
    return length;
  }
}
