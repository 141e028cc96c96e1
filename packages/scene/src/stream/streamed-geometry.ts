import { Box3, BufferAttribute, BufferGeometry } from 'three';
import type { FlatMesh, StoredMesh } from '../flat-scene.js';
import type { PieceFile } from './piece-file.js';
import type { PieceRecord } from './piece-writer.js';

/** Stands for the positions of a mesh that is on disk. Geometries that are copied from its own still hold it. */
export class StreamedPositions extends BufferAttribute {
  constructor(
    private readonly file: PieceFile,
    private readonly pieces: readonly PieceRecord[],
  ) {
    super(new Float32Array(), 3);
  }

  /**
   * The pieces of some groups, as flat meshes that read their arrays on demand. `variant` names all that `flatten`
   * does to a piece.
   */
  flatMeshes(
    isDrawn: (group: number) => boolean,
    variant: unknown,
    flatten: (geometry: BufferGeometry) => FlatMesh,
  ): FlatMesh[] {
    const { min, max } = new Box3().setFromArray(this.pieces.flatMap(({ bounds }) => [...bounds.min, ...bounds.max]));
    const wholeBounds = { min: min.toArray(), max: max.toArray() };
    return this.pieces
      .filter(({ group }) => isDrawn(group))
      .map((piece) => {
        const { hash, vertices, sizes } = piece;
        const key = JSON.stringify([hash, vertices, sizes, variant]);
        const attributeFloats = Object.values({ ...sizes, position: 0, color: sizes.color ? 4 : 0 }).reduce(
          (a, b) => a + b,
        );
        return onDemand({ ...piece, key, wholeBounds, attributeFloats }, () => flatten(this.file.readPiece(piece)));
      });
  }
}

/** A geometry with no vertices, and with empty attributes that tell materials which ones its pieces have. */
export function streamedGeometry(file: PieceFile, pieces: readonly PieceRecord[]): BufferGeometry {
  const geometry = new BufferGeometry();
  for (const [name, size] of Object.entries(pieces[0]?.sizes ?? {})) {
    geometry.setAttribute(name, new BufferAttribute(new Float32Array(), size));
  }
  return geometry.setAttribute('position', new StreamedPositions(file, pieces));
}

/** Only the piece that was read last stays in memory. */
let latest: { stored: StoredMesh; mesh: FlatMesh } | undefined;

function onDemand(stored: StoredMesh, read: () => FlatMesh): FlatMesh {
  const field = (name: keyof FlatMesh): [string, PropertyDescriptor] => {
    const get = (): unknown => {
      if (latest?.stored !== stored) latest = { stored, mesh: read() };
      return latest.mesh[name];
    };
    return [name, { get, enumerable: true }];
  };
  const arrays = (['positions', 'indices', 'normals', 'tangents', 'uvs', 'colors'] as const).map(field);
  // `stored` is not enumerable, so a changed copy of the mesh is an ordinary one and cannot pass for the piece.
  return Object.defineProperties({} as FlatMesh, { ...Object.fromEntries(arrays), stored: { value: stored } });
}
