import type { LoadedScene, LoadOptions, SceneSource, WarningListener } from '../options.js';
import type { Streaming } from '../stream/streaming.js';
import type { ByteSource } from './byte-source.js';
import type { InputFiles } from './input-files.js';

/** What a format's reader is given. */
export interface SceneFile {
  /** For a scene that was given as bytes, only a name for messages. */
  path: string;
  /** The reader's to keep or change. For a format that `readsItself`, they may be only the first. */
  bytes: Buffer;
  source: ByteSource;
  streaming?: Streaming;
  variant?: string | number;
  warn: WarningListener;
  /** Every other file is read through this. */
  inputs: InputFiles;
  /** Loads another scene as a part of this one, whose inputs and warnings then include its own. */
  loadScene(pathOrBytes: string | Uint8Array, options?: LoadOptions): Promise<LoadedScene>;
}

export type SceneReader = (file: SceneFile) => Promise<SceneSource & { variants?: readonly string[] }>;
