// What KHR_animation_pointer can name in a file, and the properties of three's objects that hold it.
import { MathUtils } from 'three';

/** Some of a pointer's components, from `first` on, each times `scale`. */
export interface Target {
  property: string;
  first?: number;
  count?: number;
  scale?: number;
}

const to = (property: string, more?: Omit<Target, 'property'>): Target[] => [{ property, ...more }];

/** By the pointer's last part. */
export const TARGETS: Record<string, Record<string, Target[] | undefined>> = {
  nodes: { visible: to('visible') },
  cameras: {
    yfov: to('fov', { scale: MathUtils.RAD2DEG }),
    znear: to('near'),
    zfar: to('far'),
    aspectRatio: to('aspect'),
    xmag: [...to('right'), ...to('left', { scale: -1 })],
    ymag: [...to('top'), ...to('bottom', { scale: -1 })],
  },
  lights: { color: to('color'), intensity: to('intensity'), range: to('distance'), outerConeAngle: to('angle') },
  materials: {
    baseColorFactor: [...to('color', { count: 3 }), ...to('opacity', { first: 3, count: 1 })],
    metallicFactor: to('metalness'),
    roughnessFactor: to('roughness'),
    emissiveFactor: to('emissive'),
    emissiveStrength: to('emissiveIntensity'),
    alphaCutoff: to('alphaTest'),
    ior: to('ior'),
    specularFactor: to('specularIntensity'),
    specularColorFactor: to('specularColor'),
    transmissionFactor: to('transmission'),
    thicknessFactor: to('thickness'),
    attenuationColor: to('attenuationColor'),
    attenuationDistance: to('attenuationDistance'),
    dispersion: to('dispersion'),
    clearcoatFactor: to('clearcoat'),
    clearcoatRoughnessFactor: to('clearcoatRoughness'),
    sheenColorFactor: to('sheenColor'),
    sheenRoughnessFactor: to('sheenRoughness'),
    iridescenceFactor: to('iridescence'),
    iridescenceIor: to('iridescenceIOR'),
    iridescenceThicknessMinimum: to('iridescenceThicknessMinimum'),
    iridescenceThicknessMaximum: to('iridescenceThicknessMaximum'),
    anisotropyStrength: to('anisotropy'),
    anisotropyRotation: to('anisotropyRotation'),
    diffuseTransmissionFactor: to('diffuseTransmission'),
    diffuseTransmissionColorFactor: to('diffuseTransmissionColor'),
  },
  KHR_texture_transform: { offset: to('offset'), scale: to('repeat'), rotation: to('rotation') },
};

const RENAMED_MAPS: Record<string, string[] | undefined> = {
  baseColorTexture: ['map'],
  metallicRoughnessTexture: ['metalnessMap', 'roughnessMap'],
  specularTexture: ['specularIntensityMap'],
  occlusionTexture: ['aoMap'],
};

export const mapsOf = (slot: string): string[] => RENAMED_MAPS[slot] ?? [slot.replace(/Texture$/, 'Map')];
