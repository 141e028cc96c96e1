import { readFile } from 'node:fs/promises';
import { FarmError } from '../errors.js';

export interface Host {
  /** As ssh takes it: a name, an alias or `user@name`. */
  destination: string;
  /** Default: all that the host has. */
  threads?: number;
}

// No leading dash, which ssh would take for an option.
const DESTINATION = /[\p{L}\p{N}_][\p{L}\p{N}_.@%+-]*|(?:[\w.-]+@)?\[[\da-f:.%\w]+\]/u.source;
const ENTRY = new RegExp(
  `^(${DESTINATION})(?:(?::|\\s+slots\\s*=\\s*|\\s+)([1-9]\\d{0,2}))?(?:\\s+max[-_]slots=\\d+)?$`,
  'iu',
);

/** `a,b:8,user@c`, where a number is that host's threads. */
export function parseHosts(list: string): Host[] {
  const entries = list.split(',').filter((entry) => entry.trim());
  return merge(
    entries.map((entry) => parseEntry(entry, '--hosts')),
    '--hosts',
  );
}

/** One host a line, as `name`, `name:8`, `name 8` or Open MPI's `name slots=8`, with `#` comments. */
export async function readHostFile(path: string): Promise<Host[]> {
  const text = await readFile(path, 'utf8').catch((error: Error) => {
    throw new FarmError('bad-host', `cannot read the host file ${path}: ${error.message}`);
  });
  const hosts = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const entry = line.replace(/#.*/, '');
    return entry.trim() ? [parseEntry(entry, `${path}, line ${index + 1}`)] : [];
  });
  return merge(hosts, path);
}

function parseEntry(entry: string, place: string): Host {
  const [, destination, threads] = ENTRY.exec(entry.trim()) ?? [];
  if (destination)
    return { destination: destination.replace(/[[\]]/g, ''), threads: threads ? Number(threads) : undefined };
  const hint = entry.includes('\0')
    ? 'save the file as UTF-8'
    : 'expected HOST or HOST:THREADS (below 1000); give a port with --ssh "ssh -p PORT"';
  throw new FarmError('bad-host', `${place}: ${JSON.stringify(entry.trim().slice(0, 80))} is not a host; ${hint}`);
}

/** Batch systems list a host once for each of its slots, and one worker with all of them shares one copy of the scene. */
function merge(hosts: readonly Host[], place: string): Host[] {
  if (hosts.length === 0) throw new FarmError('bad-host', `${place} names no host`);
  const merged = new Map<string, Host>();
  for (const { destination, threads } of hosts) {
    const earlier = merged.get(destination);
    merged.set(destination, { destination, threads: earlier ? (earlier.threads ?? 1) + (threads ?? 1) : threads });
  }
  return [...merged.values()];
}

export function isLoopback({ destination }: Host): boolean {
  return /^(.*@)?(localhost|127(\.\d+){3}|::1)$/i.test(destination);
}
