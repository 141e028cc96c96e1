import type { Chart, Row, Study } from '../studies/study.js';
import { lineChart } from './line-chart.js';
import { figureSection, methodSection, page, summary, tableSection } from './page.js';
import { type Axis, WIDTHS } from './plot.js';
import type { Table } from './rows.js';

export function studyPage(
  study: Study,
  rows: readonly Row[],
  { findings, table }: { findings: readonly string[]; table: Table },
  command?: string,
): { page: string; mainPlot: string } {
  const figures = study.charts.map((chart) => ({
    title: chart.title,
    kind: 'simulated',
    caption: chart.caption,
    draw: (width: number) => draw(study, chart, rows, width),
  }));
  const body = [
    summary(study.conclusion, findings),
    figureSection('Results', figures),
    tableSection('Every run', table),
    methodSection([study.method, ...(study.reference ? [`Reference: ${study.reference}`] : [])], command),
  ];
  return {
    page: page(study.title, `${study.claim} Every result on this page is simulated.`, body),
    mainPlot: figures[0].draw(WIDTHS.half),
  };
}

function draw(
  { settings, figures }: Study,
  { x, y, series, where, reference }: Chart<Row>,
  rows: readonly Row[],
  width: number,
): string {
  const shown = rows.filter((row) => where?.(row) ?? true);
  const axis = figures[y] as Axis;
  return lineChart(
    {
      x: settings[x] as Axis,
      y: { ...axis, label: `${axis.label} (simulated)` },
      points: shown.map((row) => ({ x: row[x] as number, y: row[y] as number, series: String(row[series]) })),
      reference: reference && shown.map((row) => ({ x: row[x] as number, ...reference(row) })),
    },
    width,
  );
}
