import { groupBy } from '../collections.js';
import { counted, formatNumber } from '../format.js';
import { type Completed, type Failed, isCompleted, type Result } from '../results.js';
import { describeSettings } from '../settings.js';
import { bottleneckFindings } from './bottleneck.js';
import { effectFindings } from './effects.js';
import { fastestFinding } from './fastest.js';
import type { Finding, Scope } from './finding.js';
import { networkFindings } from './networks.js';
import { predictionFindings } from './prediction.js';
import { kernelFindings, scalingFindings } from './scaling.js';
import { byKind, fastestOf, variedIn } from './table.js';
import { targetFindings } from './target.js';

/** The table gives every cause. */
const MAX_CAUSES = 3;

/** What a table of results shows. The first finding is the headline. */
export function findingsOf(results: readonly Result[], targetFps?: number): Finding[] {
  const kinds = byKind(results);
  const [first = [], ...others] = kinds
    .filter((runs) => runs.some(isCompleted))
    .map((runs) => findingsIn(scopeOf(runs, targetFps)))
    .map((findings) => (kinds.length > 1 ? findings.map(labelled) : findings));
  // Failures come second, since they qualify everything after them.
  return [
    ...first.slice(0, 1),
    ...failures(results),
    ...first.slice(1),
    ...predictionFindings(results),
    ...others.flat(),
  ];
}

function scopeOf(results: readonly Result[], targetFps?: number): Scope {
  const lossOf = ({ settings }: Result): number => settings.loss ?? 0;
  const leastLoss = Math.min(...results.filter(isCompleted).map(lossOf));
  const candidates = results.filter((run) => lossOf(run) === leastLoss);
  return { results, candidates, fastest: fastestOf(candidates) as Completed, varied: variedIn(results), targetFps };
}

function findingsIn(scope: Scope): Finding[] {
  const finders = [
    targetFindings,
    networkFindings,
    bottleneckFindings,
    scalingFindings,
    kernelFindings,
    effectFindings,
  ];
  return [fastestFinding(scope), ...finders.flatMap((find) => find(scope))];
}

function labelled(finding: Finding): Finding {
  // The fastest run's sentence has its label already.
  if (finding.kind === 'fastest') return finding;
  return { ...finding, text: `${finding.runs[0].simulated ? 'Simulated' : 'Measured'}: ${finding.text}` };
}

/** One finding for each cause. */
function failures(results: readonly Result[]): Finding[] {
  const failed = results.filter((result): result is Failed => !isCompleted(result));
  const varied = variedIn(results);
  const causes = groupBy(failed, ({ error }) => error.replace(/\d+/g, '')).sort((a, b) => b.length - a.length);
  const named = causes.slice(0, MAX_CAUSES).map((runs): Finding => {
    const [{ settings, error }] = runs;
    const count = `${formatNumber(runs.length)} of ${counted(results.length, 'run')} failed`;
    const example = `${runs.length > 1 ? ' alike, the first' : ','} on ${describeSettings(settings, varied)}`;
    return { kind: 'failures', runs, text: `${count}${example}: ${error.replace(/\.$/, '')}.` };
  });
  const summary =
    failed.length === results.length ? 'No run finished.' : `In all, ${counted(failed.length, 'run')} failed.`;
  const needsSummary = failed.length === results.length || causes.length > MAX_CAUSES;
  return needsSummary ? [{ kind: 'failures', runs: failed, text: summary }, ...named] : named;
}
