// node test/bench/gpu-speed.js [DEVICE] [SCENE]: a device's samples a second beside one processor thread's, through the
// whole farm. DEVICE is as --gpu takes it. The scene is on the node before the clock starts, and the pictures must agree.
import { fileURLToPath } from 'node:url';
import { openFarm } from 'rayfabric';

const [gpu = 'all', scene = fileURLToPath(new URL('../../scenes/showcase.js', import.meta.url))] =
  process.argv.slice(2);
const PICTURE = { width: 960, height: 540, guiding: 'off', transport: 'tcp', onNotice: console.error };
const MIN_SECONDS = 4;

/** Doubles the samples until a frame takes long enough. */
async function measure(options) {
  const farm = await openFarm({ ...PICTURE, ...options });
  try {
    const view = await farm.open(scene);
    const picture = Buffer.from((await view.render({ spp: 1 })).toFloats().buffer);
    for (let spp = 2; ; spp *= 2) {
      const startMs = performance.now();
      await view.render({ spp });
      const seconds = (performance.now() - startMs) / 1000;
      const name = farm.statistics().nodes[0].gpus.map(({ name }) => name);
      if (seconds >= MIN_SECONDS) return { picture, name, rate: (PICTURE.width * PICTURE.height * spp) / seconds };
    }
  } finally {
    await farm.close();
  }
}

const device = await measure({ gpu, threads: 0 });
const thread = await measure({ threads: 1 });
if (!device.picture.equals(thread.picture)) throw new Error("the device's picture is not the processor's");
const millions = ({ rate }) => `${(rate / 1e6).toFixed(2)} million samples a second`;
console.log(`One thread: ${millions(thread)}`);
console.log(`${device.name.join(' and ')}: ${millions(device)}, or ${(device.rate / thread.rate).toFixed(1)} threads`);
