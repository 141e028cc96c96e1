// What an open view costs, on two local tcp nodes: the coordinator's processor time for a 1080p display frame, a warm
// `view.render()` of 32x18, a small moving frame, and memory over 10,000 camera moves.
//
//   node --expose-gc test/bench/interactive.js SCENE
import { readFileSync } from 'node:fs';
import { openFarm } from 'rayfabric';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const farm = await openFarm({ transport: 'tcp', nodes: 2 });
const view = await farm.open(process.argv[2], { spp: 1 });
const { lookFrom: start, lookAt } = view.camera;
let moves = 0;
const nextCamera = () => ({ lookFrom: [start[0] + 0.1 * Math.sin(++moves), start[1], start[2]], lookAt });

async function timed(count, work) {
  const [wall, processor] = [[], []];
  for (let round = 0; round < count; round++) {
    const [startMs, usage] = [performance.now(), process.cpuUsage()];
    await work();
    const { user, system } = process.cpuUsage(usage);
    wall.push(performance.now() - startMs);
    processor.push((user + system) / 1000);
  }
  return `${median(wall).toFixed(1)} ms, with ${median(processor).toFixed(1)} ms of the coordinator's processor`;
}

async function moving(size, options, use) {
  const frames = view.frames(options);
  const result = await use(async () => {
    const serial = view.set({ ...size, ...nextCamera() });
    while ((await frames.next()).value.serial !== serial);
  });
  await frames.return();
  return result;
}

const FULL_HD = { width: 1920, height: 1080, bounces: 0 };
for (const borrow of [false, true]) {
  console.log(
    `1080p display frame, ${borrow ? 'borrowed' : 'copied'}: ${await moving(FULL_HD, { borrow }, (move) => timed(11, move))}`,
  );
}
console.log(
  `240x135 display frame: ${await moving({ width: 240, height: 135, bounces: undefined }, {}, (move) => timed(61, move))}`,
);
console.log(
  `view.render() of 32x18: ${await timed(201, () => view.render({ width: 32, height: 18, ...nextCamera() }))}`,
);

const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ');
const residentMiB = (pid) => Math.round(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
await moving({ width: 32, height: 18 }, {}, async (move) => {
  for (let done = 1; done <= 10_000; done++) {
    // One move in three is abandoned.
    if (done % 3 === 0) view.set(nextCamera());
    else await move();
    if (done % 2000 > 0) continue;
    globalThis.gc();
    const heap = (process.memoryUsage().heapUsed / 2 ** 20).toFixed(1);
    console.log(
      `${done} moves: heap ${heap} MiB; resident ${[process.pid, ...children].map(residentMiB).join(', ')} MiB`,
    );
  }
});
await farm.close();
