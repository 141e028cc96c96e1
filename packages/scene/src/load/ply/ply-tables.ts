import { checkLimit } from '../../limits.js';
import { MAX_CORNERS } from '../polygons.js';
import { fullLevelOf, linearColors } from '../vertices.js';
import type { PlyBody, ScalarType } from './ply-body.js';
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
export class PlyList {
  readonly lengths: Uint32Array;
  /** Only the first `itemCount` are in use. */
  items: Float64Array;
  itemCount = 0;

  constructor(rows: number) {
    this.lengths = new Uint32Array(rows);
    this.items = new Float64Array(3 * rows);
  }

  readRow(row: number, length: number, body: PlyBody, type: ScalarType): void {
    this.lengths[row] = length;
    for (let i = 0; i < length; i++) {
      if (this.itemCount === this.items.length) this.grow();
      this.items[this.itemCount++] = body.next(type);
    }
  }

  private grow(): void {
    const { items } = this;
    this.items = new Float64Array(2 * items.length);
    this.items.set(items);
  }
}

/** The rows of one element. */
export interface PlyTable {
  attributes: Partial<Record<keyof typeof COMPONENTS, Float32Array | Float64Array>>;
  lists: Record<string, PlyList | undefined>;
}

interface AttributeLayout {
  name: keyof typeof COMPONENTS;
  /** The property of each component. */
  columns: number[];
  needsDoubles: boolean;
}

function layoutsOf({ body }: PlyFile, { properties }: PlyElement): AttributeLayout[] {
  return Object.entries(COMPONENTS).flatMap(([name, patterns]) => {
    const columns = patterns.map((pattern) =>
      properties.findIndex(({ name, lengthType }) => !lengthType && pattern.test(name)),
    );
    if (columns.includes(-1)) return [];
    const isSingle = columns
      .map((column) => properties[column].type)
      .every(({ kind, bytes }) => kind === 'float' && bytes === 4);
    const needsDoubles = ['position', 'ends'].includes(name) && (body.isText || !isSingle);
    return { name: name as keyof typeof COMPONENTS, columns, needsDoubles };
  });
}

/** The memory that an element's attributes take, with a copy in single precision of any that are in double. */
export function tableBytes(file: PlyFile, element: PlyElement): number {
  const bytes = layoutsOf(file, element).map(({ columns, needsDoubles }) => columns.length * (needsDoubles ? 12 : 4));
  return element.count * bytes.reduce((sum, each) => sum + each, 0);
}

/** With colours as the file has them. */
export function readLevels(path: string, file: PlyFile, element: PlyElement): PlyTable {
  const { count, properties } = element;
  const { body } = file;
  const table: PlyTable = { attributes: {}, lists: {} };
  // Where each property goes. Those that go nowhere must still be read past.
  const stores = properties.map(({ name, type, lengthType }): ((row: number) => unknown) => {
    if (!lengthType) return () => body.next(type);
    const list = new PlyList(count);
    const isFace = element.name === 'face';
    table.lists[name] = list;
    return (row) => {
      const length = body.next(lengthType);
      if (isFace && length > MAX_CORNERS)
        checkLimit(`${path}: a list`, length, 'items', MAX_CORNERS, 'The file may be damaged');
      list.readRow(row, Math.max(0, length), body, type);
    };
  });
  for (const { name, columns, needsDoubles } of layoutsOf(file, element)) {
    const values = new (needsDoubles ? Float64Array : Float32Array)(count * columns.length);
    table.attributes[name] = values;
    columns.forEach((column, component) => {
      const { type } = properties[column];
      stores[column] = (row) => {
        values[row * columns.length + component] = body.next(type);
      };
    });
  }
  for (let row = 0; row < count; row++) for (let column = 0; column < stores.length; column++) stores[column](row);
  return table;
}

/** The level that means full intensity, going by the rows that have been read and by their type. */
export function fullLevelIn(
  { attributes: { color = new Float32Array() } }: PlyTable,
  { properties }: PlyElement,
): number {
  const isColor = (name: string): boolean => COMPONENTS.color.some((pattern) => pattern.test(name));
  const hasIntegers = properties.some(
    ({ name, type, lengthType }) => !lengthType && isColor(name) && type.kind !== 'float',
  );
  return Math.max(hasIntegers ? 255 : 1, fullLevelOf(color));
}

/** With linear colours. */
export function readTable(path: string, file: PlyFile, element: PlyElement): PlyTable {
  const table = readLevels(path, file, element);
  const { attributes } = table;
  const { color, splatColor } = attributes;
  if (color) linearColors(color, fullLevelIn(table, element), color as Float32Array);
  else if (splatColor) {
    attributes.color = linearColors(
      splatColor.map((level) => Math.min(1, Math.max(0, 0.5 + SH_CONSTANT * level))),
      1,
    );
  }
  return table;
}
