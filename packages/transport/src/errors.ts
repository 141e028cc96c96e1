/** Each code, and whether the caller's input caused it (true) or bad luck did (false). */
const BAD_INPUT = {
  'invalid-argument': true,
  'invalid-state': true,
  unsupported: true,
  'no-addon': true,
  'no-device': true,
  'address-unavailable': true,
  'wrong-token': true,
  'wrong-version': true,
  'invalid-option': true,
  'too-large': true,
  'unreadable-file': true,
  'malformed-file': true,
  'no-route': true,
  'memlock-limit': false,
  'pool-exhausted': false,
  refused: false,
  corrupted: false,
  withdrawn: false,
  'request-failed': false,
  'queue-full': false,
  'device-failure': false,
  unreachable: false,
  'timed-out': false,
  'protocol-violation': false,
  deadlock: false,
  closed: false,
  'connection-lost': false,
} satisfies Record<string, boolean>;

export type TransportErrorCode = keyof typeof BAD_INPUT;

/** Everything that this package throws. Failures of posted work are not thrown: they arrive as completion statuses. */
export class TransportError extends Error {
  override readonly name = 'TransportError';
  readonly code: TransportErrorCode;
  /** True if trying again cannot help until an argument, an option or the installation is changed. */
  readonly badInput: boolean;

  constructor(code: TransportErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.badInput = BAD_INPUT[code];
  }
}

export function violation(what: string): TransportError {
  return new TransportError('protocol-violation', `the peer sent ${what}`);
}

export function detached(): TransportError {
  return new TransportError('invalid-state', 'the memory was detached, or shrank, before the transfer was over');
}

export const MEMLOCK_REMEDY =
  'raise it with `ulimit -l unlimited`, or set memlock in /etc/security/limits.conf. ' +
  "Slurm passes on the login node's limit unless slurm.conf has PropagateResourceLimitsExcept=MEMLOCK " +
  'or srun is given --propagate=NONE';
