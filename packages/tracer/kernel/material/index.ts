import { bindMaterialBlob } from './material';
import { reserveWallScratch } from './transparency';

export { BSDF_BYTES, Bsdf, Scatter } from './bsdf';
export { emission } from './emission';
export { Interior } from './interior';
export { prepareBsdf } from './layers/stack';
export { Material, MaterialFlag, materialAt } from './material';
export { evaluateBsdf, sampleBsdf } from './scatter';
export { Surface } from './surface';
export { opacity, shadowTransmittance } from './transparency';

/** Points this thread at a scene's materials blob, and at a table of its images' addresses. */
export function bindMaterials(address: usize, imageTable: usize): void {
  bindMaterialBlob(address, imageTable);
  reserveWallScratch();
}
