/** Buffers that each peer needs besides its credits: one for a control frame and one for an acknowledgement. */
export const CONTROL_BUFFERS = 2;

/** One peer's part of a budget. */
export interface Account {
  /** Data buffers set aside for the peer: its unspent credits, its frames on the way, and those not yet consumed. */
  quota: number;
  /** How many the peer could use. */
  wanted: number;
}

/**
 * Divides a fixed number of receive buffers among peers. Each has a guaranteed few, so none can be starved, and
 * busy peers borrow equal shares of the rest. Only half of the rest is ever lent, which leaves room for newcomers.
 */
export class Budget {
  private peers = 0;
  private borrowers = 0;
  private lent = 0;

  constructor(
    readonly capacity: number,
    /** Credits that every peer can count on. */
    readonly guaranteed: number,
    /** Told before a promise is made, so that this many buffers can be in service by the time that it is used. */
    private readonly onPromise: (buffers: number) => void,
  ) {}

  get promised(): number {
    return this.reserved + this.lent;
  }

  private get reserved(): number {
    return this.peers * (this.guaranteed + CONTROL_BUFFERS);
  }

  /** Returns nothing if there is no room for another peer. */
  open(): Account | undefined {
    const promised = this.promised + this.guaranteed + CONTROL_BUFFERS;
    if (promised > this.capacity) return undefined;
    this.onPromise(promised);
    this.peers++;
    return { quota: this.guaranteed, wanted: this.guaranteed };
  }

  /** Call only when the peer can no longer send: until then its credits may still be used. */
  close(account: Account): void {
    this.want(account, this.guaranteed);
    this.setQuota(account, this.guaranteed);
    this.peers--;
  }

  want(account: Account, buffers: number): void {
    this.borrowers += Number(buffers > this.guaranteed) - Number(account.wanted > this.guaranteed);
    account.wanted = buffers;
  }

  /** The quota that the account could have now. */
  allowance(account: Account): number {
    if (account.wanted === this.guaranteed) return this.guaranteed;
    const lendable = Math.floor((this.capacity - this.reserved) / 2);
    const fairShare = this.guaranteed + Math.floor(lendable / this.borrowers);
    return Math.min(account.wanted, fairShare, account.quota + Math.max(0, lendable - this.lent));
  }

  setQuota(account: Account, quota: number): void {
    if (quota > account.quota) this.onPromise(this.promised + quota - account.quota);
    this.lent += quota - account.quota;
    account.quota = quota;
  }
}
