import { maxBy } from '../collections.js';
import { formatRatio, formatShare, formatTime } from '../format.js';
import { type Completed, isCompleted, type Result, secondsPerFrame } from '../results.js';
import { describeSettings, linkOf, powerOf, type SettingName } from '../settings.js';
import type { Finding } from './finding.js';
import { variedIn } from './table.js';

/** A kernel whose speed is within this factor of the profile's is no explanation. */
const MAX_PROFILED_SPEED_RATIO = 1.15;

/** Sets each measured run against the simulations of it, and names the one that is furthest off. */
export function predictionFindings(results: readonly Result[]): Finding[] {
  const runs = results.filter(isCompleted);
  const simulations = runs.filter(({ simulated }) => simulated);
  const pairs = runs
    .filter(({ simulated }) => !simulated)
    .flatMap((measured) =>
      simulations
        .filter((simulated) => haveSameSettings(measured, simulated))
        .map((simulated) => ({
          measured,
          simulated,
          error: secondsPerFrame(simulated) / secondsPerFrame(measured) - 1,
        })),
    );
  if (pairs.length === 0) return [];
  const alike = pairs.filter(({ measured, simulated }) => haveSameProtocol(measured, simulated));
  const { measured, simulated, error } = maxBy(alike.length > 0 ? alike : pairs, (pair) => Math.abs(pair.error));
  const where = describeSettings(simulated.settings, variedIn(simulations));
  const [predicted, actual] = [simulated, measured].map((run) => formatTime(secondsPerFrame(run)));
  const { transport } = measured.settings;
  const gap = `${formatShare(Math.abs(error))} too ${error < 0 ? 'short' : 'long'}`;
  const mismatch =
    alike.length > 0
      ? ''
      : ` The simulated link, ${linkOf(simulated.settings).name}, is not of the kind that was measured; --link chooses one that is.`;
  const text =
    `The prediction's ${pairs.length > 1 ? 'largest ' : ''}error is on ${where}: ` +
    `the simulated ${predicted} is ${gap}, against ${actual} measured on ${transport}.${kernelGap(measured, simulated)}${mismatch}`;
  return [{ kind: 'prediction-error', error, runs: [simulated, measured], text }];
}

/** A profile is timed with every thread busy, and threads that share a core are faster when fewer run. */
function kernelGap({ kernelSeconds }: Completed, simulated: Completed): string {
  if (!kernelSeconds) return '';
  const ratio = (simulated.efficiency * secondsPerFrame(simulated) * powerOf(simulated.settings)) / kernelSeconds;
  if (Math.max(ratio, 1 / ratio) <= MAX_PROFILED_SPEED_RATIO) return '';
  return ` In that run the kernel itself was ${formatRatio(ratio)} as fast as when it was profiled.`;
}

function haveSameSettings({ settings: measured }: Completed, { settings: simulated }: Completed): boolean {
  const shared = (Object.keys(measured) as SettingName[]).filter((name) => name !== 'transport' && name in simulated);
  return shared.every((name) => measured[name] === simulated[name]);
}

function haveSameProtocol(measured: Completed, simulated: Completed): boolean {
  return (measured.settings.transport === 'tcp') === (linkOf(simulated.settings).protocol === 'tcp');
}
