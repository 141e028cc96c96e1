import { Matrix3, Matrix4, Vector3 } from 'three';
import type { FlatInstances, FlatMesh } from '../flat-scene.js';
import { memo } from './objects.js';

export interface Area {
  total: number;
  /** The sum of the normals, weighted by area: zero for a closed surface, and toward the front of an open one. */
  facing: Vector3;
}

const areas = new WeakMap<FlatMesh, Area>();

/** The area of all the copies, in world space. `total` is approximate under a scale that differs by axis. */
export function areaOf(meshes: readonly FlatMesh[], { mesh, matrices }: FlatInstances): Area {
  const local = memo(areas, meshes[mesh], () => areaOfMesh(meshes[mesh]));
  const area = { total: 0, facing: new Vector3() };
  const [matrix, normalMatrix, facing] = [new Matrix4(), new Matrix3(), new Vector3()];
  for (let offset = 0; offset < matrices.length; offset += 16) {
    const volumeScale = Math.abs(matrix.fromArray(matrices, offset).determinant());
    area.total += local.total * Math.cbrt(volumeScale * volumeScale);
    area.facing.addScaledVector(
      facing.copy(local.facing).applyMatrix3(normalMatrix.getNormalMatrix(matrix)),
      volumeScale,
    );
  }
  return area;
}

function areaOfMesh(mesh: FlatMesh): Area {
  const { stored } = mesh;
  return stored
    ? { total: stored.area, facing: new Vector3(...stored.facing) }
    : areaOfTriangles(mesh.positions, mesh.indices);
}

export function areaOfTriangles(positions: Float32Array, indices: Uint32Array): Area {
  const [corner, normal, edge, facing] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];
  let total = 0;
  for (let i = 0; i < indices.length; i += 3) {
    corner.fromArray(positions, 3 * indices[i]);
    edge.fromArray(positions, 3 * indices[i + 2]).sub(corner);
    normal
      .fromArray(positions, 3 * indices[i + 1])
      .sub(corner)
      .cross(edge);
    total += normal.length();
    facing.add(normal);
  }
  return { total: total / 2, facing: facing.divideScalar(2) };
}
