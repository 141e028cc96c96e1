/** Plain aligned text, the same on a terminal and in a pipe. Columns of figures are set flush right. */
export function formatTable(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const body = rows.map((row) => row.map((cell) => printable(String(cell))));
  const lines = [header, ...body];
  const columns = header.map((_, column) => ({
    width: Math.max(...lines.map((line) => line[column].length)),
    figures: body.every((line) => /^([+-]?\d|-?$)/.test(line[column])),
  }));
  const pad = (cell: string, column: number): string =>
    columns[column].figures ? cell.padStart(columns[column].width) : cell.padEnd(columns[column].width);
  return lines.map((line) => line.map(pad).join('  ').trimEnd()).join('\n');
}

/** Names come from users' files and from other machines, and must not drive the terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ');
}
