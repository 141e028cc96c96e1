import { numbersOf, type Statement } from '../statements.js';

const SIGNATURE = '# Blender';
const SMOOTHEST_SHININESS = 1000;
/** The illumination models that Blender writes for a material with any metalness. */
const METALLIC_MODELS = [3, 6];
const RENAMED_MAPS = { map_ns: 'map_pr', map_refl: 'map_pm', refl: 'map_pm' };

export function isFromBlender(library: Buffer): boolean {
  return library.subarray(0, 16).includes(SIGNATURE);
}

/**
 * Blender stores its Principled material in the Phong statements, by rules of its own: roughness in Ns, metalness in Ka,
 * and plain alpha under the illumination models for glass. This gives the PBR statements that it means.
 */
export function restateAsPbr(path: string, statements: Map<string, Statement>): void {
  const number = (keyword: string): number | undefined => {
    const statement = statements.get(keyword);
    return statement && numbersOf(path, statement, 1)[0];
  };
  const restate = (keyword: string, value: number): void => {
    if (!statements.has(keyword)) statements.set(keyword, { keyword, text: String(value), line: 0 });
  };
  const shininess = number('ns');
  if (shininess !== undefined) restate('pr', 1 - Math.sqrt(shininess / SMOOTHEST_SHININESS));
  if (METALLIC_MODELS.includes(number('illum') ?? 0)) restate('pm', number('ka') ?? 1);
  statements.delete('illum');

  for (const [from, to] of Object.entries(RENAMED_MAPS)) {
    const statement = statements.get(from);
    if (statement) statements.set(to, statement);
    statements.delete(from);
  }
}
