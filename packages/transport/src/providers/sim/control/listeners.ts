import { TransportError } from '../../../errors.js';
import type { ControlChannel, DialOptions, Listener, ListenOptions } from '../../../verbs/index.js';
import { SimulatedChannel } from './channel.js';
import type { Endpoint, ManagementNetwork } from './management-network.js';

const FIRST_FREE_PORT = 40_000;
const LAST_PORT = 65_535;
const DIAL_TIMEOUT_MS = 10_000;
/** Names that a program written for real machines gives to the one that it runs on. */
const THIS_HOST = ['localhost', '127.0.0.1', '0.0.0.0', '[::]', '[::1]'];

const addressOf = (host: number, port: number): string => `host${host}:${port}`;

/** Who listens where, and the handshake by which others reach them. */
export class ListenerTable {
  private readonly listeners = new Map<string, { endpoint: Endpoint; options: ListenOptions }>();
  private readonly portsGiven: Uint32Array;

  constructor(
    private readonly network: ManagementNetwork,
    hostCount: number,
  ) {
    this.portsGiven = new Uint32Array(hostCount);
  }

  listen(endpoint: Endpoint, options: ListenOptions): Listener {
    const { host, port } = this.parse(options.address ?? 'localhost:0', endpoint);
    if (host !== endpoint.host) {
      const remedy = `this device is on host${endpoint.host}`;
      throw new TransportError('address-unavailable', `cannot listen on ${options.address}: ${remedy}`);
    }
    const address = port === 0 ? this.freeAddress(host) : addressOf(host, port);
    if (this.listeners.has(address)) {
      throw new TransportError('address-unavailable', `${address} is in use; choose another port, or 0 for any`);
    }
    const listener = {
      address,
      close: () => {
        if (endpoint.handles.delete(listener)) this.listeners.delete(address);
      },
    };
    this.listeners.set(address, { endpoint, options });
    endpoint.handles.add(listener);
    return listener;
  }

  dial(endpoint: Endpoint, address: string, options: DialOptions = {}): Promise<ControlChannel> {
    const { signal, timeoutMs = DIAL_TIMEOUT_MS } = options;
    const { host, port } = this.parse(address, endpoint);
    signal?.throwIfAborted();
    if (host === undefined) throw new TransportError('unreachable', `${address} names no host of this fabric`);
    return new Promise((resolve, reject) => {
      const attempt = { close: () => giveUp(new TransportError('closed', 'the device was closed')) };
      const isFirstOutcome = (): boolean => {
        timer.cancel();
        signal?.removeEventListener('abort', onAbort);
        return endpoint.handles.delete(attempt);
      };
      const giveUp = (reason: unknown): void => {
        if (isFirstOutcome()) endpoint.processor.defer(() => reject(reason));
      };
      const onAbort = (): void => giveUp(signal?.reason);
      const timer = endpoint.processor.setTimer(timeoutMs, () =>
        giveUp(new TransportError('timed-out', `${address} did not answer within ${timeoutMs} ms`)),
      );
      const onAnswer = (answer: SimulatedChannel | TransportError): void => {
        if (answer instanceof TransportError) giveUp(answer);
        else if (isFirstOutcome()) resolve(answer);
        else answer.close();
      };
      endpoint.handles.add(attempt);
      signal?.addEventListener('abort', onAbort);
      this.network.carry(endpoint, host, () => this.answer(endpoint, addressOf(host, port), options, onAnswer));
    });
  }

  private answer(
    caller: Endpoint,
    address: string,
    offer: DialOptions,
    onAnswer: (answer: SimulatedChannel | TransportError) => void,
  ): void {
    const listener = this.listeners.get(address);
    const nobody = (): void => onAnswer(new TransportError('unreachable', `nothing listens on ${address}`));
    if (!listener) {
      caller.processor.defer(nobody);
      return;
    }
    const { endpoint, options } = listener;
    const reply = (action: () => void): void =>
      this.network.carry(endpoint, caller.host, () => caller.processor.defer(action));
    endpoint.processor.defer(() => {
      if (this.listeners.get(address) !== listener) return reply(nobody);
      const callerAddress = this.freeAddress(caller.host);
      const refusal = mismatch(offer, options, address);
      if (refusal) {
        reply(() => onAnswer(refusal));
        return options.onRefusal?.(refusal, callerAddress);
      }
      const [dialled, accepted] = SimulatedChannel.pair(this.network, [caller, callerAddress], [endpoint, address]);
      reply(() => onAnswer(dialled));
      options.onChannel(accepted);
    });
  }

  private freeAddress(host: number): string {
    for (;;) {
      const address = addressOf(host, FIRST_FREE_PORT + (this.portsGiven[host]++ % (LAST_PORT - FIRST_FREE_PORT)));
      if (!this.listeners.has(address)) return address;
    }
  }

  private parse(address: string, asker: Endpoint): { host: number | undefined; port: number } {
    const [, name, port] = /^(.+):(\d+)$/.exec(address.trim().toLowerCase()) ?? [];
    if (!name || Number(port) > LAST_PORT) {
      throw new TransportError('invalid-argument', `"${address}" is not an address; give one such as host0:4791`);
    }
    const host = THIS_HOST.includes(name) ? asker.host : Number(/^host(\d+)$/.exec(name)?.[1]);
    return { host: host < this.portsGiven.length ? host : undefined, port: Number(port) };
  }
}

function mismatch(offer: DialOptions, terms: ListenOptions, address: string): TransportError | undefined {
  if ((offer.token ?? '') !== (terms.token ?? '')) {
    return new TransportError('wrong-token', `${address} and its caller hold different tokens; give both the same`);
  }
  if ((offer.protocol ?? '') !== (terms.protocol ?? '')) {
    const versions = `${address} speaks "${terms.protocol ?? ''}" and its caller "${offer.protocol ?? ''}"`;
    return new TransportError('wrong-version', `${versions}; run the same release on both`);
  }
  return undefined;
}
