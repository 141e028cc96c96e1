import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseHosts, readHostFile } from '@rayfabric/farm/launch';
import { expect, test } from 'vitest';
import { scratch } from '../../../../test/support/command.js';

function hostFile(text) {
  const path = join(scratch(), 'Hôtes 1.txt');
  writeFileSync(path, text);
  return readHostFile(path);
}

test('a list gives users, threads and IPv6 addresses', () => {
  expect(parseHosts('a, me@b.test:8,[::1]:2,')).toEqual([
    { destination: 'a' },
    { destination: 'me@b.test', threads: 8 },
    { destination: '::1', threads: 2 },
  ]);
});

test.each(['\n', '\r\n', '\r'])('a host file reads alike with a byte-order mark and %j', async (end) => {
  const lines = ['\ufeffa slots=4 max_slots=8', '# spare', '', ' b\t2 # old', 'c', 'd', 'd', 'd'];
  expect(await hostFile(lines.join(end))).toEqual([
    { destination: 'a', threads: 4 },
    { destination: 'b', threads: 2 },
    { destination: 'c' },
    { destination: 'd', threads: 3 },
  ]);
});

test.each(['-v', 'a;b', 'a:0', 'a:2222', ''])('%j is refused', (list) => {
  expect(() => parseHosts(list)).toThrow(expect.objectContaining({ code: 'bad-host', badInput: true }));
});

test('a bad line is named', async () => {
  await expect(hostFile('a\nb eight\n')).rejects.toThrow(/line 2: "b eight" is not a host/);
});
