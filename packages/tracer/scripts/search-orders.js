// Finds the `ORDERS` of kernel/render/order.ts: node scripts/search-orders.js
//
// Each group of dimensions takes the same four-dimensional Sobol points in another order: its index is the sample's,
// times a unit upper triangular matrix over GF(2). This picks those matrices, a column at a time, to lessen the variance
// that scrambled points have for a generic integrand, as one does for a lattice rule.

const COLUMNS = 12;
/** The columns that are revisited, with every sample count up to theirs in view. Later ones are chosen once. */
const REVISITED_COLUMNS = 8;
const ROUNDS = 6;
const MAX_CANDIDATES = 256;
/** How much the integrand is taken to vary with each dimension: the camera's, then a light's and a BSDF's by turns. */
const WEIGHTS = [
  [0.7, 0.7, 0.05, 0.05],
  [0.7, 0.7, 0.4, 0],
  [1, 1, 0.4, 0],
  [0.3, 0.3, 0.2, 0],
  [0.4, 0.4, 0.15, 0.3],
  [0.15, 0.15, 0.1, 0],
  [0.2, 0.2, 0.1, 0.2],
];
/** Each halving of scale holds this share of the variance of the last: ¼ for a slope, ½ for an edge, more for a spike. */
const DECAY = 0.55;

/** @type {(columns: number[], count: number) => Uint32Array} The matrix times each index below `count`. */
function products(columns, count) {
  const values = new Uint32Array(count);
  for (let i = 1; i < count; i++) values[i] = values[i & (i - 1)] ^ columns[31 - Math.clz32(i & -i)];
  return values;
}

/** @type {(dimension: number) => number[]} As the kernel's `directionNumbers`. */
function sobolColumns(dimension) {
  const columns = [];
  for (let bit = 0; bit < COLUMNS; bit++) {
    const oldest = columns[bit - dimension];
    if (dimension === 0 || bit < dimension) columns.push((dimension > 0 && bit === 1 ? 3 : 1) << (31 - bit));
    else columns.push(oldest ^ (oldest >>> dimension) ^ (dimension > 1 ? columns[bit - dimension + 1] : 0));
  }
  return columns;
}

/** @type {(coordinate: number) => number} The integrand's covariance between this point and the origin. */
const covariance = (coordinate) => 1 - (2 - DECAY) * DECAY ** Math.clz32(coordinate);

const SOBOL = [0, 1, 2, 3].map((dimension) => products(sobolColumns(dimension), 2 ** COLUMNS));
/** For each group, the covariance of each Sobol point. */
const FACTORS = WEIGHTS.map((weights) =>
  Float64Array.from(SOBOL[0], (_, i) => weights.reduce((all, w, d) => all * (1 + w * covariance(SOBOL[d][i])), 1)),
);
const orders = WEIGHTS.map(() => Array.from({ length: COLUMNS }, (_, column) => 1 << column));

/** @type {(group: number, column: number, count: number, rivals: number) => void} Judged against the first `rivals` groups. */
function chooseColumn(group, column, count, rivals) {
  const others = new Float64Array(count).fill(1);
  for (let other = 0; other < rivals; other++) {
    if (other === group) continue;
    for (const [i, index] of products(orders[other], count).entries()) others[i] *= FACTORS[other][index];
  }
  let best = { cost: Infinity, value: 0 };
  for (let candidate = 0; candidate < Math.min(2 ** column, MAX_CANDIDATES); candidate++) {
    const value = (1 << column) | (Math.imul(candidate, 0x9e3779b9) & ((1 << column) - 1));
    const indices = products(orders[group].with(column, value), count);
    let [cost, sum] = [0, 0];
    for (let i = 0; i < count; i++) {
      sum += others[i] * FACTORS[group][indices[i]] - 1;
      if (i > 0 && (i & (i + 1)) === 0) cost += Math.log(sum);
    }
    if (cost < best.cost) best = { cost, value };
  }
  orders[group][column] = best.value;
}

for (let round = 0; round < ROUNDS; round++) {
  for (let group = 1; group < orders.length; group++) {
    const rivals = round === 0 ? group : orders.length;
    for (let column = 1; column < REVISITED_COLUMNS; column++)
      chooseColumn(group, column, 2 ** REVISITED_COLUMNS, rivals);
  }
}
for (let column = REVISITED_COLUMNS; column < COLUMNS; column++) {
  for (let group = 1; group < orders.length; group++) chooseColumn(group, column, 2 ** (column + 1), group);
}
console.log(orders.map((columns) => `  ${columns.join(', ')},`).join('\n'));
