export type {
  ConnectionManager,
  ControlChannel,
  DialOptions,
  Listener,
  ListenOptions,
  SecurityOptions,
} from './connection-manager.js';
export type { AsyncEvent, Capabilities, Device, DeviceCounters, ProtectionDomain } from './device.js';
export {
  type Access,
  type Memory,
  type MemoryRegion,
  type MemoryWindow,
  type Segment,
  type SizeOnlyMemory,
  sliceMemory,
} from './memory.js';
export {
  type CompletionQueue,
  type CompletionQueueOptions,
  connectQueuePair,
  type PathAttributes,
  type QueuePair,
  type QueuePairAddress,
  type QueuePairOptions,
  type QueuePairState,
  type QueuePairTransition,
  type RetryAttributes,
  type SharedReceiveQueue,
  type SharedReceiveQueueOptions,
} from './queues.js';
export type {
  CompletionOpcode,
  CompletionStatus,
  ReceiveRequest,
  Rows,
  SendOpcode,
  SendRequest,
  WorkCompletion,
} from './work.js';
