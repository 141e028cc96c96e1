/** Rejects as soon as the signal aborts. The work goes on, and `discard` then gets its result. */
export function abortable<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  discard?: (result: T) => void,
): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work
      .then((result) => (signal.aborted ? discard?.(result) : resolve(result)), reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Aborts when any of them does. On Node 20, `AbortSignal.any` keeps each result for as long as its sources live. */
export function linkSignals(...sources: (AbortSignal | undefined)[]): { signal: AbortSignal; unlink(): void } {
  const linked = new AbortController();
  const unlinks = sources.map((source) => {
    const abort = (): void => linked.abort(source?.reason);
    if (source?.aborted) abort();
    source?.addEventListener('abort', abort);
    return () => source?.removeEventListener('abort', abort);
  });
  return {
    signal: linked.signal,
    unlink() {
      for (const unlink of unlinks) unlink();
    },
  };
}
