// The parts that the sweep's page and the studies' share. A page has no scripts and fetches nothing.
import { html, Markup } from './html.js';
import { WIDTHS } from './plot.js';
import type { Table } from './rows.js';

const STYLE = new Markup(`
body { margin: 0; background: #f6f7f9; color: #1c2430; font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1120px; margin: auto; padding: 32px 20px 64px; }
h1 { margin: 0; font-size: 26px; line-height: 1.25; overflow-wrap: anywhere; }
h2 { margin: 40px 0 12px; font-size: 19px; }
h3 { margin: 0 0 2px; font-size: 15px; }
.about, figcaption p { margin: 2px 0; color: #566173; font-size: 13.5px; }
.summary, figure, .scroll { margin: 0; padding: 16px 20px; background: white; border: 1px solid #dfe3ea; border-radius: 8px; }
.summary { margin-top: 20px; border-left: 4px solid #0072b2; overflow-wrap: anywhere; }
.headline { margin: 0; font-size: 19px; line-height: 1.4; font-weight: 600; }
.summary ul { margin: 12px 0 0; padding-left: 20px; }
.summary li { margin: 4px 0; }
.caveat { margin: 10px 0 0; padding: 8px 14px; background: #fff6df; border-radius: 6px; font-size: 13.5px; }
.figures { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 16px; }
figure { display: flex; flex-direction: column; justify-content: space-between; break-inside: avoid; overflow-x: auto; }
figure:not(:has(svg)) { align-self: start; }
h2 + .about { margin: -8px 0 12px; }
figure.wide { grid-column: 1 / -1; }
figure svg { display: block; width: 100%; margin-top: 8px; }
.kind { margin-left: 6px; padding: 1px 8px; border-radius: 10px; background: #e6ebf5; color: #35456b; font-size: 11.5px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 7px; text-align: right; white-space: nowrap; border-bottom: 1px solid #eceff3; }
th { color: #566173; white-space: normal; vertical-align: bottom; }
td.remark { text-align: left; white-space: normal; color: #566173; }
tr.marked { background: #e7f4ec; font-weight: 600; }
code { font: 0.9em ui-monospace, monospace; }
.flag { white-space: nowrap; }
pre { padding: 12px 16px; background: #1c2430; color: #eef1f6; border-radius: 8px; white-space: pre-wrap; overflow-wrap: anywhere; }
section > p { max-width: 80ch; }
.narrow { display: none; }
td.failure { text-align: left; white-space: normal; color: #a3231b; }
td.failure span { display: block; max-width: min(70ch, 55vw); }
@media (max-width: 900px) { .figures { grid-template-columns: minmax(0, 1fr); } figure.wide .roomy { display: none; } figure.wide .narrow { display: block; max-width: 510px; } figure svg { max-width: 620px; } }
@media (max-width: 560px) { main { padding: 20px 10px 48px; } .summary, figure, .scroll { padding: 12px; } .roomy { display: none; } .narrow { display: block; } }
@media print { body { background: white; } h2 { break-after: avoid; } }
`);

export interface Figure {
  readonly title: string;
  /** `simulated`, `measured`, or both. */
  readonly kind: string;
  readonly caption: string;
  /** Absent where the caption says all that there is. */
  draw?(width: number): string;
  readonly wide?: boolean;
}

export function page(title: string, about: string, body: readonly (Markup | false)[]): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
<main><h1>${title}</h1><p class="about">${withFlags(about)}</p>${body}</main>
</html>
`.source;
}

/** Keeps flags from breaking at their hyphens. */
function withFlags(sentence: string): (Markup | string)[] {
  return sentence
    .split(/(--[a-z][a-z-]+)/)
    .map((part, index) => (index % 2 ? html`<span class="flag">${part}</span>` : part));
}

export function summary(headline: string, details: readonly string[], caveats: readonly string[] = []): Markup {
  const list = details.length > 0 && html`<ul>${details.map((detail) => html`<li>${withFlags(detail)}</li>`)}</ul>`;
  return html`<div class="summary"><p class="headline">${withFlags(headline)}</p>${list}</div>
${caveats.map((caveat) => html`<p class="caveat">${withFlags(caveat)}</p>`)}`;
}

export function figureSection(
  heading: string,
  figures: readonly (Figure | undefined)[],
  note?: string,
): Markup | false {
  const drawn = figures
    .flatMap((figure) => figure ?? [])
    .map(
      ({ title, kind, caption, draw, wide }) => html`<figure class="${wide ? 'wide' : ''}">
<figcaption><h3>${title} <span class="kind">${kind}</span></h3><p>${withFlags(caption)}</p></figcaption>${draw && html`<div class="roomy">${new Markup(draw(wide ? WIDTHS.full : WIDTHS.half))}</div><div class="narrow">${new Markup(draw(WIDTHS.phone))}</div>`}
</figure>`,
    );
  return (
    drawn.length > 0 &&
    html`<section><h2>${heading}</h2>${note && html`<p class="about">${note}</p>`}<div class="figures">${drawn}</div></section>`
  );
}

/** A column without a title holds remarks. */
export function tableSection(
  heading: string,
  { header, rows }: Table,
  marked?: { row: number; meaning: string },
): Markup {
  const cell = (text: string, column: number): Markup =>
    html`<td class="${header[column] ? '' : 'remark'}">${text}</td>`;
  // A failed run's cause takes the place of its figures, where a narrow screen shows it.
  const cells = (row: readonly string[]): Markup[] => {
    const remark = row[row.length - 1];
    if (!remark.startsWith('failed')) return row.map(cell);
    const settings = row.slice(0, row.slice(0, -1).findLastIndex((text) => text !== '-') + 1);
    return [
      ...settings.map(cell),
      html`<td class="failure" colspan="${row.length - settings.length}"><span>${remark}</span></td>`,
    ];
  };
  return html`<section><h2>${heading}</h2>${marked && html`<p class="about">The row in bold is ${marked.meaning}.</p>`}
<div class="scroll"><table>
<thead><tr>${header.map((title) => html`<th>${title}</th>`)}</tr></thead>
<tbody>${rows.map((row, index) => html`<tr class="${index === marked?.row && 'marked'}">${cells(row)}</tr>\n`)}</tbody>
</table></div></section>`;
}

export function methodSection(paragraphs: readonly string[], command?: string): Markup {
  return html`<section><h2>Method</h2>${paragraphs.map((paragraph) => html`<p>${withFlags(paragraph)}</p>`)}
${command && html`<pre><code>${withFlags(command)}</code></pre>`}</section>`;
}
