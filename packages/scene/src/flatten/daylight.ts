// three's `Sky` is a shader on a box. This works out the same air as a map: Preetham, Shirley and Smits's scattering
// (1999), with the adjustments that three makes to it.
import { type Color, MathUtils, type Mesh, type Object3D, type ShaderMaterial, Vector3 } from 'three';
import type { Rgb } from '../flat-material.js';
import type { EnvironmentMap, Vector } from '../flat-scene.js';
import { paintSky } from './sky-map.js';

/** The uniforms of a `Sky`. The defaults are what copies of three that lack one do without it. */
const DEFAULT_ATMOSPHERE = {
  sunPosition: [0, 0, 0] as Vector,
  turbidity: 2,
  rayleigh: 1,
  mieCoefficient: 0.005,
  mieDirectionalG: 0.8,
  mieDirectionalGSpread: 0,
  mieColor: [0.451084, 0.681483, 1] as Rgb,
  mieAlbedo: [1, 1, 1] as Rgb,
  absorptionScale: 0,
  absorptionColor: [0, 0, 0] as Rgb,
  sunSize: 1,
  showSunDisc: 1,
};
export type Atmosphere = typeof DEFAULT_ATMOSPHERE;

const CHANNELS = [0, 1, 2];
const RAYLEIGH_PER_METRE = [5.804543e-6, 1.3562911e-5, 3.0265902e-5];
const MIE_PER_METRE_AND_TURBIDITY = 3.5406136e-4;
const RAYLEIGH_ZENITH_METRES = 8400;
const MIE_ZENITH_METRES = 1250;
const OZONE_ZENITH_DEPTH = 0.016;
/** The sun gives no light from beyond this angle to the zenith. */
const DUSK_RADIANS = Math.PI / 1.95;
const SUN_RADIUS_RADIANS = 0.0093084;
/** From the model's units to radiance. */
const GAIN = 0.04;
const AIRGLOW = [0, 0.0003, 0.00075];

export function isSky(object: Object3D): boolean {
  const { isSky, isSkyMesh } = object as { isSky?: boolean; isSkyMesh?: boolean };
  return Boolean(isSky || isSkyMesh);
}

/** A `Sky` keeps its uniforms in its material, and a `SkyMesh` in itself. */
export function atmosphereOf(sky: Object3D): Atmosphere {
  const uniforms = ((sky as Mesh).material as ShaderMaterial).uniforms ?? sky;
  const entries = Object.entries(DEFAULT_ATMOSPHERE).map(([name, fallback]) => {
    const value: number | boolean | Color | Vector3 = uniforms[name]?.value ?? fallback;
    return [name, typeof value === 'object' ? [...value] : Number(value)];
  });
  return Object.fromEntries(entries);
}

/**
 * The sky's light leaves out the sun's disc: three's scenes have a `DirectionalLight` for the sun, and the disc would
 * light them a second time. It is also smooth, so a small map holds it.
 */
export function daylightOf(atmosphere: Atmosphere): { lighting: EnvironmentMap; background: EnvironmentMap } {
  return {
    lighting: paintDaylight({ ...atmosphere, showSunDisc: 0 }, 128),
    background: paintDaylight(atmosphere, 512),
  };
}

function paintDaylight(air: Atmosphere, height: number): EnvironmentMap {
  const sun = new Vector3(...air.sunPosition).normalize();
  const sunlight = sunlightOf(air, sun.y);
  const thinning = Math.max(0, air.rayleigh - Math.max(0, 1 - Math.exp(sun.y)));
  const rayleigh = RAYLEIGH_PER_METRE.map((perMetre) => perMetre * thinning);
  const mie = air.mieColor.map((level) => level * MIE_PER_METRE_AND_TURBIDITY * air.turbidity * air.mieCoefficient);
  const forwardness = CHANNELS.map((c) =>
    MathUtils.clamp(air.mieDirectionalG + air.mieDirectionalGSpread * (c - 1), -0.99, 0.99),
  );
  const sunsetWeight = MathUtils.clamp(1 - sun.y, 0, 1) ** 5;
  const discCosine = Math.cos(SUN_RADIUS_RADIANS * air.sunSize);
  const transmittances = [0, 0, 0];
  let rowHeight = Number.NaN;

  return paintSky(2 * height, height, (direction, rgb, offset) => {
    if (direction.y !== rowHeight) {
      rowHeight = direction.y;
      for (const c of CHANNELS) {
        const zenithDepth = rayleigh[c] * RAYLEIGH_ZENITH_METRES + mie[c] * MIE_ZENITH_METRES;
        transmittances[c] = Math.exp(-zenithDepth * airMass(rowHeight));
      }
    }
    const cosine = direction.dot(sun);
    const byMolecules = rayleighPhase((cosine * MathUtils.smoothstep(rowHeight, -0.15, 0) + 1) / 2);
    const haze = MathUtils.smoothstep(rowHeight, -0.06, 0);
    const disc = cosine > discCosine && rowHeight > 0 ? air.showSunDisc : 0;
    for (let c = 0; c < 3; c++) {
      const transmittance = transmittances[c];
      const byAerosols = haze * air.mieAlbedo[c] * henyeyGreenstein(cosine, forwardness[c]);
      const source = (sunlight[c] * (rayleigh[c] * byMolecules + mie[c] * byAerosols)) / (rayleigh[c] + mie[c]) || 0;
      const scattered = Math.max(0, source * (1 - transmittance));
      const reddening = MathUtils.lerp(1, Math.sqrt(Math.max(0, source * transmittance)), sunsetWeight);
      const direct = disc * 760 * Math.min(sunlight[c] * transmittance, 80);
      rgb[offset + c] =
        GAIN * (scattered * Math.sqrt(scattered) * reddening + transmittance / 10) + AIRGLOW[c] + direct;
    }
  });
}

/** What reaches the top of the lower air, past the earth's shadow and the ozone. */
function sunlightOf({ absorptionScale, absorptionColor }: Atmosphere, sunHeight: number): number[] {
  const unshadowed = 1000 * Math.max(0, 1 - Math.exp((Math.acos(sunHeight) - DUSK_RADIANS) / 1.5));
  const ozone = (absorptionScale * OZONE_ZENITH_DEPTH) / Math.sqrt(Math.max(0, sunHeight) ** 2 + 0.004);
  return absorptionColor.map((absorption) => unshadowed * Math.exp(-ozone * absorption));
}

/** How much more air lies this way than straight up (Kasten and Young 1989). */
function airMass(height: number): number {
  const cosine = Math.max(0, height);
  return 1 / (cosine + 0.50572 * (96.07995 - MathUtils.radToDeg(Math.acos(cosine))) ** -1.6364);
}

function rayleighPhase(cosine: number): number {
  return (3 / (16 * Math.PI)) * (1 + cosine * cosine);
}

function henyeyGreenstein(cosine: number, g: number): number {
  const spread = Math.max(1e-4, 1 - 2 * g * cosine + g * g);
  return (1 - g * g) / (4 * Math.PI * spread * Math.sqrt(spread));
}
