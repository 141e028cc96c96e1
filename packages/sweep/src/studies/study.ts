import { formatNumber, formatTime } from '../format.js';
import type { ProgressOptions } from '../prepared-scene.js';
import type { Profile } from '../profile/profile.js';
import type { Axis } from '../report/plot.js';

export type Row = Readonly<Record<string, string | number>>;

export interface StudyContext extends ProgressOptions {
  readonly threads: number;
  /** For a study that renders a scene: its profile, and the numbers of nodes to try in place of its own. */
  profile(): Promise<Profile>;
  readonly nodes?: readonly number[];
}

export interface Chart<R> {
  readonly title: string;
  readonly caption: string;
  readonly x: keyof R;
  readonly y: keyof R;
  readonly series: keyof R;
  /** Which rows it shows. Default: all. */
  where?(row: R): boolean;
  /** Dashed lines: a name for the line through a row, and its height there. */
  reference?(row: R): { series: string; y: number };
}

/** One mechanism's experiment. Every figure in its rows is simulated. */
export interface Study<R = Row> {
  readonly title: string;
  /** The idea that the study tests, and whose it is. */
  readonly claim: string;
  readonly method: string;
  /** Where the idea is published, if it is. */
  readonly reference?: string;
  /** What the study comes to. Where that depends on the scene, it says what to look for. */
  readonly conclusion: string;
  /** How to label each field of a row: first what was set, then what came of it. */
  readonly settings: { readonly [Field in keyof R]?: Axis };
  readonly figures: { readonly [Field in keyof R]?: Axis };
  /** The first is also saved as an SVG of its own. */
  readonly charts: readonly Chart<R>[];
  run(context: StudyContext): Promise<R[]>;
  /** What the rows show, in sentences that hold whichever way they came out. */
  findings(find: (wanted: Partial<R>) => R, rows: readonly R[]): string[];
}

/** Measures each case in turn, stopping between two if asked to. */
export async function measureEach<Case, R>(
  cases: readonly Case[],
  { signal, onProgress }: ProgressOptions,
  measure: (one: Case) => R | R[] | Promise<R | R[]>,
): Promise<R[]> {
  const rows: R[] = [];
  for (const [index, one] of cases.entries()) {
    rows.push(...([await measure(one)].flat() as R[]));
    await new Promise(setImmediate);
    signal?.throwIfAborted();
    onProgress?.(index + 1, cases.length);
  }
  return rows;
}

export const formatMicroseconds = (microseconds: number): string => formatTime(microseconds / 1e6);
export const GIGABITS: Axis = {
  label: 'bandwidth',
  log: true,
  unit: 1e9 / 8,
  format: (bytesPerSecond) => `${formatNumber((8 * bytesPerSecond) / 1e9)} Gb/s`,
};

export const YE =
  'Ye et al., Journal of Sichuan University (Natural Science) 52(2), 275–280. Only the abstract was available.';
