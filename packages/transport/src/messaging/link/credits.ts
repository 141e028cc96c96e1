import { type TransportError, violation } from '../../errors.js';
import type { Account, Budget } from './budget.js';
import { type FrameHeader, Lane } from './wire.js';

/** A peer that runs out of credits has its window multiplied by this, so a burst stalls only two or three times. */
const WINDOW_GROWTH = 4;

export interface CreditTerms {
  /** The most credits that this end lends the peer; `Infinity` if the peer need not wait for any. */
  window: number;
  /** What the peer guarantees this end; `Infinity` if this end need not wait for any. */
  peerGuarantee: number;
}

/**
 * Receive-before-send for one connection, without any I/O. Every frame travels on one of three lanes, and each lane
 * has a buffer posted for the frame before it may be sent.
 *
 * - A data frame spends a credit, which is granted again only when its messages have been consumed.
 * - One control frame may be unacknowledged at a time. It is handled on arrival, so grants, heartbeats and replies
 *   get through however full the data lane is.
 * - An acknowledgement frame answers a control frame when there is nothing else to carry the answer. The peer's next
 *   control frame proves that it has been taken, so it needs no answer itself, and the exchange ends.
 */
export class Credits {
  /** Data frames that this end may send. */
  private available: number;
  private controlFree = true;
  private toSurrender = 0;
  /** Credits that the peer holds, or has spent on frames that have not been handled yet. */
  private outstanding: number;
  /** The peer's data frames whose messages are not all consumed. */
  private held = 0;
  private acknowledgementOwed = false;

  constructor(
    private readonly budget: Budget,
    private readonly account: Account,
    private readonly terms: CreditTerms,
  ) {
    this.available = terms.peerGuarantee;
    this.outstanding = terms.window === Infinity ? Infinity : account.quota;
  }

  /** Claims a lane for a frame of records. Those that are handled on arrival may fall back on the control lane. */
  claim(handledOnArrival: boolean): Lane | undefined {
    if (this.available === 0) return handledOnArrival ? this.claimControl() : undefined;
    this.available--;
    return Lane.data;
  }

  /** Claims a lane for a frame with no records, if the peer is owed credits or an answer, or for a `heartbeat`. */
  claimForUpdate(heartbeat: boolean): Lane | undefined {
    if (this.acknowledgementOwed) return Lane.acknowledgement;
    if (!this.controlFree) return undefined;
    // Waiting until over half of the window can be granted keeps a stream flowing with few frames.
    return heartbeat || this.toSurrender > 0 || this.grantable() > this.outstanding ? this.claimControl() : undefined;
  }

  /** Gives back what this end has borrowed and is not using. */
  surrenderSurplus(): void {
    if (this.available <= this.terms.peerGuarantee) return;
    this.toSurrender += this.available - this.terms.peerGuarantee;
    this.available = this.terms.peerGuarantee;
  }

  /** The header of a frame about to leave. Every consumed buffer must be posted again before it does. */
  stamp(lane: Lane, sequence: number): FrameHeader {
    const granted = this.grantable();
    this.outstanding += granted;
    this.settle();
    const header = {
      lane,
      sequence,
      granted,
      surrendered: this.toSurrender,
      acknowledges: this.acknowledgementOwed,
      lastCredit: lane === Lane.data && this.available === 0,
    };
    this.toSurrender = 0;
    this.acknowledgementOwed = false;
    return header;
  }

  /**
   * Takes the peer's frames in the order sent, and returns an error if one breaks the rules.
   * Follow each data frame with `consumed`, sooner or later.
   */
  receive(header: FrameHeader): TransportError | undefined {
    if (header.lane === Lane.control && this.acknowledgementOwed) return violation('two control frames at once');
    const spent = header.lane === Lane.data ? 1 : 0;
    if (spent + header.surrendered > this.outstanding) return violation('more frames than it had credits for');
    this.available += header.granted;
    this.controlFree ||= header.acknowledges;
    this.acknowledgementOwed ||= header.lane === Lane.control;
    this.outstanding -= spent + header.surrendered;
    this.held += spent;
    if (header.lastCredit && this.terms.window !== Infinity) {
      this.budget.want(this.account, Math.min(this.terms.window, this.account.wanted * WINDOW_GROWTH));
    } else if (header.surrendered > 0) {
      this.budget.want(this.account, this.budget.guaranteed);
      this.settle();
    }
    return undefined;
  }

  consumed(): void {
    this.held--;
  }

  private claimControl(): Lane | undefined {
    if (!this.controlFree) return undefined;
    this.controlFree = false;
    return Lane.control;
  }

  private grantable(): number {
    return Math.max(0, this.budget.allowance(this.account) - this.outstanding - this.held);
  }

  /** Brings the quota into line with the buffers that the peer can occupy. */
  private settle(): void {
    if (this.outstanding === Infinity) return;
    this.budget.setQuota(this.account, Math.max(this.budget.guaranteed, this.outstanding + this.held));
  }
}
