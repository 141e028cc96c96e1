export { type Clock, realClock, type Timer, type TimerOptions } from './clock.js';
export { TransportError, type TransportErrorCode } from './errors.js';
export * from './verbs/index.js';
