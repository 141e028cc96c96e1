export { SOFTWARE_CAPABILITIES, SoftwareDevice } from './device.js';
export type { SoftwareQueuePair } from './queue-pair.js';
export type { Inbound } from './responder.js';
export type { Span } from './span.js';
export type { Refusal, Rejection, RequestHeader, SendWork, Wire } from './wire.js';
