import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';
import type { BytePixels, Size } from './pixels.js';

interface Ktx2File {
  isValid(): boolean;
  startTranscoding(): boolean;
  transcodeImage(...destinationLevelLayerFaceFormatAndChannels: [Uint8Array, ...number[]]): boolean;
  close(): void;
  delete(): void;
}

interface Basis {
  initializeBasis(): void;
  KTX2File: new (bytes: Uint8Array) => Ktx2File;
}

const RGBA32 = 13;
let basis: Promise<Basis> | undefined;

/** three ships the transcoder as a CommonJS script inside an ES-module package, so neither loader will take it. */
async function loadBasis(): Promise<Basis> {
  const require = createRequire(import.meta.url);
  const filename = require.resolve('three/addons/libs/basis/basis_transcoder.js');
  const script = compileFunction(`${readFileSync(filename, 'utf8')};return BASIS`, ['require', '__dirname'], {
    filename,
  });
  const loaded: Basis = await script(require, dirname(filename))();
  loaded.initializeBasis();
  return loaded;
}

export function sizeOfKtx2(bytes: Buffer): Size {
  return { width: bytes.readUInt32LE(20), height: bytes.readUInt32LE(24) };
}

/** The largest level of a Basis Universal texture, ETC1S or UASTC. */
export async function transcode(bytes: Buffer): Promise<BytePixels> {
  basis ??= loadBasis();
  const file = new (await basis).KTX2File(bytes);
  try {
    const { width, height } = sizeOfKtx2(bytes);
    const data = new Uint8Array(width * height * 4);
    const done = file.isValid() && file.startTranscoding() && file.transcodeImage(data, 0, 0, 0, RGBA32, 0, -1, -1);
    if (!done) throw new Error('the KTX2 file is damaged, or is not Basis Universal');
    return { width, height, data };
  } finally {
    file.close();
    file.delete();
  }
}
