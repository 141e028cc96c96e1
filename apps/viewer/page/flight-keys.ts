import type { Vector } from '../src/protocol.js';

/** Each is the seconds for which a key was held, negative for its opposite, and more with Shift. */
export interface Flight {
  /** Right, up and forward. */
  move: Vector;
  yaw: number;
  pitch: number;
}

/** By position, so that they lie together on any keyboard layout. */
const LETTERS = ['KeyW', 'KeyA', 'KeyS', 'KeyD', 'KeyQ', 'KeyE'];
const ARROWS = ['ArrowLeft', 'ArrowRight', 'ArrowUp', 'ArrowDown'];
const SHIFT_FACTOR = 3;
/** A page that stalls must not throw the camera through a wall. */
const MAX_STEP_SECONDS = 0.1;
/** So that the briefest tap moves the camera. */
const FIRST_STEP_MS = 16;

/** Whether a key is for the picture, and not for the browser or a control that has the focus. */
export function isForPicture({ code, target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const wantsIt = target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && ARROWS.includes(code));
  return !(wantsIt || ctrlKey || metaKey || altKey);
}

/** Calls `fly` for every frame of the display while a key is held. */
export function listenToFlightKeys(fly: (flight: Flight, ms: number) => void): void {
  const held = new Set<string>();
  let isFast = false;
  let lastMs: number | undefined;

  const step = (): void => {
    const nowMs = performance.now();
    const seconds = Math.min((nowMs - (lastMs ?? nowMs - FIRST_STEP_MS)) / 1000, MAX_STEP_SECONDS);
    lastMs = held.size > 0 ? nowMs : undefined;
    if (held.size === 0) return;
    const axis = (plus: string, minus: string): number => (Number(held.has(plus)) - Number(held.has(minus))) * seconds;
    const move = [axis('KeyD', 'KeyA'), axis('KeyE', 'KeyQ'), axis('KeyW', 'KeyS')];
    const scaled = move.map((amount) => amount * (isFast ? SHIFT_FACTOR : 1)) as Vector;
    fly({ move: scaled, yaw: axis('ArrowRight', 'ArrowLeft'), pitch: axis('ArrowUp', 'ArrowDown') }, nowMs);
    requestAnimationFrame(step);
  };

  addEventListener('keydown', (event) => {
    isFast = event.shiftKey;
    if (![...LETTERS, ...ARROWS].includes(event.code) || !isForPicture(event)) return;
    event.preventDefault();
    held.add(event.code);
    if (lastMs === undefined) step();
  });
  addEventListener('keyup', (event) => {
    isFast = event.shiftKey;
    held.delete(event.code);
  });
  addEventListener('blur', () => held.clear());
}
