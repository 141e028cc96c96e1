// The error that --noise leaves, over the one that was asked for, against a render with many samples and another seed.
//   node test/bench/noise-left.js SCENE...
import { basename } from 'node:path';
import { render } from 'rayfabric';

const OPTIONS = { width: 48, height: 36, spp: 8192, onWarning() {} };
const TARGETS = [0.1, 0.05];
/** Keeps the relative error of nearly black pixels finite. */
const DARK = 0.02;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

async function luminances(scene, options) {
  const rgba = (await render(scene, undefined, { ...OPTIONS, ...options })).toFloats();
  const at = (pixel) => 0.2126 * rgba[4 * pixel] + 0.7152 * rgba[4 * pixel + 1] + 0.0722 * rgba[4 * pixel + 2];
  return Array.from({ length: rgba.length / 4 }, (_, pixel) => at(pixel));
}

for (const scene of process.argv.slice(2)) {
  const reference = await luminances(scene, { seed: 99 });
  for (const noise of TARGETS) {
    const stopped = await luminances(scene, { noise });
    const errors = reference.map((exact, pixel) => (stopped[pixel] - exact) / (exact + DARK));
    const left = Math.sqrt(mean(errors.map((error) => error ** 2))) / noise;
    const brightness = mean(stopped) / mean(reference);
    console.log(
      basename(scene).padEnd(16),
      `--noise ${noise}: ${left.toFixed(2)} of it, ${brightness.toFixed(3)}× as bright`,
    );
  }
}
