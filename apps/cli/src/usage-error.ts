/** Flags that are each well formed, but wrong together. The command prints the message alone and exits with 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
  readonly badInput = true;
}
