import type { FlatMaterial, Rgb } from './flat-material.js';

export type Vector = readonly [x: number, y: number, z: number];

/**
 * One instant of a scene as plain data, in three.js's units and axes.
 *
 * Nothing here changes once made. Between the frames of an animation, a mesh, image or environment map that has not
 * changed is the same object, so that whoever packs the scene can remember its work by identity.
 */
export interface FlatScene extends Model {
  materials: readonly FlatMaterial[];
  lights: readonly FlatLight[];
  environment: FlatEnvironment;
  camera: FlatCamera;
  /** For motion blur: the scene at instants that are spread evenly over the time that the shutter is open. */
  shutter?: readonly FlatScene[];
  /** For motion vectors, with `nextMatrices` and `displacements`: the camera one frame later. */
  nextCamera?: FlatCamera;
}

/** A scene's geometry at one instant. */
export interface Model {
  meshes: readonly FlatMesh[];
  instances: readonly FlatInstances[];
}

/** Indexed triangles in object space, counter-clockwise from the front. Indices are in range, positions finite. */
export interface FlatMesh {
  positions: Float32Array;
  indices: Uint32Array;
  /** xyz per vertex. Absent for flat shading. May hold zero vectors. */
  normals?: Float32Array;
  /** xyzw per vertex; bitangent = cross(normal, xyz) × w. When absent, the tracer derives them from the UVs. */
  tangents?: Float32Array;
  /** uv per vertex, for each UV set that a material reads. */
  uvs: readonly Float32Array[];
  /** Linear rgba per vertex; multiplies the base colour and alpha. */
  colors?: Float32Array;
  /** xyz per vertex: how far it moves by the next frame. */
  displacements?: Float32Array;
  /** Set for a piece of a streamed mesh, whose arrays above are read from disk when they are asked for. */
  readonly stored?: StoredMesh;
}

export interface Bounds {
  min: Vector;
  max: Vector;
}

/** What is known of a mesh without reading it. */
export interface MeshSummary {
  triangles: number;
  vertices: number;
  bounds: Bounds;
  /** xyz of its farthest vertices in 26 directions. */
  outline: number[];
  area: number;
  /** The sum of its triangles' normals, weighted by area. */
  facing: Vector;
}

export interface StoredMesh extends MeshSummary {
  /** The same, in any process, only for the same arrays. */
  key: string;
  /** On disk. */
  bytes: number;
  /** Of the mesh that it was cut from. */
  wholeBounds: Bounds;
  /** The most floats that a vertex has besides its position. */
  attributeFloats: number;
}

/** Copies of one mesh in one material. A multi-material mesh arrives as one mesh for each material. */
export interface FlatInstances {
  mesh: number;
  material: number;
  /** Object to world: 16 numbers a copy, column-major. Doubles, so that a distant scene can be recentred exactly. */
  matrices: Float64Array;
  /** Linear rgb per copy; multiplies the base colour. */
  colors?: Float32Array;
  /** For each copy, what Cryptomatte calls its object. */
  names?: readonly string[];
  /** `matrices` one frame later. */
  nextMatrices?: Float64Array;
  /** Set in every frame if the animation that is playing can move, bend or hide these copies. */
  moving?: boolean;
}

/** Lights have no surface, and the camera does not see them. `direction` is the way the light travels. */
export type FlatLight =
  /** `angleRadians` is the diameter of its disk in the sky. */
  | { kind: 'directional'; direction: Vector; lux: Rgb; angleRadians?: number }
  | ({ kind: 'point' } & PositionedLight)
  | ({ kind: 'spot' } & Cone & PositionedLight)
  /** Spans `center` ± `halfU` ± `halfV`, or the ellipse within that, and shines along cross(halfU, halfV). */
  | { kind: 'rectangle'; center: Vector; halfU: Vector; halfV: Vector; nits: Rgb; isRound?: boolean };

interface Cone {
  direction: Vector;
  innerConeRadians: number;
  outerConeRadians: number;
  /** Fades by a smoothstep, as in Blender, in place of glTF's square. */
  smoothEdge?: boolean;
}

interface PositionedLight {
  position: Vector;
  candela: Rgb;
  /** Where the light has faded to nothing; Infinity for no cut-off. */
  range: number;
  /** The exponent of distance: 2 is physical. */
  decay: number;
  /** That of a glowing ball. */
  radius?: number;
  /** It is a disk that faces whatever it lights, as with Blender's soft falloff, and no ball. */
  softFalloff?: boolean;
}

/** Radiance from infinity: `color`, times the map if there is one. */
export interface FlatSky {
  color: Rgb;
  map?: EnvironmentMap;
  /** World to map space, 3 × 3 column-major. */
  rotation?: readonly number[];
  /** For a background: the map is stretched over the picture, and not wrapped about the scene. */
  isBackdrop?: boolean;
}

export interface FlatEnvironment {
  lighting: FlatSky;
  /** What the camera sees instead of `lighting` where it hits nothing. */
  background?: FlatSky;
  /** Glass shows `lighting`, as mirrors do, and not what the camera would see behind it. */
  glassShowsLighting?: boolean;
}

/** Equirectangular linear rgb, top row (+y) first, with u = 0.5 + atan2(z, x) / 2π. Finite and not negative. */
export interface EnvironmentMap {
  width: number;
  height: number;
  rgb: Float32Array;
}

/** Looks down its own −z with +y up. The image's aspect ratio sets the horizontal extent. */
export interface FlatCamera {
  /** Camera to world: 16 numbers, column-major, without scale. */
  matrix: readonly number[];
  projection: 'perspective' | 'orthographic';
  /** Half the view's height: at distance 1 for a perspective camera, in scene units for an orthographic one. */
  halfHeight: number;
  /** The view's centre, in the units of `halfHeight`. */
  shift: readonly [x: number, y: number];
  /** The camera sees nothing closer than this along its axis. */
  near: number;
  /** 0 is a pinhole. */
  apertureRadius: number;
  focusDistance: number;
}
