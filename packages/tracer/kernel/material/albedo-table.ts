import { clamp, minf } from '../math/scalar';
import { lerp } from '../math/vector';
import { loadUnaligned } from '../memory';
import { inMaterialBlob, sharedTables } from './material';

export const SIZE = 32;
const ENTRY_BYTES = 8;
export const TABLE_BYTES = SIZE * SIZE * ENTRY_BYTES;
const ANISOTROPY_STEPS: f32 = 5;
/** Just short of the last row and column, so that each has a next one to blend with. */
const LAST: f32 = <f32>(SIZE - 1) - <f32>1e-4;

/**
 * How much light a lobe scatters in all, as two numbers whose meaning depends on the lobe. A table has a row for each
 * roughness and a column for each √cos θ of the viewer; src/pack/material/albedo.ts integrates it.
 * @inline
 */
export function lookUpAlbedo(table: u32, cosine: f32, roughness: f32): v128 {
  const x = clamp(Mathf.sqrt(cosine) * LAST, 0, LAST);
  const y = clamp(roughness * LAST, 0, LAST);
  const entry = inMaterialBlob<usize>(table) + (<i32>y * SIZE + <i32>x) * ENTRY_BYTES;
  const pair = lerp(loadUnaligned(entry), loadUnaligned(entry + SIZE * ENTRY_BYTES), y - Mathf.floor(y));
  return lerp(pair, v128.shuffle<f32>(pair, pair, 2, 3, 2, 3), x - Mathf.floor(x));
}

/** `alongness` runs from 0 for a view across the direction of stretch to 1 for a view along it. */
export function lookUpAnisotropicAlbedo(cosine: f32, roughness: f32, strength: f32, alongness: f32): v128 {
  const step = minf(Mathf.floor(strength * ANISOTROPY_STEPS), ANISOTROPY_STEPS - 1);
  const weaker = sharedTables().anisotropic + <u32>step * 2 * TABLE_BYTES;
  return lerp(
    lookUpPair(weaker, cosine, roughness, alongness),
    lookUpPair(weaker + 2 * TABLE_BYTES, cosine, roughness, alongness),
    strength * ANISOTROPY_STEPS - step,
  );
}

function lookUpPair(across: u32, cosine: f32, roughness: f32, alongness: f32): v128 {
  return lerp(
    lookUpAlbedo(across, cosine, roughness),
    lookUpAlbedo(across + TABLE_BYTES, cosine, roughness),
    alongness,
  );
}
