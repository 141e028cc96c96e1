const BAD_INPUT = {
  'bad-host': true,
  'bad-interface': true,
  'bad-invitation': true,
  'unsafe-rendezvous': true,
  'no-coordinator': false,
  'no-hosts': false,
} satisfies Record<string, boolean>;

export class LaunchError extends Error {
  override readonly name = 'LaunchError';
  readonly badInput: boolean;

  constructor(
    readonly code: keyof typeof BAD_INPUT,
    message: string,
  ) {
    super(message);
    this.badInput = BAD_INPUT[code];
  }
}
