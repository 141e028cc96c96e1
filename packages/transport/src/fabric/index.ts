export {
  type ConnectionMemoryOptions,
  type ConnectionMemoryRow,
  measureConnectionMemory,
} from '../providers/sim/experiments/connection-memory.js';
export { type GoodputOptions, type GoodputRow, measureGoodput } from '../providers/sim/experiments/goodput.js';
export { measureQueueCycling, type QueueCyclingRow } from '../providers/sim/experiments/queue-cycling.js';
export { measureReads, type ReadOptions, type ReadRow } from '../providers/sim/experiments/reads.js';
export { createSimulatedFabric } from '../providers/sim/fabric.js';
export { buildSubnet } from './build-subnet.js';
export { hasCreditLoop } from './credit-loops.js';
export { type DrawingOptions, drawSubnet } from './draw.js';
export { exportSubnet, type SubnetFiles } from './files/export-subnet.js';
export { type LinkLoads, linkLoads } from './link-loads.js';
export { PATTERNS, type PatternName, type PatternOptions } from './patterns.js';
export { traceRoute } from './routes.js';
export { ROUTINGS, type RoutingName } from './schemes.js';
export { NO_ROUTE, type Subnet, type SubnetOptions } from './subnet.js';
export { type FabricNode, type Link, linkName, type Machine, type Topology } from './topology.js';
export { simulateTraffic, type TrafficOptions, type TrafficResult } from './traffic.js';
