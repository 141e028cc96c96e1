// The status, the nodes and the log.
import type { JobStatus, LogEntry, NodeRow, Phase, Status } from '../src/protocol.js';
import { byId, element, setText } from './dom.js';

const PHASES: Record<Phase, string> = {
  loading: 'Loading the scene',
  waiting: 'Waiting for workers',
  rendering: 'Rendering',
  denoising: 'Denoising',
  saving: 'Saving',
  finished: 'Finished',
  stopped: 'Stopped',
  failed: 'Failed',
};
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const rows = new Map<number, HTMLTableRowElement>();
let lastEntryId = -1;

function clock(seconds: number): string {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const twoDigits = (value: number): string => String(value).padStart(2, '0');
  return `${hours > 0 ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(rest)}`;
}

function describeState({ phase, job }: Status): string {
  const frame = job?.frame;
  if (!frame || phase === 'finished' || phase === 'loading') return PHASES[phase];
  const range = frame.first === 1 ? frame.last : `${frame.first}–${frame.last}`;
  return `${PHASES[phase]} · frame ${frame.number} of ${range}`;
}

export function showStatus(status: Status): void {
  const { phase, title, ended, job } = status;
  // "Failed 100%" would suggest that there is a file.
  const hasPercent = phase !== 'loading' && (!ended || phase === 'finished');
  const percent = hasPercent ? `${Math.floor(100 * status.fraction)}%` : '';
  document.title = `${job ? `${percent || PHASES[phase]} · ` : ''}${title} · rayfabric`;
  document.body.dataset.phase = phase;
  setText('title', title);
  setText('summary', status.summary);
  setText('state', describeState(status));
  setText('placeholder', ended ? 'No picture was rendered' : PHASES[phase]);
  setText('percent', percent);
  setText('outcome', status.outcome ?? '');
  if (ended) setText('lifetime', 'The command has ended, and its address with it. Reloading will lose this page.');
  byId('outcome').hidden = !status.outcome;
  byId('simulated').hidden = !status.simulated;
  byId('notice').hidden = !(ended && status.view);
  setText('notice', 'The command has ended.');
  byId<HTMLProgressElement>('progress').value = status.fraction;
  for (const node of status.nodes) showNode(node);
  if (job) showJob(job, phase);
}

export function showSilence(seconds: number): void {
  document.body.dataset.phase = 'silent';
  setText('state', 'Not answering');
  setText('left', '–');
  setText('rate', '–');
  setText('notice', `Nothing has come for ${clock(seconds)}. The command is busy, frozen, or out of reach.`);
  byId('notice').hidden = false;
}

function showJob(job: JobStatus, phase: Phase): void {
  const isRendering = phase === 'rendering';
  setText('elapsed', clock(job.elapsedSeconds));
  setText('left', isRendering && job.secondsLeft !== undefined ? clock(Math.ceil(job.secondsLeft)) : '–');
  setText('samples', `${job.adaptive ? 'up to ' : ''}${job.samplesPerPixel}`);
  setText('rate-name', job.adaptive ? 'Pixels/s' : 'Samples/s');
  setText('rate', isRendering ? compact.format(job.rate) : '–');
}

function showNode(node: NodeRow): void {
  const row = rows.get(node.id) ?? addRow(node);
  row.className = node.connected ? '' : 'gone';
  row.style.setProperty('--share', `${(100 * node.share).toFixed(1)}%`);
  setText(row.cells[1], node.connected ? String(node.threads) : 'gone');
  setText(row.cells[2], percentOf(node.share));
  const lines = row.querySelectorAll<HTMLElement>('.gpu');
  for (const [index, { name, share }] of node.gpus.entries()) {
    setText(lines[index] ?? row.cells[0].appendChild(element('div', 'gpu')), `${name}: ${percentOf(share)}`);
  }
}

const percentOf = (share: number): string => `${(100 * share).toFixed(share < 0.1 && share > 0 ? 1 : 0)}%`;

function addRow({ id, name, color }: NodeRow): HTMLTableRowElement {
  const row = byId<HTMLTableSectionElement>('nodes').insertRow();
  row.append(element('td', 'name', name, element('div', 'bar')), element('td', ''), element('td', ''));
  row.style.setProperty('--node', color);
  rows.set(id, row);
  return row;
}

export function showLog(entries: LogEntry[]): void {
  const list = byId('events');
  for (const { id, kind, seconds, text } of entries) {
    if (id > lastEntryId) list.prepend(element('li', kind, element('time', '', clock(seconds)), text));
    lastEntryId = Math.max(lastEntryId, id);
  }
  while (list.childElementCount > entries.length) list.lastElementChild?.remove();
}

/** A new connection may be to another command at the same address. */
export function clearPanel(): void {
  rows.clear();
  lastEntryId = -1;
  byId('nodes').replaceChildren();
  byId('events').replaceChildren();
}
