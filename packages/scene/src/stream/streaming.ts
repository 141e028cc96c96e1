/** What decides how a scene is streamed. Its packed bytes depend on these, and so they never depend on the machine. */
export interface StreamingSizes {
  /** A file with more triangles is read in pieces. */
  triangles: number;
  /** About the most that a piece has. */
  pieceTriangles: number;
  /** If a scene's textures take more, each is decoded only when it is packed. */
  textureBytes: number;
}

/** Lets a large file be cut into pieces on disk, where a later load finds them. */
export interface Streaming {
  sizes: StreamingSizes;
  /** The most memory that this process may take. */
  machineBytes: number;
  /** The file in which the pieces of that key are kept. Asking counts as a use of it. */
  pathOf(key: string): string;
  /** Makes room to write this much, and to pack this many triangles afterwards, or throws if there is none. */
  makeRoom(bytes: number, triangles: number): Promise<void>;
}

/** Tests scale the sizes down, so that small files are streamed. */
export function streamingSizes(scale = Number(process.env.RAYFABRIC_STREAMING_SCALE) || 1): StreamingSizes {
  return { triangles: scale * 2 ** 23, pieceTriangles: Math.ceil(scale * 2 ** 18), textureBytes: scale * 2 ** 30 };
}
