// Flag values as people type them. Commander puts the flag and the value in front of each message.
import { InvalidArgumentError } from 'commander';
import { closest, distance } from 'fastest-levenshtein';

export type Parser<T> = (text: string) => T;

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

function decimal(text: string): number {
  return DECIMAL.test(text.trim()) ? Number(text) : Number.NaN;
}

function describeRange(min: number, max: number): string {
  if (Number.isFinite(min) && Number.isFinite(max)) return ` from ${min} to ${max}`;
  return Number.isFinite(min) ? `, ${min} or more` : '';
}

export function number(min = -Infinity, max = Infinity): Parser<number> {
  return (text) => {
    const value = decimal(text);
    if (Number.isFinite(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a number${describeRange(min, max)}.`);
  };
}

export function positive(text: string): number {
  const value = decimal(text);
  if (Number.isFinite(value) && value > 0) return value;
  throw new InvalidArgumentError('Expected a number above 0.');
}

export function integer(min: number, max = Infinity): Parser<number> {
  return (text) => {
    const value = decimal(text);
    if (Number.isSafeInteger(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Expected a whole number${describeRange(min, max)}.`);
  };
}

/** `0.01` or `1%`. */
export function probability(text: string): number {
  const value = text.endsWith('%') ? decimal(text.slice(0, -1)) / 100 : decimal(text);
  if (value >= 0 && value < 1) return value;
  throw new InvalidArgumentError('Expected a probability below 1, such as 0.01 or 1%.');
}

/** `4096`, `64K`, `64KiB` or `1.5 MB`. Every unit is a power of 1,024, as in perftest. */
export function byteCount(text: string): number {
  const [, digits = '', prefix = ''] = /^([\d.]+)\s*(?:([kmgt])i?)?b?$/i.exec(text.trim()) ?? [];
  const value = Math.round(decimal(digits) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(prefix.toLowerCase()));
  if (Number.isSafeInteger(value)) return value;
  throw new InvalidArgumentError('Expected a size in bytes, such as 4096, 64KiB or 1MiB.');
}

/** One of `choices`, in any letter case; the result is spelled as the choice is. */
export function choice<const T extends string>(choices: readonly T[]): Parser<T> {
  return (text) => {
    const found = findChoice(text, choices);
    if (found !== undefined) return found;
    throw new InvalidArgumentError(`${suggest(text, choices)}The choices are ${choices.join(', ')}.`);
  };
}

export function findChoice<T extends string>(text: string, choices: readonly T[]): T | undefined {
  return choices.find((name) => name.toLowerCase() === text.trim().toLowerCase());
}

/** A sentence that offers the nearest choice, or nothing if none is near. */
export function suggest(text: string, choices: readonly string[]): string {
  const typed = text.toLowerCase();
  const nearest = closest(
    typed,
    choices.map((name) => name.toLowerCase()),
  );
  const near = distance(typed, nearest) <= Math.ceil(nearest.length / 2);
  return near ? `Did you mean ${findChoice(nearest, choices)}? ` : '';
}

/** `a,b,c`. */
export function list<T>(parse: Parser<T>): Parser<T[]> {
  return (text) => text.split(',').map((item) => parse(item.trim()));
}

/** Exactly as many numbers as `form`, such as `x,y,z`, has parts. */
export function tuple<T extends readonly number[]>(form: string, parse: Parser<number> = number()): Parser<T> {
  return (text) => {
    const values: readonly number[] = list(parse)(text);
    if (values.length === form.split(',').length) return values as T;
    throw new InvalidArgumentError(`Expected ${form}.`);
  };
}

const NAMED_SIZES = new Map([
  ['720p', '1280x720'],
  ['1080p', '1920x1080'],
  ['1440p', '2560x1440'],
  ['2160p', '3840x2160'],
  ['4k', '3840x2160'],
  ['8k', '7680x4320'],
]);

/** `1920x1080`, `1920X1080`, `1080p`, `4k`, or one number for a square. */
export function imageSize(text: string): { width: number; height: number } {
  const typed = text.trim().toLowerCase();
  const [, width, height = width] = /^(\d+)(?:\s*[x×*]\s*(\d+))?$/.exec(NAMED_SIZES.get(typed) ?? typed) ?? [];
  if (Number(width) > 0 && Number(height) > 0) return { width: Number(width), height: Number(height) };
  throw new InvalidArgumentError(`Expected WIDTHxHEIGHT, such as 1920x1080, or ${[...NAMED_SIZES.keys()].join(', ')}.`);
}

export interface Address {
  /** An IPv6 address keeps its brackets. */
  host: string;
  port: number;
}

/** `HOST:PORT`, `[IPV6]:PORT`, or a port alone for loopback. */
export function address(text: string): Address {
  const [, host = '127.0.0.1', port] = /^(?:([^\s:/[\]]+|\[[^\s\]]+\])?:)?(\d+)$/.exec(text.trim()) ?? [];
  if (Number(port) <= 65535) return { host, port: Number(port) };
  throw new InvalidArgumentError('Expected HOST:PORT, such as 0.0.0.0:7000.');
}
