// What can be checked of GPUs with no OpenCL. test/system/gpu.test.ts runs the programs.
import { readFileSync } from 'node:fs';
import { chooseDevices, type DeviceInfo } from '@rayfabric/tracer';
import binaryen from 'assemblyscript/binaryen';
import { describe, expect, test } from 'vitest';
import { translate } from '../scripts/opencl/translate.js';

function translated(body: string, others = '') {
  const module =
    binaryen.parseText(`(module (import "env" "memory" (memory 1)) (import "env" "state" (global $state i32))
    ${others} (func (export "run") (param $launch i32) (param $lane i32) (local $p i32) ${body}))`);
  module.setFeatures(binaryen.Features.SIMD128);
  return translate(module.emitBinary(), { entry: 'run', stateBytes: 64, trapOffset: 0 });
}

const [STATE, LAUNCH, LANE, P] = ['(global.get $state)', '(local.get $launch)', '(local.get $lane)', '(local.get $p)'];
const clear = (address: string): string => `(i32.store ${address} (i32.const 1))`;

describe('the translator', () => {
  test('stops at an opcode that it does not know', () => {
    const body = `(v128.store ${LAUNCH} (i8x16.popcnt (v128.load ${LAUNCH})))`;
    expect(() => translated(body)).toThrow('uses i8x16.popcnt, which scripts/opencl cannot translate');
  });

  test.each([
    ['an element of the state', clear(`(i32.add ${LANE} ${STATE})`), { private: 1 }],
    [
      'a local that is used again',
      `(local.set $p ${STATE}) ${clear(P)} (local.set $p ${LAUNCH}) ${clear(P)}`,
      { private: 1, shared: 1 },
    ],
    ['a pointer that the state holds', clear(`(i32.load ${STATE})`), { private: 1, shared: 1 }],
    ['a choice of pointers', clear(`(select ${STATE} ${LAUNCH} ${LANE})`), { either: 1 }],
    ['an address that was masked', clear(`(i32.and ${STATE} ${LANE})`), { either: 1 }],
    [
      'any pointer, once a private one is stored',
      `(i32.store ${STATE} ${STATE}) ${clear(`(i32.load ${STATE})`)}`,
      { private: 2, either: 1 },
    ],
  ])('finds the address space of %s', (_, body, accesses) => {
    expect(translated(body).accesses).toEqual({ private: 0, shared: 0, either: 0, ...accesses });
  });

  test('follows pointers through calls, and copies a recursive function for each of two depths', () => {
    const recursive = `(func $f (param $p i32) ${clear(P)} (if (i32.load ${P}) (then (call $f (i32.add ${P} (i32.const 4))))))`;
    const { source, accesses } = translated(`(call $f ${STATE})`, recursive);
    expect(accesses).toEqual({ private: 4, shared: 0, either: 0 });
    expect(source.match(/has_trapped = 1/g)).toHaveLength(1);
  });

  // If this fails, a record has gained a field that points into the path's state. That is correct, but slow on a GPU.
  test("knows the address space of nearly all of the kernel's accesses", () => {
    const source = readFileSync(new URL('../dist/gpu/kernel.cl', import.meta.url), 'utf8');
    const count = (space: string): number => source.split(`lane, ${space},`).length - 1;
    expect(count('EITHER')).toBeLessThan(Math.min(count('PRIVATE'), count('SHARED')) / 100);
  });
});

describe('--gpu', () => {
  const names = ['AMD EPYC', 'NVIDIA H100', 'NVIDIA L4', 'Radeon'];
  const devices = names.map((name, index) => ({ index, name, isGpu: index > 0 }) as DeviceInfo);

  test.each([
    ['all', undefined, [1, 2, 3]],
    ['0', undefined, [0]],
    ['radeon, nvidia,2', undefined, [1, 2, 3]],
    ['all', { index: 0, count: 2 }, [1, 3]],
    ['all', { index: 3, count: 4 }, []],
  ])('%s, with the share %j, takes %j', (wanted, share, indices) => {
    expect(chooseDevices(devices, wanted, share).map(({ index }) => index)).toEqual(indices);
  });

  test.each(['4', 'all,Intel', '1,'])('%s names a device that is not there', (wanted) => {
    expect(() => chooseDevices(devices, wanted)).toThrow(/no OpenCL device matches .* 3 \(Radeon\)/);
  });
});
