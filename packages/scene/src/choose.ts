import { SceneError } from './errors.js';

const fold = (name: string): string => name.normalize('NFC').trim().toLowerCase();

/**
 * The index of the item that a user means. `names` lists what each item answers to, its usual name first.
 * An exact name wins over an index, and an index over a name in another letter case.
 */
export function choose(kind: string, wanted: string | number, names: readonly (readonly string[])[]): number {
  const text = String(wanted);
  const candidates = [
    typeof wanted === 'string' ? names.findIndex((aliases) => aliases.includes(wanted)) : -1,
    /^\d+$/.test(text) && Number(text) < names.length ? Number(text) : -1,
    typeof wanted === 'string' ? names.findIndex((aliases) => aliases.map(fold).includes(fold(text))) : -1,
  ];
  const found = candidates.find((index) => index >= 0);
  if (found !== undefined) return found;

  const choices = names.map(([name], index) => (name ? `${index} "${name}"` : `${index}`)).join(', ');
  const remedy = names.length > 0 ? `Choose from ${choices}` : 'It has none, so leave the option out';
  throw new SceneError('bad-option', `The scene has no ${kind} "${text}". ${remedy}.`);
}
