// The farm on the simulated fabric, at sizes that take too long for a unit test. Every time here is simulated.
import { replayFarm } from '@rayfabric/farm';
import { expect, test } from 'vitest';
import { checkSchedules } from '../../packages/farm/test/support/fault-schedule.ts';
import { nodes, workload } from '../../packages/farm/test/support/workload.ts';

const MiB = 2 ** 20;

test('500 seeded fault schedules each give the pixels of one node', () => checkSchedules(500));

test('a scene reaches 256 nodes in under 4 times the time that it takes to reach one', async () => {
  const deliverySeconds = async (count) => {
    const frame = workload(64, 64, 2048, { blobBytes: [6 * MiB, 2 * MiB, 1000] });
    const { timelines } = await replayFarm({ workload: frame, nodes: nodes(count) });
    for (const { seconds } of timelines) expect(seconds.compute).toBeGreaterThan(0);
    return Math.max(...timelines.map(({ seconds }) => seconds.scene));
  };
  const [one, many] = [await deliverySeconds(1), await deliverySeconds(256)];
  expect(many / one).toBeLessThan(4);
});

test('a 4K frame at 1,024 samples keeps 90% efficiency on 1,024 nodes, with the coordinator charged', async () => {
  const frame = workload(3840, 2160, 1024, { contrast: 5, blobBytes: [1000] });
  const coordinatorCost = { secondsPerMessage: 15e-6, secondsPerByte: 3e-10 };
  const { seconds } = await replayFarm({ workload: frame, nodes: nodes(1024), coordinatorCost });
  expect(frame.total / 1024 / seconds).toBeGreaterThan(0.9);
});
