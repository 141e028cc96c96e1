/** An option that is unknown, out of range, or at odds with another. */
export class OptionError extends Error {
  override readonly name = 'OptionError';
  readonly code = 'invalid-option';
  readonly badInput = true;
}
