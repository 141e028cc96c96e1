import { AOVS, isSummed } from '@rayfabric/film/aovs';

/** The film's list of AOVs, for the kernel. */
export function aovSource() {
  const names = AOVS.map((aov) => aov[0].toUpperCase() + aov.slice(1));
  const summed = AOVS.reduce((bits, aov, bit) => (isSummed(aov) ? bits | (1 << bit) : bits), 0);
  return `// Generated from packages/film/src/aovs.ts.
export enum Aov { ${names.join(', ')} }
export const AOV_COUNT: u32 = ${AOVS.length};
/** A bit for each AOV whose samples are added. The others keep the nearest. */
export const SUMMED_AOVS: u32 = ${summed};
`;
}
