export { type Clock, realClock, type Timer, type TimerOptions } from './clock.js';
export { MEMLOCK_REMEDY, TransportError, type TransportErrorCode } from './errors.js';
export type { PortCounters } from './fabric/network/network.js';
export type {
  Abortable,
  AtomicOptions,
  Connection,
  ConnectOptions,
  Endpoint,
  EndpointCounters,
  Loan,
  LoanAccess,
  Message,
  Payload,
  RdmaOptions,
  RdmaPart,
  Registration,
  RemoteMemory,
  RemotePlace,
  SendOptions,
  Server,
  ServerOptions,
  TrafficCounters,
  WriteOptions,
} from './messaging/api.js';
export type {
  BroadcastMember,
  BroadcastRoot,
  BroadcastRootOptions,
  FetchOptions,
  JoinOptions,
} from './messaging/broadcast/api.js';
export { joinBroadcast } from './messaging/broadcast/member.js';
export { createBroadcastRoot } from './messaging/broadcast/root.js';
export { createEndpoint } from './messaging/endpoint.js';
export { connect, listen, openDevice, openEndpoint } from './open.js';
export { OPTION_SPECS, type OptionSpec, type ResolvedOptions, resolveOptions } from './option-specs.js';
export type { MessagingOptions, TransportName, TransportOptions } from './options.js';
export { listDevices, type RdmaDevice, type RdmaPort } from './providers/ibverbs/ports.js';
export type { LinkCalibration } from './providers/sim/link-calibration.js';
export { resolveLink } from './providers/sim/links.js';
export type {
  ConnectionMemory,
  ConnectionScheme,
  Faults,
  Heal,
  QueuePairCounters,
  ReadMode,
  RecoveryMode,
  RunOptions,
  SimulatedDevice,
  SimulatedFabric,
  SimulatedFabricOptions,
} from './providers/sim/types.js';
export { type SimulatedEndpoint, type Simulation, simulate } from './simulate.js';
export * from './verbs/index.js';
