export type TracerErrorCode =
  | 'bad-settings'
  | 'scene-too-large'
  | 'missing-blob'
  | 'corrupt-blob'
  | 'out-of-memory'
  | 'no-gpu'
  | 'gpu-failed'
  | 'closed';

const BAD_INPUT: ReadonlySet<TracerErrorCode> = new Set(['bad-settings', 'scene-too-large', 'no-gpu']);

export class TracerError extends Error {
  override readonly name = 'TracerError';
  readonly code: TracerErrorCode;
  readonly badInput: boolean;

  constructor(code: TracerErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.badInput = BAD_INPUT.has(code);
  }
}
