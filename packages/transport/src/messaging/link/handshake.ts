import { TransportError, violation } from '../../errors.js';
import { OPTION_SPECS } from '../../option-specs.js';
import { type ControlChannel, connectQueuePair, type QueuePairAddress } from '../../verbs/index.js';
import type { CreditTerms } from './credits.js';
import { QueueSet } from './queue-set.js';
import type { PoolShare, Resources } from './resources.js';
import { frameBytesFor, WIRE_VERSION } from './wire.js';

/** What each end first says on the control channel. */
interface Hello {
  version: number;
  provider: string;
  queues: number;
  /** Its receive buffers serve one queue pair, so there cannot be more. */
  singleQueue?: boolean;
  eagerThreshold: number;
  heartbeatTimeoutMs: number;
  /** The credits that the other end starts with and can always count on, or 0 if it need not wait for any. */
  guaranteedCredits: number;
}

/** Queue pairs that are ready at both ends, and the terms on which they are used. */
export interface EstablishedLink {
  queues: QueueSet;
  share: PoolShare;
  eagerThreshold: number;
  frameBytes: number;
  creditTerms: CreditTerms;
  peerHeartbeatTimeoutMs: number;
}

/**
 * Both ends run the same three steps: swap terms, swap queue-pair addresses, and say that they are ready.
 * `attach` runs before this end says so, because from then on frames may arrive. Closing the channel aborts it all.
 */
export async function shakeHands<T extends { destroy(reason: TransportError): void }>(
  resources: Resources,
  channel: ControlChannel,
  attach: (established: EstablishedLink) => T,
): Promise<T> {
  let queues: QueueSet | undefined;
  let attached: T | undefined;
  try {
    const share = resources.admitPeer();
    queues = new QueueSet(resources, share);
    const terms = await swapTerms(resources, channel, share);
    await connectQueues(resources, channel, queues, terms.queueCount);
    attached = attach({ ...terms, queues, share });
    await swap(channel, { ready: true });
    return attached;
  } catch (error) {
    const reason = error instanceof TransportError ? error : violation('queue-pair addresses that cannot be used');
    channel.send({ refused: reason.message });
    attached?.destroy(reason);
    queues?.close(reason);
    channel.close();
    throw reason;
  }
}

async function swap(channel: ControlChannel, message: object): Promise<Record<string, unknown>> {
  channel.send(message);
  const answer = await channel.receive();
  if (typeof answer !== 'object' || answer === null) throw violation('a malformed handshake');
  if ('refused' in answer) {
    throw new TransportError('refused', `${channel.remoteAddress} refused the connection: ${answer.refused}`);
  }
  return answer as Record<string, unknown>;
}

async function swapTerms(
  { device, settings }: Resources,
  channel: ControlChannel,
  share: PoolShare,
): Promise<Omit<EstablishedLink, 'queues' | 'share'> & { queueCount: number }> {
  const usesCredits = settings.flowControl === 'credits';
  const ours: Hello = {
    version: WIRE_VERSION,
    provider: device.provider,
    queues: settings.queues,
    singleQueue: !share.pool.srq || undefined,
    eagerThreshold: settings.eagerThreshold,
    heartbeatTimeoutMs: settings.heartbeatTimeoutMs,
    guaranteedCredits: usesCredits ? share.pool.budget.guaranteed : 0,
  };
  const theirs = checkHello(await swap(channel, ours), ours, channel.remoteAddress);
  const eagerThreshold = Math.min(ours.eagerThreshold, theirs.eagerThreshold);
  return {
    queueCount: ours.singleQueue || theirs.singleQueue ? 1 : Math.max(ours.queues, theirs.queues),
    eagerThreshold,
    frameBytes: frameBytesFor(eagerThreshold),
    creditTerms: {
      window: usesCredits ? settings.creditWindow : Infinity,
      peerGuarantee: theirs.guaranteedCredits || Infinity,
    },
    peerHeartbeatTimeoutMs: theirs.heartbeatTimeoutMs,
  };
}

function checkHello(hello: Record<string, unknown>, ours: Hello, peer: string): Hello {
  if (hello.version !== ours.version) {
    throw new TransportError(
      'wrong-version',
      `${peer} speaks messaging version ${hello.version} and this end ${ours.version}; install the same release on both`,
    );
  }
  if (hello.provider !== ours.provider) {
    throw new TransportError(
      'unsupported',
      `${peer} uses the ${hello.provider} transport and this end ${ours.provider}; choose the same one on both`,
    );
  }
  const within = (value: unknown, min: number, max: number): boolean =>
    Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
  const sound =
    within(hello.queues, 1, OPTION_SPECS.queues.max) &&
    within(hello.eagerThreshold, 0, OPTION_SPECS.eagerThreshold.max) &&
    within(hello.heartbeatTimeoutMs, 0, OPTION_SPECS.heartbeatTimeoutMs.max) &&
    within(hello.guaranteedCredits, 0, OPTION_SPECS.creditWindow.max);
  if (!sound) throw violation('terms that are out of range');
  return hello as unknown as Hello;
}

async function connectQueues(
  { settings }: Resources,
  channel: ControlChannel,
  queues: QueueSet,
  count: number,
): Promise<void> {
  const queuePairs = Array.from({ length: count }, () => queues.addQueuePair());
  const { addresses } = await swap(channel, { addresses: queuePairs.map(({ address }) => address) });
  if (!Array.isArray(addresses) || addresses.length !== count) throw violation('the wrong number of queue pairs');
  for (const [pathIndex, queuePair] of queuePairs.entries()) {
    const remote: QueuePairAddress = addresses[pathIndex];
    connectQueuePair(queuePair, { remote, channel, pathIndex, rnrRetry: settings.rnrRetries });
  }
}
