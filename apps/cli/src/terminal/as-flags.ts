/** A word as a POSIX shell needs it. */
export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The values of a command's flags, by their names in camel case, as the words that would give them. */
export function asFlags(values: object): string[] {
  return Object.entries(values).flatMap(([name, value]) => {
    const flag = name.replace(/[A-Z]/g, '-$&').toLowerCase();
    if (value === undefined) return [];
    if (typeof value === 'boolean') return `--${value ? '' : 'no-'}${flag}`;
    const text = typeof value === 'object' ? Object.values(value).join(name === 'size' ? 'x' : ',') : String(value);
    return [`--${flag}`, quoted(text)];
  });
}
