import type { WarningListener } from './options.js';

/** Passes each distinct message on once, however many objects or frames give rise to it. */
export function once(listener: WarningListener | undefined): WarningListener {
  const heard = new Set<string>();
  return (message) => {
    if (heard.has(message)) return;
    heard.add(message);
    listener?.(message);
  };
}

/** The name that the author gave. GLTFLoader keeps it in `userData`, and strips `name` of spaces and dots. */
export function nameOf(thing: { name: string; userData: Record<string, unknown> }): string {
  return typeof thing.userData.name === 'string' ? thing.userData.name : thing.name;
}

/** For messages: `mesh "Wheel"`, or `an unnamed mesh`. */
export function label(kind: string, thing: Parameters<typeof nameOf>[0]): string {
  const name = nameOf(thing);
  return name ? `${kind} "${name}"` : `an unnamed ${kind}`;
}
