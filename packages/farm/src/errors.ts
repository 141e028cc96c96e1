export type FarmErrorCode =
  /** An option or a frame's description is wrong. */
  | 'bad-option'
  /** The coordinator turned a worker away: a wrong token or version. */
  | 'refused'
  /** A worker gave up looking for its coordinator. */
  | 'no-coordinator'
  | 'no-workers'
  | 'tile-failed'
  | 'scene-failed'
  /** A peer sent something that the farm protocol does not allow. */
  | 'protocol'
  | 'closed';

const BAD_INPUT: ReadonlySet<FarmErrorCode> = new Set(['bad-option', 'refused']);

export class FarmError extends Error {
  override readonly name = 'FarmError';
  readonly code: FarmErrorCode;
  readonly badInput: boolean;

  constructor(code: FarmErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.badInput = BAD_INPUT.has(code);
  }
}

export const farmClosed = (): FarmError => new FarmError('closed', 'the farm has been closed');

/** What went wrong, as a peer or a user is told it. */
export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
