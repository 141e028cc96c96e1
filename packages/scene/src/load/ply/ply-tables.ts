import { checkLimit } from '../../limits.js';
import { MAX_CORNERS } from '../polygons.js';
import { fullLevelOf, linearColors } from '../vertices.js';
import type { PlyElement, PlyFile } from './ply-file.js';

/** The names that each component of an attribute goes by. */
const COMPONENTS = {
  position: [/^x$/, /^y$/, /^z$/],
  normal: [/^(nx|normal_x)$/, /^(ny|normal_y)$/, /^(nz|normal_z)$/],
  uv: [/^(texture_)?[su]$/, /^(texture_)?[tv]$/],
  color: [/^(diffuse_)?r(ed)?$/, /^(diffuse_)?g(reen)?$/, /^(diffuse_)?b(lue)?$/],
  splatColor: [/^f_dc_0$/, /^f_dc_1$/, /^f_dc_2$/],
  textureNumber: [/^texnumber$/],
  ends: [/^vertex_?1$/, /^vertex_?2$/],
};
/** The spherical harmonic of degree 0, in which Gaussian splats keep their colour. */
const SH_CONSTANT = 0.28209479177387814;

/** A list property's items, end to end, and how many belong to each row. */
export interface PlyList {
  lengths: Uint32Array;
  items: number[];
}

/** The rows of one element. Colours are linear. */
export interface PlyTable {
  attributes: Partial<Record<keyof typeof COMPONENTS, Float32Array | Float64Array>>;
  lists: Record<string, PlyList | undefined>;
}

export function readTable(path: string, file: PlyFile, { name: element, count, properties }: PlyElement): PlyTable {
  const { attributes, lists }: PlyTable = { attributes: {}, lists: {} };
  // Where each property goes. Those that go nowhere must still be read past.
  const stores = properties.map(({ name, type, lengthType }): ((row: number) => unknown) => {
    if (!lengthType) return () => file.next(type);
    const list: PlyList = { lengths: new Uint32Array(count), items: [] };
    lists[name] = list;
    return (row) => {
      const length = file.next(lengthType);
      if (element === 'face' && length > MAX_CORNERS) {
        checkLimit(`${path}: a list`, length, 'items', MAX_CORNERS, 'The file may be damaged');
      }
      list.lengths[row] = Math.max(0, length);
      for (let i = 0; i < length; i++) list.items.push(file.next(type));
    };
  });

  let minFullLevel = 1;
  for (const [attribute, patterns] of Object.entries(COMPONENTS)) {
    const columns = patterns.map((pattern) =>
      properties.findIndex(({ name, lengthType }) => !lengthType && pattern.test(name)),
    );
    if (columns.includes(-1)) continue;
    const values = new (['position', 'ends'].includes(attribute) ? Float64Array : Float32Array)(count * columns.length);
    attributes[attribute as keyof typeof COMPONENTS] = values;
    columns.forEach((column, component) => {
      const { type } = properties[column];
      if (attribute === 'color' && !type.isFloat) minFullLevel = 255;
      stores[column] = (row) => {
        values[row * columns.length + component] = file.next(type);
      };
    });
  }
  for (let row = 0; row < count; row++) for (const store of stores) store(row);

  const { color, splatColor } = attributes;
  if (color) attributes.color = linearColors(color, Math.max(minFullLevel, fullLevelOf(color)));
  else if (splatColor) {
    attributes.color = linearColors(
      splatColor.map((level) => Math.min(1, Math.max(0, 0.5 + SH_CONSTANT * level))),
      1,
    );
  }
  return { attributes, lists };
}
