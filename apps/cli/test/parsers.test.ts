import { expect, test } from 'vitest';
import { address, byteCount, choice, imageSize, integer, probability, tuple } from '../src/flags/parsers.js';
import { formatTable } from '../src/terminal/table.js';

const buffers = choice(['shared', 'per-peer']);

test.each([
  [imageSize, '1920X1080', { width: 1920, height: 1080 }],
  [imageSize, '640 × 480', { width: 640, height: 480 }],
  [imageSize, '4K', { width: 3840, height: 2160 }],
  [imageSize, '512', { width: 512, height: 512 }],
  [byteCount, '64KiB', 65536],
  [byteCount, '1.5 mb', 1572864],
  [byteCount, '4096', 4096],
  [probability, '1%', 0.01],
  [probability, '1e-3', 0.001],
  [buffers, 'Per-Peer', 'per-peer'],
  [tuple('x,y,z'), '1, -2.5, .5', [1, -2.5, 0.5]],
  [address, '7000', { host: '127.0.0.1', port: 7000 }],
  [address, '[::1]:0', { host: '[::1]', port: 0 }],
])('case %#: a value is read as people type it', (parse, text, value) => {
  expect(parse(text)).toEqual(value);
});

test.each([
  [imageSize, '0x10', /WIDTHxHEIGHT/],
  [byteCount, '12 bananas', /64KiB/],
  [integer(0), '', /whole number/],
  [integer(0), '0x10', /whole number/],
  [integer(1, 8), '2.5', /from 1 to 8/],
  [probability, '1', /below 1/],
  [buffers, 'perpeer', /Did you mean per-peer\?/],
  [tuple('x,y,z'), '1,2', /x,y,z/],
  [address, 'head:70000', /HOST:PORT/],
])('case %#: a wrong value is told what is expected', (parse, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("a table aligns figures, and a node's name cannot drive the terminal", () => {
  expect(
    formatTable(
      ['name', 'tiles'],
      [
        ['a\x1b[2J', 7],
        ['b', 120],
      ],
    ),
  ).toBe('name   tiles\na [2J      7\nb        120');
});
