import { AOV_DECLARATIONS, AOVS, COVERAGE_RANKS, vectorBits, vectorsOf } from '@rayfabric/film/aovs';

/** The film's list of AOVs, for the kernel. */
export function aovSource() {
  const names = AOVS.map((aov) => `${aov[0].toUpperCase()}${aov.slice(1)} = ${vectorsOf(aov)[0]}`);
  /** @param {string} rule */
  const bits = (rule) => vectorBits(AOVS.filter((aov) => AOV_DECLARATIONS[aov].merge === rule));
  return `// Generated from packages/film/src/aovs.ts.
/** The number of each AOV's first vector. */
export enum Aov { ${names.join(', ')} }
export const AOV_VECTORS: u32 = ${AOVS.flatMap(vectorsOf).length};
export const COVERAGE_RANKS: u32 = ${COVERAGE_RANKS};
// For each rule of merging, a bit for each vector that follows it.
export const SUMMED_AOVS: u32 = ${bits('sum')};
export const NEAREST_AOVS: u32 = ${bits('nearest')};
export const CENTRE_AOVS: u32 = ${bits('centre')};
export const COVERAGE_AOVS: u32 = ${bits('coverage')};
`;
}
