export { BSDF_BYTES, Bsdf, Scatter } from './bsdf';
export { emission } from './emission';
export { Interior } from './interior';
export { prepareBsdf } from './layers/stack';
export { bindMaterials, Material, MaterialFlag, materialAt } from './material';
export { evaluateBsdf, sampleBsdf } from './scatter';
export { Surface } from './surface';
export { opacity, shadowTransmittance } from './transparency';
