type BadInputCode = 'bad-setting' | 'no-effect' | 'too-many-runs' | 'bad-profile' | 'unwritable';
const RUNTIME_FAILURES = ['cannot-save', 'run-failed'] as const;

/** A sweep that cannot be run as asked, or cannot go on. The message names the place, the value and the remedy. */
export class SweepError extends Error {
  override readonly name = 'SweepError';
  readonly badInput: boolean;

  constructor(
    readonly code: BadInputCode | (typeof RUNTIME_FAILURES)[number],
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.badInput = !RUNTIME_FAILURES.some((failure) => failure === code);
  }
}
