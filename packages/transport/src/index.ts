export { type Clock, realClock, type Timer, type TimerOptions } from './clock.js';
export { TransportError, type TransportErrorCode } from './errors.js';
export type * from './messaging/api.js';
export type * from './messaging/broadcast/api.js';
export type { MessagingOptions, TransportOptions } from './options.js';
export type { LinkCalibration } from './providers/sim/link-calibration.js';
export type * from './providers/sim/types.js';
export * from './verbs/index.js';
