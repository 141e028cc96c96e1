import {
  DEFAULT_MATERIAL,
  type FlatImage,
  type FlatMaterial,
  type FlatScene,
  type FlatTexture,
  type Vector,
} from '@rayfabric/scene';
import { expect } from 'vitest';
import { packLights } from '../../src/pack/light/index.js';
import { packEnvironmentMap } from '../../src/pack/light/map.js';
import { packMaterials } from '../../src/pack/material/index.js';
import type { Packing } from '../../src/pack/packing.js';
import { packImage } from '../../src/pack/texture.js';
import { loadKernel } from '../support/load-kernel.js';

/** The kernel's `Scatter`. */
export const Scatter = { diffuse: 0, glossy: 1, specular: 2, straight: 3 };
const SCRATCH_BYTES = 32768;

/** A direction in the xz plane at this many degrees from +z, then turned about z. */
export function tilted(degrees: number, azimuthDegrees = 0): Vector {
  const [polar, azimuth] = [(degrees * Math.PI) / 180, (azimuthDegrees * Math.PI) / 180];
  return [Math.sin(polar) * Math.cos(azimuth), Math.sin(polar) * Math.sin(azimuth), Math.cos(polar)];
}

/** Rows of [r, g, b, a] bytes. */
export function textureOf(rows: number[][][], rest: Partial<FlatTexture> = {}): FlatTexture {
  const image: FlatImage = { width: rows[0].length, height: rows.length, rgba: Uint8Array.from(rows.flat(2)) };
  const sampling = { wrapU: 'repeat', wrapV: 'repeat', filter: 'linear' } as const;
  return { image, srgb: false, uvSet: 0, transform: [1, 0, 0, 1, 0, 0], ...sampling, ...rest };
}

export function expectNear(actual: ArrayLike<number>, expected: ArrayLike<number>, tolerance: number): void {
  const errors = Array.from(expected, (value, index) => Math.abs(actual[index] - value));
  expect(Math.max(...errors), `${Array.from(actual)} against ${Array.from(expected)}`).toBeLessThanOrEqual(tolerance);
}

/** The shading half of the kernel, at one point of a surface that faces +z. */
async function loadShading() {
  const { kernel, memory, allocate } = await loadKernel('shading', { megabytes: 128 });
  const results = new Float32Array(memory.buffer, kernel.start(allocate(SCRATCH_BYTES).byteOffset, SCRATCH_BYTES), 16);
  const vector = (index: number): Vector => [results[4 * index], results[4 * index + 1], results[4 * index + 2]];

  function store({ byteLength, write }: Packing): number {
    const bytes = allocate(byteLength);
    write(bytes);
    return bytes.byteOffset;
  }

  function storeTable(blobs: Packing[]): number {
    const addresses = Uint32Array.from(blobs, store);
    return store({ byteLength: addresses.byteLength, write: (bytes) => bytes.set(new Uint8Array(addresses.buffer)) });
  }

  function useMaterials(materials: readonly FlatMaterial[]): void {
    const packed = packMaterials(materials);
    kernel.bindMaterials(store(packed), storeTable(packed.images.map(packImage)));
  }

  return {
    kernel,
    results,
    vector,

    /** Also resets the surface and the path. The material under test is the second, so that a wrong stride shows. */
    useMaterial(...materials: Partial<FlatMaterial>[]): void {
      useMaterials([DEFAULT_MATERIAL, ...materials.map((material) => ({ ...DEFAULT_MATERIAL, ...material }))]);
      kernel.setNormal(0, 0, 1);
      kernel.setTangents(1, 0, 0, 0, 1, 0, 1);
      kernel.setColor(1, 1, 1, 1);
      kernel.setUvs(0, 0, 0, 0, 0, 0, 0, 0);
      kernel.startPath(0.5);
    },

    prepare(wo: Vector, material = 1) {
      kernel.prepare(material, ...wo);
      return { albedo: vector(0), normal: vector(1), receivingNormal: vector(2) };
    },

    evaluate(wi: Vector) {
      kernel.evaluate(wi[0], wi[1], wi[2]);
      return { value: vector(0), pdf: results[3] };
    },

    sample(uLobe: number, u: number, v: number) {
      if (!kernel.sample(uLobe, u, v)) return undefined;
      return { direction: vector(0), pdf: results[3], weight: vector(1), event: results[7] };
    },

    useLights(scene: FlatScene, origin: Vector = [0, 0, 0]) {
      useMaterials(scene.materials);
      const packed = packLights(scene, origin);
      kernel.bindLights(store(packed), storeTable(packed.maps.map(packEnvironmentMap)));
      return packed;
    },

    sampleLight(uPick: number, u: number, v: number) {
      if (!kernel.sampleLights(uPick, u, v)) return undefined;
      return {
        direction: vector(0),
        pdf: results[3],
        radiance: vector(1),
        distance: results[7],
        hittable: results[11] > 0,
      };
    },

    sky(direction: Vector) {
      kernel.sky(direction[0], direction[1], direction[2]);
      return { radiance: vector(0), pdf: results[3], background: vector(1) };
    },
  };
}

export const shading = await loadShading();

/** The mean of an rgb function over the unit cube, by a low-discrepancy sequence. */
export function integrate(integrand: (w: number, u: number, v: number) => Vector | undefined, samples = 8000): Vector {
  const sum: [number, number, number] = [0, 0, 0];
  const unit = (value: number) => Math.floor((value % 1) * 2 ** 24) / 2 ** 24;
  for (let i = 0; i < samples; i++) {
    const value = integrand(unit((i + 0.5) / samples), unit(0.5 + i * 0.7548776662), unit(0.5 + i * 0.569840291));
    if (value) for (let channel = 0; channel < 3; channel++) sum[channel] += value[channel] / samples;
  }
  return sum;
}
