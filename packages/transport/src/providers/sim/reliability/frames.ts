import type { CompletionStatus } from '../../../verbs/index.js';

/** A body that travels as consecutively numbered packets. Packet sequence numbers (PSNs) never wrap here. */
export interface Message<Body> {
  readonly body: Body;
  readonly bytes: number;
  /** Its place among the stream's messages, from 0. */
  readonly sequence: number;
  readonly firstPsn: number;
  readonly lastPsn: number;
}

/** Every packet that a sender makes has these. */
interface Transmission {
  /** Counts transmissions from 1, so that a packet sent again can be told from its first sending. */
  readonly serial: number;
  /** Counts the sender's rewinds. Packets of a pass that has been refused are ignored. */
  readonly pass: number;
}

/** Each names its whole message, so that it can be placed whichever packets came before it. */
export interface DataFrame<Body> extends Transmission {
  readonly kind: 'data';
  readonly message: Message<Body>;
  readonly psn: number;
  /** Where its payload lies in the message. */
  readonly offset: number;
  readonly bytes: number;
  /** How many times the whole message had been sent before. */
  readonly attempt: number;
  readonly wantsReport: boolean;
}

/** Asks for a report, and says how far the sender has got, which exposes a lost tail. It follows the data's path. */
export interface ProbeFrame extends Transmission {
  readonly kind: 'probe';
  readonly nextPsn: number;
}

/** Why a receiver has stopped taking packets: a NAK. */
export type Refusal =
  | { readonly cause: 'out-of-sequence' }
  | { readonly cause: 'not-ready'; readonly waitNs: number }
  | { readonly cause: 'failed'; readonly status: CompletionStatus };

/** An acknowledgement. Each tells the receiver's whole state, so a later one makes up for any that is lost. */
export interface ReportFrame {
  readonly kind: 'report';
  /** The latest pass and serial that the receiver has seen. */
  readonly pass: number;
  readonly serial: number;
  /** How many messages it has completed. */
  readonly completed: number;
  /** One more than the highest PSN that it knows of. */
  readonly nextPsn: number;
  /** `serial` and `nextPsn` as they were a reordering allowance ago: what was sent before and has not come is lost. */
  readonly settledSerial: number;
  readonly settledPsn: number;
  /** The gaps below `settledPsn`. On the wire they are a bitmap. */
  readonly missing: readonly number[];
  readonly refusal: Refusal | undefined;
}
