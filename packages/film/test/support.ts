import { Frame } from '@rayfabric/film';

/** A frame of `samples` samples whose mean at each pixel is `pixel(x, y)`. */
export function frameOf(width, height, pixel, samples = 4) {
  const frame = new Frame({ width, height, channels: pixel(0, 0).length });
  const means = Array.from({ length: width * height }, (_, i) => pixel(i % width, Math.floor(i / width))).flat();
  frame.put(
    frame,
    Float32Array.from(means, (mean) => mean * samples),
    samples,
  );
  return frame;
}
