export type SceneErrorCode =
  | 'unreadable-file'
  | 'unknown-format'
  | 'malformed-file'
  | 'unsupported-extension'
  | 'remote-uri'
  | 'too-large'
  | 'needs-blender'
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

export function messageOf(error: unknown): string {
  // three's loaders sign their messages, which tells a user nothing.
  return (error instanceof Error ? error.message : String(error)).replace(/^THREE\.\w+: /, '');
}

/** A file that is missing or damaged may only cost a warning, but one past a limit always stops the scene. */
export function isPastLimit(error: unknown): boolean {
  return (error as Partial<SceneError> | undefined)?.code === 'too-large';
}

export function malformed(file: string, problem: string): SceneError {
  return new SceneError('malformed-file', `${file}: ${problem}. Export or download it again.`);
}

/** Runs a parser. Whatever it trips over in a file is the file's fault, and is reported as such. */
export async function parsing<T>(file: string, format: string, parse: () => T | Promise<T>): Promise<T> {
  try {
    return await parse();
  } catch (error) {
    if (error instanceof SceneError) throw error;
    // A parser may quote the bytes that it met, which are not for a terminal.
    const detail = messageOf(error)
      .replace(/\p{Cc}+/gu, ' ')
      .replace(/\.$/, '');
    const fault = malformed(file, `this is damaged or not ${format} (${detail})`);
    throw Object.assign(fault, { cause: error });
  }
}

/** A texture that was left for the packer could not be decoded. It is left out when the scene is next flattened. */
export class DamagedTexture extends Error {
  override readonly name = 'DamagedTexture';
}
