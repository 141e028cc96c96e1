// Rank 0 leads and the others follow, by notes in the rendezvous:
//
//   rank-N          rank N has arrived
//   question-ID     something that rank 0 wants to know
//   answer-ID-N     what rank N says to that
//   invitation      how to join
//   finished        the job is over, well or badly
//   left-N          rank N has seen that, so the folder may go; it holds why the rank could not join, if it could not
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { WorkerOptions } from '../api.js';
import { FarmError } from '../errors.js';
import { memoryFor, type Rank } from './allocation.js';
import { gpuShareOf } from './gpu-share.js';
import { decodeLine, encodeLine, type Invitation } from './invitation.js';
import type { Peers } from './peers.js';
import { type Answers, Invitee, type Question } from './questions.js';
import { Rendezvous } from './rendezvous.js';

/** How long after rank 0 a rank may start, and how long it may take over a question. Rendering never waits for it. */
const LATE_RANK_MS = 30_000;
const MAX_ANSWER_MS = 120_000;
/** How long after another rank rank 0 may start, or take over its next step. */
const LATE_LEADER_MS = 180_000;

export interface RankOptions {
  /** The same in every rank. It tells apart the renders that one launched script runs in turn. */
  command: readonly string[];
  folder?: string;
  onWarning(message: string): void;
  onNotice?(message: string): void;
}

function meet(rank: Rank, { command, folder = '.' }: RankOptions): Promise<Rendezvous> {
  return Rendezvous.open(folder, [rank.launcher, rank.job, ...command]);
}

export class LeadingRank implements Peers {
  readonly launcher: Rank['launcher'];
  readonly names: string[];
  readonly areLocal: boolean;
  readonly localSize: number;
  private readonly followers: number[];

  private constructor(
    private readonly rendezvous: Rendezvous,
    rank: Rank,
    private readonly warn: RankOptions['onWarning'],
  ) {
    this.launcher = rank.launcher;
    this.followers = Array.from({ length: rank.size - 1 }, (_, index) => index + 1);
    this.names = this.followers.map((follower) => `rank ${follower}`);
    this.areLocal = rank.localSize === rank.size;
    this.localSize = rank.localSize;
  }

  static async open(rank: Rank, options: RankOptions): Promise<LeadingRank> {
    const rendezvous = await meet(rank, options);
    // A killed launch with the same key may have left these.
    const stale = (await rendezvous.list())?.filter((name) => !name.startsWith('rank-')) ?? [];
    await Promise.all(stale.map((name) => rendezvous.withdraw(name)));
    return new LeadingRank(rendezvous, rank, options.onWarning);
  }

  expectedThreads(own: number): number {
    return own * this.followers.length;
  }

  async ask<Asked extends Question>(
    question: Asked,
    signal?: AbortSignal,
  ): Promise<(Answers[Asked['kind']] | undefined)[]> {
    const id = randomUUID();
    await this.rendezvous.post(`question-${id}`, encodeLine(question));
    const arrived = await this.gather('rank', this.followers, LATE_RANK_MS, signal);
    const present = this.followers.filter((_, index) => arrived[index] !== undefined);
    await this.gather(`answer-${id}`, present, MAX_ANSWER_MS, signal);
    return (await this.gather(`answer-${id}`, this.followers, 0)).map((text) => (text ? JSON.parse(text) : undefined));
  }

  invite(invitation: Invitation): Promise<void> {
    return this.rendezvous.post('invitation', encodeLine(invitation));
  }

  /** Lets every rank end, even one that starts after the frame is done. */
  async close(signal?: AbortSignal): Promise<void> {
    // A rank that has given up has removed the folder.
    await this.rendezvous.post('finished').catch(() => {});
    const partings = await this.gather('left', this.followers, LATE_RANK_MS, signal);
    const absent = (await this.gather('rank', this.followers, 0)).filter((note) => note === undefined).length;
    await this.rendezvous.remove();
    if (signal?.aborted) return;
    for (const [index, trouble] of partings.entries())
      if (trouble) this.warn(`${this.names[index]} took no part: ${trouble}`);
    if (absent > 0)
      this.warn(`${absent} of ${this.followers.length + 1} ranks never came; is the working folder shared?`);
  }

  /** Each of these ranks' note of a kind, once all are there or the time is up. */
  private async gather(
    kind: string,
    ranks: number[],
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<(string | undefined)[]> {
    const notes = ranks.map((rank) => `${kind}-${rank}`);
    const hasAll = (names: string[]): boolean => notes.every(Set.prototype.has, new Set(names));
    const found = new Set(await this.rendezvous.waitFor(hasAll, timeoutMs, signal));
    return Promise.all(notes.map((note) => (found.has(note) ? this.rendezvous.read(note) : undefined)));
  }
}

export type FollowerOptions = RankOptions & Pick<WorkerOptions, 'signal' | 'threads' | 'cache'>;

/** Answers rank 0, and works for it until the job is over. */
export async function followRank(rank: Rank, options: FollowerOptions): Promise<void> {
  const rendezvous = await meet(rank, options);
  const invitee = new Invitee();
  await rendezvous.post(`rank-${rank.rank}`);
  try {
    if (await answerUntilInvited(rendezvous, invitee, rank, options.signal))
      await work(rendezvous, invitee, rank, options);
  } finally {
    // If the folder has gone, nobody is waiting for this.
    await rendezvous.post(`left-${rank.rank}`, invitee.trouble).catch(() => {});
  }
}

/** Resolves with false if the job ends first. */
async function answerUntilInvited(
  rendezvous: Rendezvous,
  invitee: Invitee,
  rank: Rank,
  signal?: AbortSignal,
): Promise<boolean> {
  const answered = new Set<string>();
  const isNews = (name: string): boolean => /^(invitation|finished|question-)/.test(name) && !answered.has(name);
  for (;;) {
    const news = (await rendezvous.waitFor((names) => names.some(isNews), LATE_LEADER_MS, signal))?.filter(isNews);
    if (!news || news.includes('finished') || signal?.aborted) return false;
    if (news.includes('invitation')) return true;
    if (news.length === 0) {
      await rendezvous.remove();
      const remedy = 'Every rank must run in the same shared folder';
      throw new FarmError(
        'no-coordinator',
        `rank ${rank.rank} found no word from rank 0 in ${rendezvous.folder}. ${remedy}`,
      );
    }
    answered.add(news[0]);
    const question = await rendezvous.read(news[0]).catch(() => undefined);
    const answer = question && JSON.stringify(await invitee.answer(decodeLine(question)));
    if (answer) await rendezvous.post(`${news[0].replace('question', 'answer')}-${rank.rank}`, answer).catch(() => {});
  }
}

async function work(rendezvous: Rendezvous, invitee: Invitee, place: Rank, options: FollowerOptions): Promise<void> {
  const { rank, localSize } = place;
  const invitation = decodeLine<Invitation>(await rendezvous.read('invitation'));
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, ...(options.signal ? [options.signal] : [])]);
  // A coordinator that has closed its port before this rank reached it can say so only here.
  const watching = rendezvous.waitFor((names) => names.includes('finished'), Infinity, signal).then(() => over.abort());
  const name = `${hostname()} rank ${rank}`;
  const onEvent: WorkerOptions['onEvent'] = (event) => {
    if (event.kind === 'warning') options.onWarning(`${name}: ${event.message}`);
    if (event.kind === 'notice') options.onNotice?.(`${name}: ${event.message}`);
  };
  const warn = (reason: string): void => options.onWarning(`${name} cannot join yet: ${reason}`);
  try {
    await invitee.work(
      invitation,
      {
        threads: options.threads,
        memory: memoryFor(invitation.memory, localSize),
        gpuShare: gpuShareOf(place),
        cache: options.cache,
        name,
        signal,
        onEvent,
      },
      warn,
    );
  } finally {
    over.abort();
    await watching;
  }
}
