export type FabricErrorCode =
  'bad-option' | 'unreadable-file' | 'malformed-file' | 'too-few-hosts' | 'past-limit' | 'no-route';

/** A topology, table or option that cannot be used. The message names the place, the value and the remedy. */
export class FabricError extends Error {
  override readonly name = 'FabricError';
  readonly badInput = true;

  constructor(
    readonly code: FabricErrorCode,
    message: string,
  ) {
    super(message);
  }
}
