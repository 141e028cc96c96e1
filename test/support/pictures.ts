import { openFarm } from 'rayfabric';
import { afterAll, beforeAll } from 'vitest';

/** A way to render small pictures, on a farm that lasts for the test file. */
export function usePictures() {
  const farms = [];
  beforeAll(async () => farms.push(await openFarm({ threads: 2 })));
  afterAll(() => farms[0].close());

  return async function draw(scene, { camera = undefined, ...options } = {}) {
    const [warnings, notices] = [[], []];
    const listeners = { onWarning: (text) => warnings.push(text), onNotice: (text) => notices.push(text) };
    const named = typeof camera === 'object' ? {} : { camera };
    const all = { width: 48, height: 48, spp: 16, filter: 'box', ...listeners, ...named, ...options };
    const image = await farms[0].render(scene, typeof camera === 'object' ? camera : undefined, all);
    const [floats, bytes] = [image.toFloats(), image.toBytes()];
    const { width, height } = image;
    const pixels = Array.from({ length: width * height }, (_, at) => [...floats.subarray(4 * at, 4 * at + 4)]);

    /** The mean linear rgba about a place given in shares of the picture, from the top left. */
    const at = (x, y, reach = 1) => {
      const [column, row] = [Math.floor(x * width), Math.floor(y * height)];
      const near = pixels.filter(
        (_, i) => Math.abs((i % width) - column) <= reach && Math.abs(Math.floor(i / width) - row) <= reach,
      );
      return [0, 1, 2, 3].map((c) => near.reduce((sum, pixel) => sum + pixel[c], 0) / near.length);
    };
    const share = (holds) => pixels.filter(holds).length / pixels.length;
    return { image, bytes, pixels, at, share, hueAt: (x, y) => hueOf(at(x, y)), warnings, notices };
  };
}

const HUES = { '100': 'red', '010': 'green', '001': 'blue', '110': 'yellow', '111': 'grey' };

export function hueOf([r, g, b]) {
  const most = Math.max(r, g, b);
  if (most < 0.02) return 'black';
  if (r === most && g > 0.2 * r && g < 0.55 * r && b < 0.2 * r) return 'orange';
  return HUES[[r, g, b].map((level) => Number(level > 0.55 * most)).join('')];
}
