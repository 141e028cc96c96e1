export type SweepErrorCode = 'bad-setting' | 'no-effect' | 'too-many-runs' | 'bad-profile' | 'unwritable';

/** A sweep that cannot be run as asked. The message names the place, the value and the remedy. */
export class SweepError extends Error {
  override readonly name = 'SweepError';
  readonly badInput = true;

  constructor(
    readonly code: SweepErrorCode,
    message: string,
  ) {
    super(message);
  }
}
