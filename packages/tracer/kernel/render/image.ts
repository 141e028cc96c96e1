import type { Camera } from './camera';

/** A bit for each of AOVS in src/settings.ts. */
export enum Aov {
  Albedo = 1,
  Normal = 2,
  Depth = 4,
  Shadow = 8,
}

/** What is being rendered, and how. */
@unmanaged
export class Image {
  /** The root of the world's BVH. */
  world: usize;
  camera: Camera;
  width: u32;
  height: u32;
  /** How far a sample can be from its pixel's centre, along each axis. */
  filterRadius: f32;
  sampleCount: u32;
  bounces: u32;
  /** Infinity for none. */
  clamp: f32;
  /** Zero for no adaptive sampling. */
  noise: f32;
  aovs: u32;
  transparentBackground: bool;
}

/** One sample, or a sum of them. */
@unmanaged
export class Channels {
  rgba: v128;
  albedo: v128;
  normalAndDepth: v128;
  /** A shadow catcher's coverage, and the luminance on it without and with shadows. */
  shadow: v128;

  /** @inline */
  clear(): void {
    this.rgba = f32x4.splat(0);
    this.albedo = f32x4.splat(0);
    this.normalAndDepth = f32x4.splat(0);
    this.shadow = f32x4.splat(0);
  }

  /** @inline */
  add(other: Channels): void {
    this.rgba = f32x4.add(this.rgba, other.rgba);
    this.albedo = f32x4.add(this.albedo, other.albedo);
    this.normalAndDepth = f32x4.add(this.normalAndDepth, other.normalAndDepth);
    this.shadow = f32x4.add(this.shadow, other.shadow);
  }

  scale(factor: f32): void {
    this.rgba = f32x4.mul(this.rgba, f32x4.splat(factor));
    this.albedo = f32x4.mul(this.albedo, f32x4.splat(factor));
    this.normalAndDepth = f32x4.mul(this.normalAndDepth, f32x4.splat(factor));
    this.shadow = f32x4.mul(this.shadow, f32x4.splat(factor));
  }
}
