export type SceneErrorCode =
  | 'unreadable-file'
  | 'unknown-format'
  | 'malformed-file'
  | 'unsupported-extension'
  | 'remote-uri'
  | 'too-large'
  | 'bad-module'
  | 'bad-option';

/** A fault in a scene, an environment map or an option. The message names the place, the value and the remedy. */
export class SceneError extends Error {
  override readonly name = 'SceneError';
  readonly badInput = true;

  constructor(
    readonly code: SceneErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
