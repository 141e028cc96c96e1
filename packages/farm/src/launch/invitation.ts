import { hostname, networkInterfaces } from 'node:os';
import type { TransportOptions } from '@rayfabric/transport';
import { hostAndPort } from '../addresses.js';
import type { WorkerOptions } from '../api.js';
import { FarmError } from '../errors.js';

const LAUNCH_VERSION = 2;

/** All that a launched worker needs in order to join. It holds the token, so it travels only by a private channel. */
export interface Invitation {
  port: number;
  token: string;
  transport: TransportOptions;
  tls?: boolean;
  /** The coordinator's host name. */
  hostname: string;
  /** The host to dial, when the user has chosen one. */
  advertise?: string;
  /** The network interface on which workers reach each other, when the user has chosen one. */
  interface?: string;
  /** For each worker; by default its share of its host. */
  threads?: number;
  /** The most that each worker is to hold of a scene, when the user has chosen. */
  memory?: number;
  /** The devices that each worker is to render on, as `--gpu` names them. */
  gpu?: string;
}

/** An invitation or a question, as one line. */
export function encodeLine(content: object): string {
  return `${JSON.stringify({ version: LAUNCH_VERSION, ...content })}\n`;
}

export function decodeLine<Content>(text: string): Content {
  const { version, ...content } = JSON.parse(text);
  if (version === LAUNCH_VERSION) return content;
  throw new FarmError(
    'bad-invitation',
    'the coordinator runs another version of rayfabric; install the same one on every host',
  );
}

export function acceptInvitation(invitation: Invitation, seenAt?: string): WorkerOptions {
  const { port, token, transport, tls, threads, memory, gpu } = invitation;
  const host =
    invitation.advertise ?? seenAt ?? (invitation.hostname === hostname() ? '127.0.0.1' : invitation.hostname);
  const advertise = invitation.interface === undefined ? undefined : interfaceAddress(invitation.interface);
  return { join: hostAndPort(host, port), token, transport, tls, threads, memory, gpu, advertise };
}

/** The address of a network interface such as `ib0`: its IPv4 one if it has one. */
export function interfaceAddress(name: string): string {
  const interfaces = new Map(Object.entries(networkInterfaces()));
  const addresses = interfaces.get(name) ?? [];
  const chosen = addresses.find(({ family }) => family === 'IPv4') ?? addresses[0];
  if (chosen) return chosen.address;
  const known = [...interfaces.keys()].join(', ');
  throw new FarmError('bad-interface', `--interface ${name}: ${hostname()} has addresses only on ${known}`);
}
