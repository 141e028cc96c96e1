import { Common, Mailbox, MailboxState, RUN_BYTES, type SharedPaging, THREAD_WORDS } from './shared.js';

type Fetch = (page: number, inbox: Uint8Array) => Promise<void>;

/** The main thread's side of the mailboxes: it fetches the runs that the threads ask for. */
export class FetchService {
  private isStopped = false;

  constructor(
    private readonly shared: SharedPaging,
    private readonly fetch: Fetch,
  ) {
    void this.watch();
  }

  stop(): void {
    this.isStopped = true;
    Atomics.notify(this.shared.common, Common.requests);
  }

  private async watch(): Promise<void> {
    const { common, mailboxes, threads } = this.shared;
    while (!this.isStopped) {
      const requests = Atomics.load(common, Common.requests);
      for (let thread = 0; thread < threads; thread++) {
        const at = thread * THREAD_WORDS + Mailbox.state;
        if (Atomics.compareExchange(mailboxes, at, MailboxState.asked, MailboxState.fetching) === MailboxState.asked)
          void this.answer(thread);
      }
      await Atomics.waitAsync(common, Common.requests, requests).value;
    }
  }

  private async answer(thread: number): Promise<void> {
    const mailbox = this.shared.mailboxes.subarray(thread * THREAD_WORDS);
    const inbox = Buffer.from(this.shared.inboxes.buffer, thread * RUN_BYTES, RUN_BYTES);
    try {
      await this.fetch(mailbox[Mailbox.page], inbox);
      Atomics.store(mailbox, Mailbox.state, MailboxState.idle);
    } catch (error) {
      mailbox[Mailbox.errorBytes] = inbox.write((error as Error).message);
      Atomics.store(mailbox, Mailbox.state, MailboxState.failed);
    }
    Atomics.notify(mailbox, Mailbox.state);
  }
}
