// The other end of a benchmark on one machine: a process of its own, so that each end has a processor.
import { type BenchServerOptions, serveBench } from './bench.js';

process.once('disconnect', () => process.exit());
process.once('message', (options: Omit<BenchServerOptions, 'onListening'>) => {
  // Whatever fails here fails the parent's measurement too, and the parent reports it.
  const exit = (): never => process.exit();
  serveBench({ ...options, onListening: (address) => process.send?.(address) }).then(exit, exit);
});
