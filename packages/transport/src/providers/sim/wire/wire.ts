import { VIRTUAL_LANES } from '../../../fabric/network/link-models.js';
import { NS_PER_MS } from '../../../fabric/network/timeline.js';
import type { CompletionStatus, PathAttributes } from '../../../verbs/index.js';
import { ackTimeoutMs, UNLIMITED_RNR_RETRIES } from '../../../verbs/timers.js';
import type { SendWork, SoftwareQueuePair, Wire } from '../../software/index.js';
import type { Connection } from '../adapter/connections.js';
import type { FabricDevice } from '../device.js';
import type { FabricState } from '../fabric-state.js';
import { ReorderingAllowance } from '../reliability/allowance.js';
import { AnyOrderReceiver } from '../reliability/any-order-receiver.js';
import { InOrderReceiver, type StreamReceiver } from '../reliability/receiver.js';
import { type RetryLimits, type SenderOwner, StreamSender } from '../reliability/sender.js';
import { STALL_LIMIT_MS } from '../virtual-clock.js';
import { WireCounters } from './counters.js';
import { type Body, type Frame, payloadBytes, startsMessage, WirePacket, wireBytes } from './packets.js';
import { Requester } from './requester.js';
import { Responder } from './responder.js';

/** One being made while another is sent keeps the link full, and lets the port share it evenly among queue pairs. */
const PACKETS_AT_PORT = 2;

/** One end of a connection: it joins a queue pair's two roles to a reliable stream each way, and those to the port. */
export class SimulatedWire implements Wire, SenderOwner<Body> {
  readonly remoteHost: number;
  readonly pathIndex: number;
  readonly virtualLane: number;
  readonly counters: WireCounters;
  readonly allowance: ReorderingAllowance;
  readonly sender: StreamSender<Body>;
  readonly requester = new Requester(this);
  private readonly responder: Responder;
  private readonly receiver: StreamReceiver<Body>;
  private readonly connection: Connection;
  private readonly destinationLid: number;
  private readonly remote: PathAttributes['remote'];
  /** Fixed by the first packet between them, so that a queue pair that was reset never hears its former traffic. */
  private peer: SimulatedWire | undefined = undefined;
  private packetsAtPort = 0;
  private answersFirst = false;
  private closed = false;

  constructor(
    readonly fabric: FabricState,
    readonly device: FabricDevice,
    readonly queuePair: SoftwareQueuePair,
    path: Required<PathAttributes>,
  ) {
    const { timeline, settings, subnet } = fabric;
    const { recovery, unitBytes: mtu, tcp } = settings;
    this.remote = path.remote;
    this.remoteHost = fabric.hostWithLid(path.remote.lid);
    this.pathIndex = tcp ? 0 : path.pathIndex;
    this.virtualLane = tcp ? 0 : path.serviceLevel % VIRTUAL_LANES;
    this.connection = device.connections.acquire(this.remoteHost, this.pathIndex);
    this.destinationLid = subnet.destinationLid(device.host, this.connection.host, this.pathIndex);
    this.counters = new WireCounters(queuePair.number, this.remoteHost);
    this.allowance = new ReorderingAllowance(subnet.adaptive);
    this.responder = new Responder(this, path.minRnrTimer);
    const { counters, allowance } = this;
    const windowPackets = Math.ceil(settings.adapter.windowBytes / mtu);
    this.sender = new StreamSender({ timeline, recovery, mtu, windowPackets, counters, owner: this });
    const sink = this.responder;
    const sendReport = (report: Frame): void => this.launch(report, false);
    this.receiver =
      recovery === 'go-back-n'
        ? new InOrderReceiver({ sink, counters, sendReport })
        : new AnyOrderReceiver({ sink, counters, sendReport, timeline, mtu, allowance, pool: device.adapter });
  }

  get retryLimits(): RetryLimits {
    const { timeout, retryCount, rnrRetry } = this.queuePair.retry;
    return {
      timeoutNs: Math.max(ackTimeoutMs(timeout) * NS_PER_MS, this.fabric.minTimeoutNs),
      retries: retryCount,
      rnrRetries: rnrRetry === UNLIMITED_RNR_RETRIES ? Infinity : rnrRetry,
    };
  }

  transmit(work: SendWork): void {
    this.requester.post(work);
  }

  close(): void {
    this.closed = true;
    this.requester.stop();
    this.responder.reads?.stop();
    this.sender.stop();
    this.receiver.abandon();
    this.device.retire(this, this.connection);
  }

  send(body: Body, bytes: number): void {
    if (this.sender.idle) this.sender.limit(this.retryLimits);
    this.sender.push(body, bytes);
    this.pump();
  }

  /** Gives the engine whatever there is room for. Answers to Reads and this end's own stream take turns. */
  pump(): void {
    while (!this.closed && this.packetsAtPort < PACKETS_AT_PORT) {
      const { sender, responder } = this;
      this.answersFirst = !this.answersFirst;
      const frame = this.answersFirst
        ? (responder.reads?.nextFrame() ?? sender.nextFrame())
        : (sender.nextFrame() ?? responder.reads?.nextFrame());
      if (!frame) return;
      this.packetsAtPort++;
      this.launch(frame, true);
    }
  }

  launch(frame: Frame, paced: boolean): void {
    const { fabric, device, connection, counters } = this;
    const payload = payloadBytes(frame);
    const bytes = wireBytes(frame, fabric.settings);
    const packet = new WirePacket(device.host, connection.host, this.destinationLid, bytes, this, frame, paced);
    counters.packetsSent++;
    counters.bytesSent += payload;
    if (frame.kind === 'report') packet.fire();
    else {
      device.spendOnBytes(payload);
      fabric.timeline.at(device.adapter.makePacket(connection.context, payload, startsMessage(frame)), packet);
    }
  }

  /** A paced packet has left the port. */
  departed(): void {
    this.packetsAtPort--;
    this.pump();
  }

  /** One of this end's frames has reached the far host. With no queue pair there to take it, it meets silence. */
  arrived(frame: Frame): void {
    // The bytes that a packet names may be in other use once its sender has closed, so the packet counts as lost.
    if (this.closed && frame.kind !== 'report') return;
    if (!this.peer) this.findPeer();
    this.peer?.receive(frame);
  }

  delivered(body: Body): void {
    if (body.kind === 'operation') this.requester.finish(body);
    else if (body.kind === 'write-back') this.responder.reads?.release();
  }

  failed(status: CompletionStatus, body: Body | undefined): void {
    const operation = body?.kind === 'read-request' ? body.read?.work : body;
    this.requester.fail(status, operation?.kind === 'operation' ? operation : undefined);
  }

  starved(waitedNs: number): void {
    if (waitedNs < STALL_LIMIT_MS * NS_PER_MS) return;
    const cause = `host${this.device.host} keeps sending to host${this.remoteHost}, which posts no receive`;
    this.fabric.clock.reportDeadlock(cause);
  }

  private receive(frame: Frame): void {
    const isForReceiver = frame.kind === 'data' || frame.kind === 'probe';
    if (this.closed && !(isForReceiver && this.receiver.hasFailed)) return;
    this.device.spendOnBytes(payloadBytes(frame));
    if (isForReceiver) this.receiver.receive(frame);
    else if (frame.kind === 'report') this.sender.receive(frame);
    else this.requester.takeAnswer(frame);
  }

  private findPeer(): void {
    const candidate = this.addressee();
    if (!candidate || candidate.peer || candidate.addressee() !== this) return;
    this.peer = candidate;
    candidate.peer = this;
  }

  private addressee(): SimulatedWire | undefined {
    const device = this.fabric.devices.get(this.remote.gid);
    return device?.findQueuePair(this.remote.queuePairNumber)?.wire as SimulatedWire | undefined;
  }
}
