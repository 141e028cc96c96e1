export type FilmErrorCode =
  'unknown-format' | 'unsupported-output' | 'unwritable' | 'write-failed' | 'no-denoiser' | 'denoiser-failed';

const BAD_LUCK: readonly FilmErrorCode[] = ['write-failed', 'denoiser-failed'];

export class FilmError extends Error {
  override readonly name = 'FilmError';
  readonly badInput: boolean;

  constructor(
    readonly code: FilmErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.badInput = !BAD_LUCK.includes(code);
  }
}
