/** Where warnings go when the caller gives no `onWarning`. */
export function emitWarning(message: string): void {
  process.emitWarning(message, 'RayfabricWarning');
}
