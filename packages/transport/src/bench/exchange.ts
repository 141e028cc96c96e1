import type { Connection } from '../messaging/api.js';

/** Gives the peer a JSON value, and returns the one that the peer gives at the same step. */
export async function exchange<T>(control: Connection, value: T): Promise<T> {
  control.send(JSON.stringify(value));
  return (await (await control.receive()).json()) as T;
}
