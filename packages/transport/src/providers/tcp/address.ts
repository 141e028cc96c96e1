import { inspect } from 'node:util';
import { invalidArgument } from '../../verbs/checks.js';

export function parseAddress(address: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[([^\]\s]+)\]|([^:\s]+)):(\d+)$/.exec(address) ?? [];
  if (Number(port) <= 65535) return { host: bracketed ?? plain, port: Number(port) };
  throw invalidArgument(
    `${inspect(address)} is not an address; give HOST:PORT or [IPV6]:PORT, such as '127.0.0.1:7000'`,
  );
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
