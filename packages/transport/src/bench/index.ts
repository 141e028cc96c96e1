export { type Bench, type BenchOptions, type BenchServerOptions, openBench, serveBench } from './bench.js';
export { calibrate } from './calibrate.js';
export {
  BENCH_LAYERS,
  BENCH_OPERATIONS,
  BENCH_TESTS,
  type Effort,
  MAX_BENCH_BYTES,
  type Measurement,
  type Plan,
} from './types.js';
