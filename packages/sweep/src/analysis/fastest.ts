import { formatNumber, formatTime } from '../format.js';
import { type Completed, hasLatency, isCompleted, kindOf, secondsPerFrame } from '../results.js';
import { asFlags, describeSettings, type SettingName } from '../settings.js';
import { bottleneckOf } from './bottleneck.js';
import { compare } from './compare.js';
import type { Finding, Scope } from './finding.js';
import { fastestOf } from './table.js';

export function fastestFinding(scope: Scope): Finding {
  const { results, candidates, fastest, varied } = scope;
  const settings = essentialSettings(scope);
  const condition = varied.includes('loss') ? ` with ${asFlags(fastest.settings, ['loss'])}` : '';
  const opening = results.length > 1 ? `Fastest${condition}: ` : '';
  const speed = `at ${describeSpeed(fastest)} (${kindOf(fastest)})`;
  const text = `${opening}${describeSettings(fastest.settings, settings)}, ${speed}; the bottleneck is ${bottleneckOf(fastest).cause}.`;
  const others = candidates.filter(isCompleted).filter((run) => run !== fastest);
  const comparisons = others.length > 0 ? [compare(fastest, fastestOf(others))] : [];
  return { kind: 'fastest', settings, runs: [fastest], comparisons, text };
}

/** The settings that a reader must copy: whatever they choose for the others, the run finishes and is as fast. */
function essentialSettings({ candidates, fastest, varied }: Scope): SettingName[] {
  const areEnough = (names: readonly SettingName[]): boolean =>
    candidates
      .filter(({ settings }) => names.every((name) => settings[name] === fastest.settings[name]))
      .every((run) => isCompleted(run) && compare(fastest, run).verdict === 'same');
  let names = varied.filter((name) => name !== 'loss');
  for (const name of names.filter((each) => each !== 'nodes')) {
    const fewer = names.filter((other) => other !== name);
    if (areEnough(fewer)) names = fewer;
  }
  return names;
}

function describeSpeed(run: Completed): string {
  const seconds = secondsPerFrame(run);
  if (!hasLatency(run)) return `${formatTime(seconds)} a frame`;
  const latency = `a latency of ${formatTime(run.frameSeconds)}`;
  if (seconds > 1) return `${formatTime(seconds)} between frames and ${latency}`;
  return `${formatNumber(1 / seconds)} frames a second and ${latency}`;
}
