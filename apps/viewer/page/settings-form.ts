import type { Settings, ViewStatus } from '../src/protocol.js';
import { distanceOf } from './camera.js';
import { byId, setText } from './dom.js';

type Control = HTMLInputElement | HTMLSelectElement;
type Choice = [value: string | number, label: string];

const SAMPLE_COUNTS = [1, 4, 16, 64, 256, 1024, 4096];
/** The slider's end, as a share of the distance in focus. */
const MAX_APERTURE = 0.05;
/** The camera's entry once the user has moved it. */
const MOVED = 'moved';

const SLIDERS = {
  fov: (degrees) => `${Number(degrees.toFixed(1))}°`,
  aperture: (radius) => String(Number(radius.toPrecision(2))),
  time: (seconds) => `${seconds.toFixed(2)} s`,
  envRotation: (degrees) => `${degrees.toFixed(0)}°`,
  envStrength: (factor) => `${factor.toFixed(2)}×`,
  exposure: (stops) => `${stops > 0 ? '+' : ''}${stops.toFixed(1)}`,
} satisfies Partial<Record<keyof Settings, (value: number) => string>>;

/** The panel's sliders and lists. Each control is named after its setting. */
export class SettingsForm {
  private readonly form = byId<HTMLFieldSetElement>('settings');
  private readonly autoExposure = byId<HTMLInputElement>('auto-exposure');

  constructor(onChange: (settings: Partial<Settings>, ms: number) => void) {
    this.form.addEventListener('input', ({ target, timeStamp }) => {
      const control = target as Control;
      if (control === this.autoExposure) {
        onChange({ exposure: this.autoExposure.checked ? 'auto' : Number(this.control('exposure').value) }, timeStamp);
      } else if (control.name) {
        const value = read(control);
        if (control.name in SLIDERS) this.label(control.name as keyof typeof SLIDERS, value as number);
        onChange({ [control.name]: value }, timeStamp);
      }
    });
  }

  show({ settings, moved, cameras, variants, toneMappings, seconds }: ViewStatus): void {
    const listed = (names: readonly string[], kind: string): Choice[] =>
      names.map((name, index) => [index, name || `${kind} ${index}`]);
    const counts = [...new Set([...SAMPLE_COUNTS, settings.spp])].sort((a, b) => a - b);
    const views: Choice[] = [...listed(cameras, 'Camera'), [-1, 'Whole scene'], [MOVED, 'Moved by hand']];
    this.choose('camera', views, moved ? MOVED : settings.camera);
    this.choose('variant', [[-1, 'Default'], ...listed(variants, 'Variant')], settings.variant);
    this.choose('toneMapping', toneMappings.map(asChoice), settings.toneMapping);
    this.choose('spp', counts.map(asChoice), settings.spp);
    this.rowOf('variant').hidden = variants.length === 0;
    this.rowOf('time').hidden = !(seconds > 0);

    this.control('time').max = String(seconds);
    this.control('aperture').max = String(Math.max(settings.aperture, MAX_APERTURE * distanceOf(settings)));
    for (const name of Object.keys(SLIDERS) as (keyof typeof SLIDERS)[]) {
      const value = settings[name];
      if (value !== 'auto') this.control(name).value = String(value);
      this.label(name, value);
    }
    this.autoExposure.checked = settings.exposure === 'auto';
    this.control('denoise').checked = settings.denoise;
  }

  private control<T extends Control = HTMLInputElement>(name: keyof Settings): T {
    return this.form.elements.namedItem(name) as T;
  }

  private rowOf(name: keyof Settings): HTMLElement {
    return this.control(name).parentElement as HTMLElement;
  }

  private label(name: keyof typeof SLIDERS, value: number | 'auto'): void {
    setText(this.control(name).nextElementSibling as Element, value === 'auto' ? value : SLIDERS[name](value));
  }

  /** Touches the list only if it differs, since that would disturb it while it is open. */
  private choose(name: keyof Settings, choices: Choice[], chosen: string | number): void {
    const select = this.control<HTMLSelectElement>(name);
    const signature = JSON.stringify(choices);
    if (select.dataset.choices !== signature) {
      const optionOf = ([value, label]: Choice): HTMLOptionElement =>
        Object.assign(new Option(label, String(value)), { hidden: value === MOVED, disabled: value === MOVED });
      select.replaceChildren(...choices.map(optionOf));
      select.dataset.choices = signature;
    }
    if (select.value !== String(chosen)) select.value = String(chosen);
  }
}

const asChoice = (value: string | number): Choice => [value, String(value)];

function read(control: Control): Settings[keyof Settings] {
  if (control.type === 'checkbox') return (control as HTMLInputElement).checked;
  return control.name === 'toneMapping' ? control.value : Number(Number(control.value).toPrecision(7));
}
