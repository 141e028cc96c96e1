// Runs in the browser. Names and messages come from users' files and other machines, so they are only ever set as text.
import type { EventView, NodeView, Snapshot } from '../src/snapshot.js';

const STATES: Record<Snapshot['state'], string> = {
  loading: 'Loading the scene',
  rendering: 'Rendering',
  finished: 'Finished',
  stopped: 'Stopped',
};
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;
}

function nodeRow(node: NodeView, fastest: number): HTMLElement {
  const bar = element('div', 'bar');
  bar.style.width = `${(100 * node.samplesPerSecond) / fastest}%`;
  const row = element(
    'tr',
    node.connected ? '' : 'gone',
    element('td', 'name', node.name, bar),
    element('td', '', String(node.threads)),
    element('td', '', String(node.tiles)),
    element('td', '', node.connected ? compact.format(node.samplesPerSecond) : 'gone'),
  );
  row.style.setProperty('--node', node.color);
  return row;
}

function eventItem({ seconds, kind, text }: EventView): HTMLElement {
  return element('li', kind, element('time', '', clock(seconds)), text);
}

function showPicture({ picture }: Snapshot): void {
  if (!picture) return;
  byId('picture').hidden = false;
  byId('picture').style.setProperty('--aspect', String(picture.width / picture.height));
  byId<HTMLImageElement>('image').src = picture.image;
  byId<HTMLImageElement>('owners').src = picture.owners;
}

function show(snapshot: Snapshot): void {
  const { nodes, fraction } = snapshot;
  const percent = `${Math.floor(100 * fraction)}%`;
  const rates = nodes.map((node) => node.samplesPerSecond);
  document.title = `${percent} ${snapshot.title} · rayfabric`;
  byId('title').textContent = snapshot.title;
  byId('summary').textContent = snapshot.summary;
  byId('state').textContent = STATES[snapshot.state];
  byId('percent').textContent = percent;
  byId('elapsed').textContent = clock(snapshot.elapsedSeconds);
  byId('samples').textContent = String(snapshot.samplesPerPixel);
  byId('rate').textContent = compact.format(rates.reduce((sum, rate) => sum + rate, 0));
  byId<HTMLProgressElement>('progress').value = fraction;
  byId('simulated').hidden = !snapshot.simulated;
  const fastest = Math.max(1, ...rates);
  byId('nodes').replaceChildren(...nodes.map((node) => nodeRow(node, fastest)));
  byId('events').replaceChildren(...snapshot.events.toReversed().map(eventItem));
  showPicture(snapshot);
}

const source = new EventSource('events');
source.onmessage = ({ data }) => {
  const snapshot: Snapshot = JSON.parse(data);
  show(snapshot);
  if (snapshot.state === 'finished' || snapshot.state === 'stopped') source.close();
};
source.onerror = () => {
  byId('state').textContent = 'The coordinator is not answering';
};
