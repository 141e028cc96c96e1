import type { Pose, Request, SaveFormat, Settings, Status } from '../src/protocol.js';
import { byId, setText } from './dom.js';
import { isForPicture, listenToFlightKeys } from './flight-keys.js';
import { LatencyMeter } from './latency-meter.js';
import { Navigation } from './navigation.js';
import { listenToPointers } from './pointer-gestures.js';
import { SettingsForm } from './settings-form.js';

/** Below this, a panel beside the picture would leave it too little room. */
const CRAMPED = '(width < 1000px) and (orientation: landscape)';
/** A dense screen is given no more pixels than these, unless the window itself has more. */
const MAX_DENSE_PIXELS = 1920 * 1080;
const MAX_SIDE = 4096;
const MESSAGE_MS = 1500;

/** The interactive half of the page: turns what the user does into requests. */
export class ViewControls {
  private readonly stage = document.querySelector('main') as HTMLElement;
  private readonly form = new SettingsForm((settings, ms) => this.change(settings, ms));
  private meter = new LatencyMeter();
  private navigation?: Navigation;
  /** The serial number of the last change sent. */
  private input = 0;
  private hasAperture = false;
  private focusTimer?: number;

  constructor(private readonly send: (request: Request) => void) {
    byId<HTMLInputElement>('show-panel').checked = !matchMedia(CRAMPED).matches;
    new ResizeObserver(() => this.sendSize()).observe(this.stage);
    const heights = (pixels: number): number => pixels / (byId('picture').clientHeight || this.stage.clientHeight);
    listenToPointers(this.stage, {
      drag: (x, y, ms) => this.move(this.navigation?.drag(heights(x), heights(y)), ms),
      panAndZoom: (x, y, zoom, ms) => this.move(this.navigation?.panAndZoom(heights(x), heights(y), zoom), ms),
      click: (x, y) => this.focusAt(x, y),
    });
    listenToFlightKeys((flight, ms) => this.move(this.navigation?.fly(flight), ms));
    addEventListener('keydown', (event) => event.key.toLowerCase() === 'r' && isForPicture(event) && this.reset());
    byId('reset').onclick = () => this.reset();
    byId('copy').onclick = copyCommand;
    byId('save').onclick = () => send({ kind: 'save', format: byId<HTMLSelectElement>('format').value as SaveFormat });
  }

  reconnected(): void {
    this.input = 0;
    this.meter = new LatencyMeter();
    this.sendSize();
  }

  showStatus({ view, ended }: Status): void {
    byId<HTMLFieldSetElement>('settings').disabled = !view || ended;
    if (!view) return;
    setText('view-samples', String(view.samples));
    setText('command', view.command);
    setText('save', view.saving ? 'Rendering…' : 'Save');
    byId<HTMLButtonElement>('save').disabled = view.saving;
    // Until the command has heard of the last change, the page knows better.
    if (view.input !== this.input) return;
    this.navigation = new Navigation(view);
    this.hasAperture = view.settings.aperture > 0;
    this.form.show(view);
  }

  pictureShown(input: number): void {
    byId('image').dataset.input = String(input);
    this.meter.pictureShown(input);
  }

  showFocus(distance: number | undefined): void {
    const found = `Focus at ${Number(distance?.toPrecision(3))}${this.hasAperture ? '' : ' · no aperture'}`;
    setText('focus-label', distance === undefined ? 'Nothing there' : found);
    byId('focus').hidden = false;
    clearTimeout(this.focusTimer);
    this.focusTimer = setTimeout(() => byId('focus').toggleAttribute('hidden', true), MESSAGE_MS);
  }

  private move(pose: Pose | undefined, ms: number): void {
    if (pose) this.change(pose, ms);
  }

  private change(settings: Partial<Settings>, ms: number): void {
    this.send({ kind: 'change', input: ++this.input, settings });
    this.meter.inputSent(this.input, ms);
  }

  private reset(): void {
    this.send({ kind: 'reset', input: ++this.input });
  }

  private focusAt(clientX: number, clientY: number): void {
    const { left, top, width, height } = byId('picture').getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height];
    if (!(x >= 0 && x <= 1 && y >= 0 && y <= 1)) return;
    Object.assign(byId('focus').style, { left: `${100 * x}%`, top: `${100 * y}%` });
    this.send({ kind: 'focus', x, y });
  }

  private sendSize(): void {
    const { clientWidth, clientHeight } = this.stage;
    if (clientWidth === 0 || clientHeight === 0) return;
    const density = Math.min(devicePixelRatio, Math.max(1, Math.sqrt(MAX_DENSE_PIXELS / (clientWidth * clientHeight))));
    const scale = Math.min(density, MAX_SIDE / Math.max(clientWidth, clientHeight));
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.max(1, Math.round(side * scale)));
    this.send({ kind: 'resize', width, height });
  }
}

/** Browsers keep the clipboard's own interface from a page that is served over plain HTTP from another machine. */
function copyCommand(): void {
  byId<HTMLDetailsElement>('command-details').open = true;
  getSelection()?.selectAllChildren(byId('command'));
  setText('copy', document.execCommand('copy') ? 'Copied' : 'Copy the text below');
  setTimeout(() => setText('copy', 'Copy command'), MESSAGE_MS);
}
