// Groups of dimensions that take their points in unrelated orders are independent, but no better: two of them together
// are spread only at random. The first groups of a path matter most, so they take theirs in orders that spread them
// evenly against one another too.

export const ORDERED_GROUPS: u32 = 7;
const COLUMNS: u32 = 12;
/** The bits of a sample's index that an order rearranges. */
export const ORDERED_BITS: u32 = (1 << COLUMNS) - 1;

/** For each group, the columns of a matrix over GF(2). scripts/search-orders.js finds them. */
// biome-ignore format: a row for each group
const ORDERS = memory.data<u16>([
  1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048,
  1, 3, 5, 11, 26, 53, 104, 188, 307, 737, 1369, 2124,
  1, 3, 5, 10, 21, 50, 110, 128, 347, 681, 1526, 3043,
  1, 3, 6, 11, 28, 42, 123, 244, 298, 809, 1249, 2983,
  1, 3, 6, 13, 20, 44, 114, 168, 364, 771, 1301, 2542,
  1, 3, 5, 14, 18, 46, 107, 136, 331, 659, 1264, 3918,
  1, 3, 5, 11, 28, 38, 94, 211, 499, 699, 1309, 2782,
]);

/** The matrices are triangular, so the first 2ⁿ samples take the first 2ⁿ points, as in any order that suits Sobol's. */
export function inGroupOrder(index: u32, group: u32): u32 {
  let ordered: u32 = 0;
  for (let bits = index & ORDERED_BITS; bits; bits &= bits - 1) {
    ordered ^= load<u16>(ORDERS + (group * COLUMNS + ctz(bits)) * 2);
  }
  return ordered;
}
