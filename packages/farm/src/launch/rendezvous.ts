// The ranks of one launch meet in an owner-only folder inside their shared working folder.
import { createHash } from 'node:crypto';
import { lstat, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FarmError } from '../errors.js';

const POLL_MS = 100;
const OWNER_ONLY_FOLDER = 0o700;
const OWNER_ONLY_FILE = 0o600;
const OTHERS_BITS = 0o077;

export class Rendezvous {
  private constructor(readonly folder: string) {}

  /** `key` is whatever tells this launch from another in the same folder. Any rank may come first. */
  static async open(parent: string, key: readonly string[]): Promise<Rendezvous> {
    const digest = createHash('sha256').update(JSON.stringify(key)).digest('hex');
    const folder = resolve(parent, `.rayfabric-rendezvous-${digest.slice(0, 16)}`);
    const refuse = (reason: string): FarmError =>
      new FarmError('unsafe-rendezvous', `the ranks cannot meet in ${folder}: ${reason}`);
    await mkdir(folder, { mode: OWNER_ONLY_FOLDER }).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw refuse(`${error.code}; run from a shared folder that you can write to`);
    });
    // Its name can be guessed, so another user may have made it first, to read the token or to plant an address.
    const found = await lstat(folder);
    if (!found.isDirectory() || found.uid !== process.getuid?.() || found.mode & OTHERS_BITS) {
      throw refuse('it is not yours alone; remove it, or run from another folder');
    }
    return new Rendezvous(folder);
  }

  /** Others see all of the note or none of it. */
  async post(name: string, text = ''): Promise<void> {
    const draft = join(this.folder, `draft-${name}`);
    await writeFile(draft, text, { mode: OWNER_ONLY_FILE });
    await rename(draft, join(this.folder, name));
  }

  read(name: string): Promise<string> {
    return readFile(join(this.folder, name), 'utf8');
  }

  /** Undefined if the folder has gone. */
  list(): Promise<string[] | undefined> {
    return readdir(this.folder).catch(() => undefined);
  }

  async withdraw(name: string): Promise<void> {
    await rm(join(this.folder, name), { force: true });
  }

  /**
   * The names of the notes, once `ready` accepts them, the folder has gone (undefined), or the time is up. It lists the
   * folder rather than trying a name, since NFS remembers for up to a minute that a name was missing.
   */
  async waitFor(
    ready: (names: string[]) => boolean,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<string[] | undefined> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const names = await this.list();
      if (!names || ready(names) || performance.now() >= deadline || signal?.aborted) return names;
      await sleep(POLL_MS);
    }
  }

  async remove(): Promise<void> {
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
