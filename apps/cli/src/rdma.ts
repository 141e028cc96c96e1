import { openEndpoint, type TransportOptions } from '@rayfabric/transport';

/** Why this process cannot use the `verbs` transport, with the remedy; undefined if it can. */
export async function rdmaObstacle({ device, port, gidIndex }: TransportOptions = {}): Promise<string | undefined> {
  try {
    await (await openEndpoint({ transport: 'verbs', device, port, gidIndex })).close();
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
