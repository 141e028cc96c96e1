/** Successive multiples of it stay as far apart around the hue circle as they can. */
const GOLDEN_TURN = 0.381966;

/** sRGB bytes: a bright hue of the node's own. */
export function nodeColor(id: number): [r: number, g: number, b: number] {
  const channel = (phase: number): number =>
    Math.round(158 + 92 * Math.cos(2 * Math.PI * (0.56 + id * GOLDEN_TURN - phase)));
  return [channel(0), channel(1 / 3), channel(2 / 3)];
}
