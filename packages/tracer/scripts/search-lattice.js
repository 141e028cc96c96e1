// Finds the `GENERATORS` of kernel/render/sampler.ts: node scripts/search-lattice.js
//
// It picks the generating vector of an extensible rank-1 lattice, a group at a time, to lessen the variance that its
// randomly shifted points have for a generic integrand (after Cools, Kuo and Nuyens 2006).

/** The low bits decide the points up to that many samples, and are revisited. Higher ones are then chosen once. */
const LOW_BITS = 8;
const BITS = 18;
const BITS_A_STEP = 2;
const ROUNDS = 4;
const LEAST_COUNT = 8;
const VERTICES = 5;
/** Each vertex of a path matters this much less than the last. */
const DECAY = 0.4;

/**
 * How much the integrand is taken to vary with a group's point, choice and roulette; and the size, in u and v, of what
 * its point may hit or miss. The camera's comes first, and then a light's and a BSDF's by turns. A BSDF's v goes round
 * the normal, which is a longer way than its u goes, so things look narrower in v.
 */
const GROUPS = [
  { point: 0.6, choice: 0.03, roulette: 0.03, size: [0.4, 0.4] },
  ...Array.from({ length: VERTICES }, (_, depth) => DECAY ** depth).flatMap((fade) => [
    { point: fade, choice: 0.3 * fade, roulette: 0.05 * fade, size: [0.2, 0.2] },
    { point: 2 * fade, choice: 0.3 * fade, roulette: fade < 1 ? 0.5 * fade : 0.05, size: [0.3, 0.4 / 3] },
  ]),
];

const wrapped = (/** @type {number} */ x) => Math.min(x, 1 - x);
/** @type {(x: number) => number} That of a step at any place: a Bernoulli polynomial. */
const stepCovariance = (x) => 6 * x * (x - 1) + 1;

/** @type {(size: number[]) => (u: number, v: number) => number} With edges at any angle, it falls with distance. */
function pointCovariance([width, height]) {
  const overlap = (/** @type {number} */ u, /** @type {number} */ v) =>
    Math.exp(-Math.sqrt((wrapped(u) / width) ** 2 + (wrapped(v) / height) ** 2));
  const grid = Array.from({ length: 512 }, (_, i) => (i + 0.5) / 512);
  const mean = grid.reduce((all, u) => grid.reduce((sum, v) => sum + overlap(u, v), all), 0) / grid.length ** 2;
  return (u, v) => (overlap(u, v) - mean) / (1 - mean);
}

const covariances = GROUPS.map(({ size }) => pointCovariance(size));
const generators = GROUPS.map(() => [1, 1, 1, 1]);

/** @type {(products: Float64Array, group: number) => Float64Array} Times a group's factor in each point's covariance with the first. */
function withGroup(products, group) {
  const { point, choice, roulette } = GROUPS[group];
  const [u, v, c, r] = generators[group];
  const count = products.length;
  const at = (/** @type {number} */ product) => (product & (count - 1)) / count;
  const result = new Float64Array(count);
  for (let i = 0; i < count; i++) {
    const ofPoint = 1 + point * covariances[group](at(i * u), at(i * v));
    result[i] =
      products[i] * ofPoint * (1 + choice * stepCovariance(at(i * c))) * (1 + roulette * stepCovariance(at(i * r)));
  }
  return result;
}

/** @type {(products: Float64Array, least: number) => number} The log of the variance, summed over powers of two. */
function cost(products, least) {
  let total = 0;
  for (let count = least; count <= products.length; count *= 2) {
    let sum = 0;
    for (let i = 0; i < products.length; i += products.length / count) sum += products[i] - 1;
    total += Math.log(Math.abs(sum));
  }
  return total;
}

/** Chooses bits `from` to `to` of a group's components, two at a time, against the first `rivals` groups. */
function choose(/** @type {Record<'group' | 'from' | 'to' | 'rivals', number>} */ { group, from, to, rivals }) {
  let others = new Float64Array(2 ** to).fill(1);
  for (let other = 0; other < rivals; other++) if (other !== group) others = withGroup(others, other);
  const components = generators[group];
  // A component and its negative give mirror images, so while all the bits are free, half the values are enough.
  const values = (/** @type {number} */ lane) =>
    Array.from(
      { length: 2 ** (to - from - Number(from === 1)) },
      (_, high) => (components[lane] % 2 ** from) + high * 2 ** from,
    );
  for (const lane of [0, 2]) {
    const pairs = values(lane).flatMap((first) => values(lane + 1).map((second) => [first, second]));
    const costs = pairs.map((pair) => {
      components.splice(lane, 2, ...pair);
      return cost(withGroup(others, group), Math.max(LEAST_COUNT, 2 ** (from + 1)));
    });
    components.splice(lane, 2, ...pairs[costs.indexOf(Math.min(...costs))]);
  }
}

for (let round = 0; round < ROUNDS; round++) {
  for (const group of GROUPS.keys())
    choose({ group, from: 1, to: LOW_BITS, rivals: round === 0 ? group : GROUPS.length });
}
for (let from = LOW_BITS; from < BITS; from += BITS_A_STEP) {
  for (const group of GROUPS.keys()) choose({ group, from, to: from + BITS_A_STEP, rivals: group });
}
console.log(generators.map((components) => `  ${components.join(', ')},`).join('\n'));
