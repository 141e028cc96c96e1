import { NS_PER_MS } from '../../../fabric/network/timeline.js';
import { rnrDelayMs } from '../../../verbs/timers.js';
import type { Inbound, Refusal as VerbsRefusal } from '../../software/index.js';
import { ReadResponder } from '../reads/read-responder.js';
import type { Refusal } from '../reliability/frames.js';
import type { MessageSink } from '../reliability/receiver.js';
import type { Body, Operation } from './packets.js';
import type { SimulatedWire } from './wire.js';

/** Carries out what a peer's stream brings. */
export class Responder implements MessageSink<Body> {
  /** Made when the first Read comes. */
  reads: ReadResponder<Operation> | undefined = undefined;

  constructor(
    private readonly wire: SimulatedWire,
    private readonly minRnrTimer: number,
  ) {}

  open(body: Body): Refusal | undefined {
    if (body.kind === 'write-back') return undefined;
    // Each request of a Read is checked against the whole of it, so that one out of bounds moves nothing.
    const operation = body.kind === 'operation' ? body : body.read?.work;
    if (!operation) return undefined;
    const outcome = this.wire.queuePair.admit(operation.work);
    if (typeof outcome === 'string') return this.refusalFor(outcome);
    operation.inbound = outcome;
    return undefined;
  }

  place(body: Body, offset: number, bytes: number): Refusal | undefined {
    if (bytes === 0 || body.kind === 'read-request') return undefined;
    if (body.kind === 'write-back') {
      const isPlaced = this.wire.requester.placeAnswer(body.request, offset, bytes);
      return isPlaced ? undefined : this.refusalFor('absent');
    }
    const inbound = body.inbound as Inbound;
    const problem = inbound.check();
    if (problem) return this.refusalFor(problem);
    body.work.span.copyTo(inbound.span, offset, bytes);
    return undefined;
  }

  close(body: Body): void {
    const { device, fabric, requester } = this.wire;
    if (body.kind !== 'operation' || body.startsBurst) device.processor.occupy(fabric.settings.adapter.wakeNs);
    if (body.kind === 'operation') body.inbound?.commit();
    else if (body.kind === 'write-back') requester.reads.takeWhole(body.request);
    else {
      body.read?.work.inbound?.commit();
      this.reads ??= this.createReads();
      this.reads.accept(body);
    }
  }

  private createReads(): ReadResponder<Operation> {
    const { wire } = this;
    return new ReadResponder({
      timeline: wire.fabric.timeline,
      settings: wire.fabric.settings,
      counters: wire.counters,
      launch: (frame) => wire.launch(frame, false),
      writeBack: (body) => wire.send(body, body.request.bytes),
      pump: () => wire.pump(),
    });
  }

  private refusalFor(reason: VerbsRefusal): Refusal {
    if (reason === 'not-ready') return { cause: 'not-ready', waitNs: rnrDelayMs(this.minRnrTimer) * NS_PER_MS };
    return { cause: 'failed', status: reason === 'absent' ? 'remote-operation-error' : reason };
  }
}
