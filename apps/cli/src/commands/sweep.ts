import { join } from 'node:path';
import { cheapestIn, publicRows, resultsTable, type Table } from '@rayfabric/sweep';
import { Command } from 'commander';
import { CACHE_FLAGS } from '../flags/cache.js';
import { addFlags } from '../flags/flag.js';
import { interruption } from '../terminal/interruption.js';
import { print, printJson, tell } from '../terminal/output.js';
import { formatTable, printable } from '../terminal/table.js';
import { METHOD_FLAGS, PICTURE_FLAGS, SETTING_FLAGS, type SweepFlags } from './sweep/flags.js';
import { runGrid } from './sweep/run-grid.js';
import { rerunStudy } from './sweep/run-study.js';

const EXAMPLES = `
Examples:
  rayfabric sweep room.glb --nodes 1,8,64,512 --queues 1,2,4 --link QDR,HDR -o study
  rayfabric sweep room.glb --size 1080p --spp 1 --frames 10 --resident --target-fps 30 --nodes 64,256 --link 25GbE,HDR
  rayfabric sweep --study selective-retransmission`;

export function sweepCommand(): Command {
  const command = new Command('sweep')
    .description('Find how frame time depends on the nodes and the transport.')
    .argument('[scene]', 'as for render')
    .option('-o, --output <dir>', 'gets report.html, results.csv and results.json', 'sweep-results');
  return addFlags(command, ...METHOD_FLAGS, ...SETTING_FLAGS, ...PICTURE_FLAGS, { title: 'Cache', flags: CACHE_FLAGS })
    .addHelpText('after', EXAMPLES)
    .action(run);
}

async function run(scene: string | undefined, flags: SweepFlags): Promise<void> {
  const words = process.argv.slice(2).map((word) => (/^[\w./:,=+@%-]+$/.test(word) ? word : shellQuoted(word)));
  const invocation = { scene, flags, command: ['rayfabric', ...words].join(' '), signal: interruption() };
  const report = join(flags.output, 'report.html');
  if (flags.study) {
    const { table, findings, rows } = await rerunStudy(flags.study, invocation);
    if (flags.json) printJson({ study: flags.study, report, findings, results: rows });
    else printSummary(table, findings);
  } else {
    const { results, findings, method } = await runGrid(invocation);
    const [headline, ...details] = findings.map(({ text }) => text);
    const { caveats } = method;
    const cheapest = cheapestIn(findings)?.settings;
    const claims = findings.map(({ kind, text, runs }) => ({
      kind,
      text,
      rows: runs.map((run) => results.indexOf(run)),
    }));
    if (results.every(({ frameSeconds }) => frameSeconds === null)) process.exitCode = 1;
    if (flags.json)
      printJson({ report, headline, details, findings: claims, caveats, cheapest, results: publicRows(results) });
    else printSummary(resultsTable(results), [headline, ...details, ...caveats]);
  }
  tell(`Wrote ${report}, with results.csv and results.json beside it.`);
}

const shellQuoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

function printSummary({ header, rows }: Table, sentences: readonly string[]): void {
  print(`${formatTable(header, rows)}\n\n${sentences.map(printable).join('\n')}\n`);
}
