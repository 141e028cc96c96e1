import { invalidArgument } from '../../verbs/checks.js';

export function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[([^\]\s]+)\]|([^:\s]+)):(\d+)$/.exec(address) ?? [];
  if (Number(port) <= 65535) return { host: bracketed ?? plain, port: Number(port) };
  throw invalidArgument(`"${address}" is not an address; give HOST:PORT or [IPV6]:PORT`);
}

export function formatAddress(ip: string, port: number): string {
  const host = withoutMapping(ip);
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isLoopback(ip: string): boolean {
  return ip === '::1' || withoutMapping(ip).startsWith('127.');
}

/** A socket that listens on IPv6 spells its IPv4 peers `::ffff:a.b.c.d`. */
function withoutMapping(ip: string): string {
  return ip.replace(/^::ffff:(?=\d+\.)/, '');
}
