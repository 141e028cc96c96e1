/** An option that is unknown, out of range, or at odds with another. */
export class OptionError extends Error {
  override readonly name = 'OptionError';
  readonly code = 'invalid-option';
  readonly badInput = true;
}

/** The thread that reads scene files has ended. */
export class LoaderError extends Error {
  override readonly name = 'LoaderError';

  private constructor(
    readonly code: 'too-large' | 'bad-module' | 'closed',
    readonly badInput: boolean,
    message: string,
  ) {
    super(message);
  }

  static of({ code, message }: NodeJS.ErrnoException): LoaderError {
    if (code !== 'ERR_WORKER_OUT_OF_MEMORY')
      return new LoaderError('bad-module', true, `the scene's code failed: ${message}`);
    const remedy = 'Convert it to GLB, or raise the limit with NODE_OPTIONS=--max-old-space-size=MEBIBYTES';
    return new LoaderError('too-large', true, `reading the scene used up JavaScript's heap. ${remedy}.`);
  }

  static closed(): LoaderError {
    return new LoaderError('closed', false, 'the farm has been closed');
  }
}
