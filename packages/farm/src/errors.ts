/** Each code, and whether it is the user's input that is at fault. */
const BAD_INPUT = {
  /** An option or a frame's description is wrong. */
  'bad-option': true,
  'bad-host': true,
  'bad-interface': true,
  'bad-invitation': true,
  'unsafe-rendezvous': true,
  /** The coordinator turned a worker away: a wrong token or version. */
  refused: true,
  /** A worker gave up looking for its coordinator. */
  'no-coordinator': false,
  'no-workers': false,
  'tile-failed': false,
  'scene-failed': false,
  /** A peer sent something that the farm protocol does not allow. */
  protocol: false,
  closed: false,
};

export class FarmError extends Error {
  override readonly name = 'FarmError';
  readonly code: keyof typeof BAD_INPUT;
  readonly badInput: boolean;

  constructor(code: FarmError['code'], message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.badInput = BAD_INPUT[code];
  }
}

export const farmClosed = (): FarmError => new FarmError('closed', 'the farm has been closed');

/** What went wrong, as a peer or a user is told it. */
export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
