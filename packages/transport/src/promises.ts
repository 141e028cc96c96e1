export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

export const RESOLVED: Promise<void> = Promise.resolve();

export function ignore(): void {}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): Deferred<T> {
  let resolve: (value: T) => void = ignore;
  let reject: (reason: unknown) => void = ignore;
  const promise = new Promise<T>((onValue, onFailure) => {
    resolve = onValue;
    reject = onFailure;
  });
  return { promise, resolve, reject };
}

/** Marks a promise that its receiver is free to ignore: if it rejects unobserved, the process does not end. */
export function ignorable<T>(promise: Promise<T>): Promise<T> {
  promise.catch(ignore);
  return promise;
}

const abortCallbacks = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

/**
 * Calls back if `signal` aborts before `work` settles. One signal often governs hundreds of sends, so they share
 * one listener: Node warns of a leak past ten.
 */
export function onAbort(
  signal: AbortSignal | undefined,
  work: Promise<unknown>,
  callback: (reason: unknown) => void,
): void {
  if (!signal) return;
  const callbacks = abortCallbacks.get(signal) ?? watch(signal);
  callbacks.add(callback);
  const forget = (): boolean => callbacks.delete(callback);
  work.then(forget, forget);
}

function watch(signal: AbortSignal): Set<(reason: unknown) => void> {
  const callbacks = new Set<(reason: unknown) => void>();
  abortCallbacks.set(signal, callbacks);
  signal.addEventListener('abort', () => {
    for (const callback of callbacks) callback(signal.reason);
  });
  return callbacks;
}
