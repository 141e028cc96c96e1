const UNITS = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];

/** For messages. It rounds up, so that an amount that is asked for is enough. */
export function formatBytes(bytes: number): string {
  const power = Math.max(
    0,
    UNITS.findLastIndex((_, index) => bytes >= 1024 ** index),
  );
  return `${Math.ceil((10 * bytes) / 1024 ** power) / 10} ${UNITS[power]}`;
}
