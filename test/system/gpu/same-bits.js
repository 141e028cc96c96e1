// node test/system/gpu/same-bits.js DEVICE SCENE...: renders each scene in several ways on the device alone and on the
// processor, and prints as JSON how many renders there were and which of them differ.
import { openFarm } from 'rayfabric';

const [gpu, ...scenes] = process.argv.slice(2);
const SMALL = { width: 38, height: 26, guiding: 'off', transport: 'tcp', onWarning() {} };
const WAYS = {
  passes: {
    spp: 5,
    progressive: true,
    passes: ['albedo', 'normal', 'depth', 'position', 'diffuse', 'specular'],
  },
  'adaptive sampling': { spp: 80, noise: 0.1, tile: 14 },
  guiding: { spp: 4, guiding: 'on', bounces: 3 },
};

const farms = [await openFarm({ ...SMALL, gpu, threads: 0 }), await openFarm({ ...SMALL, threads: 1 })];
const differing = [];
for (const scene of scenes) {
  for (const [way, options] of Object.entries(WAYS)) {
    const [got, expected] = await Promise.all(farms.map((farm) => farm.render(scene, undefined, options)));
    const passes = [undefined, ...(options.passes ?? [])];
    const bytesOf = (image) => Buffer.concat(passes.map((pass) => Buffer.from(image.toFloats(pass).buffer)));
    if (!bytesOf(got).equals(bytesOf(expected))) differing.push(`${scene}, ${way}`);
  }
}
const [{ samples, gpus }] = farms[0].statistics().nodes;
await Promise.all(farms.map((farm) => farm.close()));
const renders = scenes.length * Object.keys(WAYS).length;
console.log(JSON.stringify({ renders, differing, share: gpus[0].samples / samples }));
