import { hostname, networkInterfaces } from 'node:os';
import type { TransportOptions } from '@rayfabric/transport';
import { hostAndPort } from '../addresses.js';
import { type Invitation, interfaceAddress } from './invitation.js';

/** Where a coordinator listens, and how its workers are to find it. */
export interface Network {
  listen: string;
  advertise?: string;
  interface?: string;
  tls?: boolean;
}

/** Listens on loopback unless there are other machines, and then on the chosen interface alone if there is one. */
export function networkFor(options: Partial<Network>, areAllLocal: boolean): Network {
  const chosen = options.interface === undefined ? undefined : interfaceAddress(options.interface);
  const advertise = options.advertise ?? chosen;
  const host = chosen ?? (areAllLocal && !advertise ? '127.0.0.1' : everyAddress());
  return { listen: options.listen ?? hostAndPort(host, 0), advertise, interface: options.interface, tls: options.tls };
}

/** A socket on `::` takes IPv4 too. */
function everyAddress(): string {
  const hasIpv6 = Object.values(networkInterfaces()).some((list) => list?.some(({ family }) => family === 'IPv6'));
  return hasIpv6 ? '::' : '0.0.0.0';
}

export function invitationTo(
  { address, token }: { address: string; token: string },
  network: Network,
  transport: TransportOptions,
): Invitation {
  const bound = network.listen.replace(/^\[|\]?:\d+$/g, '');
  return {
    port: Number(address.slice(address.lastIndexOf(':') + 1)),
    token,
    transport,
    hostname: hostname(),
    advertise: network.advertise ?? (['0.0.0.0', '::'].includes(bound) ? undefined : bound),
    interface: network.interface,
    tls: network.tls,
  };
}
