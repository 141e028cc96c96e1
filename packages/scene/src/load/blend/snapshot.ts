// What the scripts in packages/scene/blender send. Matrices are column-major, in Blender's axes.
import type { Rgb, Wrap } from '../../flat-material.js';
import type { SavedSettings, Timeline } from '../../options.js';

/** Arrays that are sent once, and afterwards named by a key. */
export interface Asset {
  facts: { width?: number; height?: number; scale?: number; triangleCounts?: number[] };
  arrays: Record<string, Float32Array | Uint32Array | Uint8Array>;
}

export interface Answer {
  settings: {
    options: SavedSettings;
    timeline: Timeline;
    warnings: string[];
    /** The images, libraries and caches that the file refers to. */
    files: string[];
    glassShowsLighting: boolean;
  };
  snapshot: Snapshot;
}

export interface Snapshot {
  objects: BlendObject[];
  materials: Record<string, BlendMaterial>;
  lights: BlendLight[];
  /** If so, it comes first, and then again among all of the scene's. */
  hasActiveCamera: boolean;
  cameras: BlendCamera[];
  world: { lighting: BlendSky; background: BlendSky };
  warnings: string[];
}

/** An object, or all of its instances. */
export interface BlendObject {
  name: string;
  mesh: string;
  matrices: string;
  /** For each slot, a key of `Snapshot.materials`. */
  materials: string[];
  /** Which of the mesh's UV sets holds each UV map that its materials name. */
  uvChannels: Record<string, number>;
  isShadowCatcher: boolean;
  userData: object;
}

export interface BlendMaterial {
  name: string;
  /** MeshPhysicalMaterial's, with colours and vectors as arrays. */
  properties: Record<string, number | number[]>;
  maps: Record<string, BlendMap>;
  colorAttribute: string | null;
  userData: object;
}

export interface BlendMap {
  image: string;
  /** The property that the image's `scale` multiplies. */
  scales?: string;
  srgb: boolean;
  uv: string;
  matrix: number[];
  wrap: Wrap;
  nearest: boolean;
}

export type BlendLight = { name: string; matrix: number[]; color: Rgb; intensity: number; userData: object } & (
  | { kind: 'SUN' | 'POINT' }
  | { kind: 'SPOT'; angle: number; penumbra: number }
  | { kind: 'AREA'; width: number; height: number }
);

export interface BlendCamera {
  name: string;
  matrix: number[];
  isOrthographic: boolean;
  /** The width of a square view: at distance 1, unless it is orthographic. */
  extent: number;
  /** In units of `extent`. */
  shift: [x: number, y: number];
  near: number;
  userData: object;
}

export type BlendSky = { color: Rgb } | { image: string; rotation: number[] };
