import type { Material, Object3D } from 'three';
import type { FlatMaterial, RayKind } from '../flat-material.js';
import type { WarningListener } from '../options.js';

const RAY_KINDS: readonly RayKind[] = ['camera', 'shadows', 'reflections', 'refractions', 'diffuse'];

export type Visibility = Pick<FlatMaterial, 'hiddenFrom' | 'holdout'>;

/** What the `userData` of a material, its mesh and the objects above that say together; undefined if nothing. */
export function visibilityOf(mesh: Object3D, material: Material, warn: WarningListener): Visibility | undefined {
  const given = [material.userData];
  for (let object: Object3D | null = mesh; object; object = object.parent) given.push(object.userData);
  // Blender's custom properties, which become glTF's extras, hold text more readily than lists.
  const named = given.flatMap((data) => (data?.hiddenFrom ? String(data.hiddenFrom).toLowerCase().match(/\w+/g) : []));
  for (const name of named.filter((name) => !RAY_KINDS.includes(name as RayKind))) {
    warn(`userData.hiddenFrom has "${name}", which is ignored; it takes ${RAY_KINDS.join(', ')}`);
  }
  const hiddenFrom = RAY_KINDS.filter((kind) => named.includes(kind));
  const holdout = given.some((data) => data?.holdout);
  return hiddenFrom.length > 0 || holdout ? { hiddenFrom, holdout } : undefined;
}
