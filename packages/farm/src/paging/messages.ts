// The requests by which pages are found. Their replies carry bytes, or for `find` the place to read them from.
import { RUN_BYTES } from '@rayfabric/tracer';
import * as v from 'valibot';
import { between, count, hash, MAX_BLOB_BYTES, reader } from '../protocol.js';

/** A resident worker gets the blobs of a coordinator that pages them in parts of up to this size. */
export const MAX_RUNS_A_REQUEST = 64;

const run = (maxBytes: number) =>
  v.object({ hash, offset: between(0, MAX_BLOB_BYTES), byteLength: between(1, maxBytes) });

export const readCoordinatorRequest = reader(
  v.variant('type', [
    v.object({ type: v.literal('pages'), run: run(MAX_RUNS_A_REQUEST * RUN_BYTES) }),
    v.object({ type: v.literal('page-index'), hash }),
  ]),
);

export const readHomeRequest = reader(v.object({ type: v.literal('find'), run: run(RUN_BYTES) }));

/** `null` from a home that has no room for the run. */
export const readPlace = reader(v.nullable(v.object({ address: count, rkey: count, byteLength: count })));
