/** A point that a ray has hit, in world space, as the geometry gives it: nothing is turned towards the ray. */
@unmanaged
export class Surface {
  position: v128;
  /** Unit, out of the triangle's front. A mirroring transform does not change which side is the front. */
  geometricNormal: v128;
  /** Unit: the interpolated normal, or `geometricNormal` where the mesh has none or it vanishes. */
  normal: v128;
  /**
   * Needed with `MaterialFlag.NeedsTangents`; of any length, zero included. The mesh's own tangent and bitangent if
   * `hasOwnTangents`, and otherwise ∂p/∂u and ∂p/∂v for the material's `tangentUvSet`.
   */
  tangent: v128;
  bitangent: v128;
  /** Vertex colour times instance colour, rgba; all ones where there is neither. */
  color: v128;
  /** Needed up to the material's `uvSetCount`: (u, v) of sets 0 and 1, then of sets 2 and 3. */
  uv01: v128;
  uv23: v128;
  hasOwnTangents: bool;
}
