import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';

export function hostAndPort(host: string, port: number): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

export interface Reachability {
  /** Where workers on other machines join. */
  remote: string;
  /** Where those on this machine do. */
  local: string;
  /** The host at which these relay blobs to those, if it is not the one from which they join. */
  relayHost?: string;
}

/** How to reach a listener, given its address as bound. */
export function reachability(bound: string, advertise: string | undefined): Reachability {
  const colon = bound.lastIndexOf(':');
  const [host, port] = [bound.slice(0, colon), Number(bound.slice(colon + 1))];
  const loopback = host === '0.0.0.0' ? '127.0.0.1' : host === '[::]' ? '::1' : undefined;
  if (!loopback) return { remote: advertise ? hostAndPort(advertise, port) : bound, local: bound };

  const outward = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal }) => !internal);
  const relayHost = (
    outward.find(({ address }) => address === advertise) ??
    outward.find(({ family }) => family === 'IPv4') ??
    outward.find(({ address }) => host === '[::]' && !address.startsWith('fe80'))
  )?.address;
  return {
    remote: hostAndPort(advertise ?? relayHost ?? loopback, port),
    local: hostAndPort(loopback, port),
    relayHost,
  };
}
