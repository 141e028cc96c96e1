// What a profile's costs come to for one run's settings.
import type { FarmOptions, ReplayOptions } from '@rayfabric/farm';
import { tileBytes } from '@rayfabric/film';
import type { Profile } from '../profile/profile.js';
import type { Settings } from '../settings.js';

type Charges = Required<Pick<ReplayOptions, 'coordinatorCost' | 'nodeCost'>> & Pick<FarmOptions, 'coordinatorTimes'>;

export function chargesOf(
  { costs, channels }: Pick<Profile, 'costs' | 'channels'>,
  { tileFormat = 'f32', coordinatorSpeed = 1 }: Settings,
): Charges {
  const isDisplay = tileFormat === 'display';
  const secondsPerMessage = (isDisplay ? costs.secondsPerDisplayMessage : undefined) ?? costs.secondsPerMessage;
  const [decode, encode] = [costs.decodeSecondsPerByte, costs.encodeSecondsPerByte].map((rates) =>
    isDisplay ? 0 : rates[tileFormat],
  );
  const coordinatorCost = {
    secondsPerMessage: secondsPerMessage / coordinatorSpeed,
    secondsPerByte: decode / coordinatorSpeed,
  };
  const secondsPerPixel = isDisplay ? 0 : coordinatorCost.secondsPerByte * tileBytes(channels, tileFormat);
  return {
    coordinatorCost,
    nodeCost: { secondsPerMessage, secondsPerTile: costs.secondsPerHandOver, secondsPerByte: encode },
    coordinatorTimes: { secondsPerTile: 2 * coordinatorCost.secondsPerMessage, secondsPerPixel },
  };
}
