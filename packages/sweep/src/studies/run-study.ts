import assert from 'node:assert';
import { groupBy } from '../collections.js';
import { formatNumber } from '../format.js';
import { prepareFolder, saveFiles } from '../output.js';
import type { Axis } from '../report/plot.js';
import { RESULTS_VERSION, type Table, toCsv } from '../report/rows.js';
import { STUDY_MODULES, type StudyName } from './catalogue.js';
import type { Row, Study, StudyContext } from './study.js';

export interface StudyOptions extends StudyContext {
  /** Gets `report.html`, `results.csv`, `results.json`, and the main plot as `NAME.svg`. */
  readonly folder: string;
  /** Shown in the report. */
  readonly command?: string;
}

export interface StudyResult {
  readonly findings: readonly string[];
  readonly table: Table;
  /** As in `results.json`: the settings, and then the study's figures. */
  readonly rows: readonly { settings: Row; simulated: true }[];
}

export async function runStudy(name: StudyName, options: StudyOptions): Promise<StudyResult> {
  await prepareFolder(options.folder);
  // Each has rows of its own shape, which from here on are only names and values.
  const study = (await STUDY_MODULES[name]()).study as unknown as Study;
  const [firstSetting] = Object.keys(study.settings);
  const measured = groupBy(await study.run(options), (row) => row[firstSetting]).flat();
  const findings = study.findings((wanted) => {
    const row = measured.find((row) => Object.entries(wanted).every(([field, value]) => row[field] === value));
    assert(row, `${name} did not measure ${JSON.stringify(wanted)}`);
    return row;
  }, measured);
  const rows = measured.map((row) => ({
    settings: fieldsOf(row, study.settings),
    ...fieldsOf(row, study.figures),
    simulated: true as const,
    version: RESULTS_VERSION,
  }));
  const result = { findings, table: tableOf(study, measured), rows };
  const { studyPage } = await import('../report/study-page.js');
  const { page, mainPlot } = studyPage(study, measured, result, options.command);
  await saveFiles(options.folder, {
    'results.json': `${JSON.stringify(rows, null, 2)}\n`,
    'results.csv': toCsv(rows.map(({ settings, version, ...figures }) => ({ ...settings, ...figures }))),
    'report.html': page,
    [`${name}.svg`]: mainPlot,
  });
  return result;
}

function fieldsOf(row: Row, fields: object): Row {
  return Object.fromEntries(Object.keys(fields).map((field) => [field, row[field]]));
}

function tableOf({ settings, figures }: Study, rows: readonly Row[]): Table {
  const columns = Object.entries({ ...settings, ...figures }) as [string, Axis][];
  const cell = (value: string | number, { format = formatNumber }: Axis): string =>
    typeof value === 'string' ? value : format(value);
  return {
    header: [...columns.map(([, { label }]) => label), ''],
    rows: rows.map((row) => [...columns.map(([field, axis]) => cell(row[field], axis)), 'simulated']),
  };
}
