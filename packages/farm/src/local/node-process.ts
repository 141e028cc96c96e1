// The program of a local `tcp` or `verbs` node. Its options, the token among them, come over the IPC channel.
import { once } from 'node:events';
import type { WorkerOptions, WorkerRemark } from '../api.js';
import { reasonOf } from '../errors.js';
import { runWorkerAs } from '../worker/run-worker.js';

export interface NodeConfig {
  instance: string;
  options: WorkerOptions;
}

export type NodeReport = WorkerRemark | { failure: string };

const report = (message: NodeReport, then?: () => void): unknown => process.send?.(message, undefined, undefined, then);

// The channel closes however the parent dies, so no node outlives it.
if (!process.connected) process.exit(1);
process.on('disconnect', () => process.exit(1));
// Ctrl-C reaches the whole process group. The parent saves its checkpoint, and then ends its nodes.
process.on('SIGINT', () => {});

const [{ instance, options }]: NodeConfig[] = await once(process, 'message');
try {
  await runWorkerAs(instance, {
    ...options,
    onEvent: (event) => 'message' in event && report(event),
  });
  process.exit(0);
} catch (error) {
  report({ failure: reasonOf(error) }, () => process.exit(1));
}
