import type { WarningListener } from '../../options.js';
import { LineReader, readable, statementsOf } from '../statements.js';

/** One material's statements, by keyword. */
export interface MtlDefinition {
  /** The library's. */
  path: string;
  name: string;
  numbers: Map<string, number[]>;
  /** Each map's options and file name. */
  maps: Map<string, string>;
}

const NUMERIC_KEYWORD = /^(k[adse]|tf|tr|d|ns|ni|illum|pr|pm|pc|pcr)$/;
const MAP_KEYWORD = /^(map_\w+|bump|norm|disp|decal|refl)$/;

const BLENDER_SIGNATURE = '# Blender';
const BLENDER_MAX_SHININESS = 1000;
/** The illumination models that Blender writes for a material with any metalness. */
const BLENDER_METALLIC_MODELS = [3, 6];
const BLENDER_MAPS = { map_ns: 'map_pr', map_refl: 'map_pm', refl: 'map_pm' };

/** A library's materials by name, with the habits of particular exporters undone. */
export function readMtl(path: string, bytes: Buffer, warn: WarningListener): Map<string, MtlDefinition> {
  const lines = new LineReader(path, warn);
  const definitions = new Map<string, MtlDefinition>();
  let current: MtlDefinition | undefined;
  for (const statement of statementsOf(path, bytes)) {
    const { keyword, text } = statement;
    if (keyword === 'newmtl') {
      current = { path, name: readable(text), numbers: new Map(), maps: new Map() };
      definitions.set(text, current);
    } else if (MAP_KEYWORD.test(keyword) && text) {
      current?.maps.set(keyword, text);
    } else if (NUMERIC_KEYWORD.test(keyword)) {
      const numbers = lines.numbers(statement, 1);
      if (numbers?.every(Number.isFinite)) current?.numbers.set(keyword, numbers);
    }
  }
  lines.finish({ isEmpty: false });
  const all = [...definitions.values()];
  if (bytes.subarray(0, 16).includes(BLENDER_SIGNATURE)) all.forEach(restateBlendersAsPbr);
  ignoreTrAsOpacity(all);
  return definitions;
}

/**
 * Blender stores its Principled material in the Phong statements, by rules of its own: roughness in Ns, metalness in Ka,
 * and plain alpha under the illumination models for glass. This gives the PBR statements that it means.
 */
function restateBlendersAsPbr({ numbers, maps }: MtlDefinition): void {
  const restate = (keyword: string, value: number): void => {
    if (!numbers.has(keyword)) numbers.set(keyword, [value]);
  };
  const shininess = numbers.get('ns')?.[0];
  if (shininess !== undefined) restate('pr', 1 - Math.sqrt(shininess / BLENDER_MAX_SHININESS));
  if (BLENDER_METALLIC_MODELS.includes(numbers.get('illum')?.[0] ?? 0)) restate('pm', numbers.get('ka')?.[0] ?? 1);
  numbers.delete('illum');

  for (const [from, to] of Object.entries(BLENDER_MAPS)) {
    const text = maps.get(from);
    if (text) maps.set(to, text);
    maps.delete(from);
  }
}

/**
 * Tr is transparency, but MeshLab and OpenMVS have written `Tr 1` for opaque. They are known by having no other value,
 * which read by the book would leave nothing to see. A refracting material with `Tr 1` is clear glass.
 */
function ignoreTrAsOpacity(definitions: readonly MtlDefinition[]): void {
  if (!definitions.every(({ numbers }) => (numbers.get('tr')?.[0] ?? 1) >= 1)) return;
  for (const definition of definitions) if (!canRefract(definition)) definition.numbers.delete('tr');
}

const GLASS_MODELS = [4, 6, 7, 9];

export function canRefract({ numbers }: MtlDefinition): boolean {
  return GLASS_MODELS.includes(numbers.get('illum')?.[0] ?? 2) && (numbers.get('ni')?.[0] ?? 1) > 1;
}
