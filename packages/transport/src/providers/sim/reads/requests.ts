/** An RDMA Read, as its requester follows it. */
export interface Read<Work> {
  readonly work: Work;
  readonly bytes: number;
  /** How much of it has been asked for; -1 before the first request, since a Read may be empty. */
  askedBytes: number;
  packetsToCome: number;
}

/** Asks for one stretch of a Read. It goes by the reliable stream, in order with the queue pair's other work. */
export interface ReadRequest<Work> {
  readonly kind: 'read-request';
  /** None in a request for nothing, whose answer shows that all earlier ones have been answered. */
  readonly read: Read<Work> | undefined;
  /** Counts requests from 0. They are answered in this order. */
  readonly number: number;
  readonly offset: number;
  readonly bytes: number;
  /** The requester's bitmap: for each packet of the answer, whether it has come. */
  readonly arrived: Uint8Array;
  packetsToCome: number;
}

/** Under `ra` and `hybrid`: one packet of an answer. It is never acknowledged; the requester asks again for gaps. */
export interface AnswerFrame<Work> {
  readonly kind: 'answer';
  readonly request: ReadRequest<Work>;
  /** From the start of the request's stretch. */
  readonly offset: number;
  readonly bytes: number;
}

/** Under `r2w`: the whole answer, as a Write in the responder's own reliable stream. */
export interface WriteBack<Work> {
  readonly kind: 'write-back';
  readonly request: ReadRequest<Work>;
}

export const packetsFor = (bytes: number, mtu: number): number => Math.max(1, Math.ceil(bytes / mtu));
