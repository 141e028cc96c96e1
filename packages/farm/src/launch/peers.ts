import type { Invitation } from './invitation.js';
import type { Answers, Question } from './questions.js';

/** The processes that a launcher has started on other machines, before they become workers. */
export interface Peers {
  readonly launcher: 'srun' | 'mpirun' | 'ssh';
  /** Such as `rank 2` or `node-a`. */
  readonly names: readonly string[];
  /** Whether they are all on this machine. */
  readonly areLocal: boolean;
  /** How many processes of this launch share this machine's threads. */
  readonly localSize: number;
  /** What each will bring, given what this process has. */
  expectedThreads(own: number): number;
  /** Resolves with each one's answer, in the order of `names`; undefined for one that never came or has ended. */
  ask<Asked extends Question>(question: Asked, signal?: AbortSignal): Promise<(Answers[Asked['kind']] | undefined)[]>;
  /** `onAllEnded` is called if none of them is left to work. */
  invite(invitation: Invitation, onAllEnded: () => void): Promise<void>;
  /** After the farm has closed. Warns of any that could not take part. */
  close(signal?: AbortSignal): Promise<void>;
}
