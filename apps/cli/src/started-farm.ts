// What `render` and `view` say as their farm starts, and as its nodes come and go.
import type { Farm } from '@rayfabric/farm';
import type { Cluster } from '@rayfabric/library';
import type { ClusterFlags } from './flags/cluster.js';
import { idleFlags, transportOptionsOf } from './flags/transport.js';
import { howToJoin } from './terminal/join-command.js';
import { tell } from './terminal/output.js';
import { formatSeconds, plural } from './terminal/units.js';

/** From so many on, simulating their start and the scene's delivery takes seconds, with no progress to show. */
const MANY_SIMULATED_NODES = 512;

export async function startedFarm(
  { farm: starting, options }: Cluster,
  flags: ClusterFlags,
  hasRanks: boolean,
): Promise<Farm> {
  const { nodes = 1, listen, hosts, hostfile, onWarning } = options;
  const hasOthers = Boolean(listen || hosts || hostfile || hasRanks);
  if (nodes >= MANY_SIMULATED_NODES && !hasOthers && (transportOptionsOf(flags).transport ?? 'sim') === 'sim') {
    tell(`Simulating every packet of the scene to ${nodes} nodes comes first, and may take minutes.`);
  }
  const farm = await starting;
  const transport = farm.statistics().transport.name;
  for (const name of idleFlags(flags, transport)) onWarning(`${name} has no effect on ${transport}`);
  if (listen && farm.join)
    tell(`Workers join ${howToJoin(farm.join, { verbs: transport === 'verbs', tls: flags.tls })}`);
  farm.on('join', ({ node, rejoined }) => {
    if (!hasOthers && !rejoined) return;
    const engines = [plural(node.threads, 'thread'), ...farm.statistics().nodes[node.id].gpus.map(({ name }) => name)];
    tell(`Node ${node.id} (${node.name}) ${rejoined ? 'rejoined' : 'joined'} with ${engines.join(' and ')}.`);
  });
  farm.on('leave', ({ node, reason, leases }) =>
    tell(
      `Lost node ${node.id} (${node.name}): ${reason}.${leases > 0 ? ` ${plural(leases, 'tile')} will go to others.` : ''}`,
    ),
  );
  farm.on('waiting', ({ timeoutMs }) =>
    tell(`No workers. Waiting up to ${formatSeconds(timeoutMs / 1000)} for one to join.`),
  );
  return farm;
}
