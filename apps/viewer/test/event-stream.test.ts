import { Film, Frame } from '@rayfabric/film';
import { JobWatcher, PageServer } from '@rayfabric/viewer';
import { expect, test } from 'vitest';

test('the events route keeps the fields that scripts read', async () => {
  const size = { width: 4, height: 2 };
  const job = { title: 'a.glb', transport: 'tcp', ...size, spp: 8, develop: (frame) => new Film(frame) };
  const watcher = new JobWatcher(job, await PageServer.start({ host: '127.0.0.1', port: 0 }));
  const response = await fetch(`${watcher.url}events`);
  const frame = new Frame({ ...size, channels: 4 });
  watcher.dashboard.nodeJoined({ id: 0, name: 'alpha', threads: 2 });
  const number = watcher.frameStarted(frame, 0, 64);
  frame.put(frame, new Float32Array(32).fill(2), 2);
  watcher.tileArrived(number, 0, frame, 2);
  await watcher.close({ phase: 'failed', outcome: 'the disk is full' });

  const last = (await response.text()).trim().split('\n\n').at(-1);
  expect(JSON.parse(last.replace('data: ', ''))).toMatchObject({
    title: 'a.glb',
    summary: '4 × 2, 8 samples a pixel, over tcp',
    state: 'stopped',
    simulated: false,
    fraction: 0.25,
    elapsedSeconds: expect.any(Number),
    samplesPerPixel: 2,
    nodes: [
      {
        id: 0,
        name: 'alpha',
        color: expect.stringMatching(/^rgb/),
        threads: 2,
        connected: true,
        tiles: 1,
        samplesPerSecond: 0,
      },
    ],
    events: [{ seconds: expect.any(Number), kind: 'join', text: 'alpha joined' }],
    picture: {
      ...size,
      image: expect.stringMatching(/^data:image\/jpeg/),
      owners: expect.stringMatching(/^data:image\/png/),
    },
  });
});
