import { type Connection, type MessagingOptions, simulate } from '@rayfabric/transport';

const BODY = new Uint8Array(1024);

export interface Incast {
  readonly senders: number;
  readonly messagesEach: number;
  /** The receiver's time over each message. */
  readonly serviceMs: number;
  readonly options: MessagingOptions;
}

export interface IncastResult {
  seconds: number;
  rnrNaks: number;
  retransmittedBytes: number;
  bufferBytes: number;
}

/** Every sender, on a host of its own, floods one receiver with 1 KiB messages until it has taken them all. */
export async function incast({ senders, messagesEach, serviceMs, options }: Incast): Promise<IncastResult> {
  const { fabric, endpoint } = await simulate({ hosts: senders + 1, ...options });
  const receiver = endpoint(0);
  const sources = Array.from({ length: senders }, (_, index) => endpoint(index + 1));
  const total = (counter: 'rnrNaks' | 'retransmittedBytes'): number =>
    sources.reduce((sum, source) => sum + source.counters()[counter], 0);

  const flood = async (connection: Connection): Promise<void> => {
    for (let sent = 0; sent < messagesEach; sent++) await connection.send(BODY);
  };
  let freeAtMs = 0;
  const drain = async (connection: Connection): Promise<void> => {
    for (let taken = 0; taken < messagesEach; taken++) {
      (await connection.receive()).discard();
      freeAtMs = Math.max(freeAtMs, fabric.clock.now()) + serviceMs;
      await new Promise<void>((resolve) => fabric.clock.setTimer(freeAtMs - fabric.clock.now(), resolve));
    }
  };
  const program = async (): Promise<IncastResult> => {
    const server = await receiver.listen();
    const outgoing = await Promise.all(sources.map((source) => source.connect(server.address)));
    const incoming = await Promise.all(sources.map(() => server.accept()));
    const startMs = fabric.clock.now();
    await Promise.all([...outgoing.map(flood), ...incoming.map(drain)]);
    return {
      seconds: (fabric.clock.now() - startMs) / 1000,
      rnrNaks: total('rnrNaks'),
      retransmittedBytes: total('retransmittedBytes'),
      bufferBytes: receiver.counters().bufferBytes,
    };
  };
  return fabric.run(program).finally(() => fabric.close());
}
