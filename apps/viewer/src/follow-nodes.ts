import type { Farm } from '@rayfabric/farm';
import type { Dashboard } from './dashboard.js';

export function followNodes(farm: Farm, dashboard: Dashboard): void {
  dashboard.statistics = () => farm.statistics().nodes;
  for (const node of farm.statistics().nodes) if (node.connected) dashboard.nodeJoined(node);
  farm.on('join', ({ node }) => dashboard.nodeJoined(node));
  farm.on('leave', ({ node, reason }) => dashboard.nodeLeft(node.id, reason));
  farm.on('waiting', ({ timeoutMs }) => dashboard.log('failure', `No workers; waiting up to ${timeoutMs / 1000} s`));
}
