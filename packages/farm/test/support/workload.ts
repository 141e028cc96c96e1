export const nodes = (count, node = {}) => Array(count).fill(node);

/** Two million samples a second, and `contrast` times slower in a block off the centre. */
export function workload(width, height, spp, { contrast = 1, blobBytes = [2 ** 20, 1000] } = {}) {
  const overlap = (start, length, from, to) => Math.max(0, Math.min(start + length, to) - Math.max(start, from));
  const seconds = (rect) => {
    const costly =
      overlap(rect.x, rect.width, 0.55 * width, 0.95 * width) *
      overlap(rect.y, rect.height, 0.5 * height, 0.9 * height);
    return ((rect.width * rect.height + (contrast - 1) * costly) * spp) / 2e6;
  };
  return { width, height, spp, blobBytes, seconds, total: seconds({ x: 0, y: 0, width, height }) };
}
