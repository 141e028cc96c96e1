/** Like Promise.all, but even on failure waits for all: a task still running may yet write to memory about to be freed. */
export async function allFinished<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
