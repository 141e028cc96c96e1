import { openPeers, type Peers } from '@rayfabric/farm/launch';
import type { Command } from 'commander';
import { CLUSTER_FLAGS, type ClusterFlags, clusterOptionsOf } from '../flags/cluster.js';
import { addFlags, pick } from '../flags/flag.js';
import { DEVICE_FLAGS, transportOptionsOf } from '../flags/transport.js';
import { asRank, rankedCommand } from '../ranks.js';
import { interruption } from '../terminal/interruption.js';
import { print, printJson, warn } from '../terminal/output.js';
import { checkCluster } from './doctor/cluster.js';
import type { Finding } from './doctor/finding.js';
import { checkMachine } from './doctor/machine.js';

type DoctorFlags = ClusterFlags & { json?: boolean };

const REACHING_FLAGS = {
  title: CLUSTER_FLAGS.title,
  flags: pick(CLUSTER_FLAGS, 'hosts', 'hostfile', 'ssh', 'remoteCommand', 'interface', 'advertise', 'tls', 'alone'),
};

export function doctorCommand(): Command {
  const command = rankedCommand('doctor')
    .description('Check this machine; and under srun or mpirun, or with --hosts, the others and the way to them.')
    .option('--json', 'print one JSON object on stdout');
  return addFlags(command, REACHING_FLAGS, DEVICE_FLAGS)
    .addHelpText('after', '\nExamples:\n  srun -N 8 rayfabric doctor\n  rayfabric doctor --hosts a,b,c')
    .action(async (flags: DoctorFlags) => {
      const signal = interruption();
      await asRank('doctor', flags, signal, (ranks) => run(flags, signal, ranks));
    });
}

async function run(flags: DoctorFlags, signal: AbortSignal, ranks?: Peers): Promise<void> {
  const transport = transportOptionsOf(flags);
  const reaching = clusterOptionsOf(flags);
  const hosts = ranks ? undefined : await openPeers({ ...reaching, onWarning: warn });
  const peers = ranks ?? hosts;
  try {
    const checks = await checkMachine(transport);
    const cluster = peers && (await checkCluster(peers, reaching, transport, signal));
    signal.throwIfAborted();
    if (flags.json) printJson({ checks, cluster });
    else {
      printFindings(checks);
      for (const { name, checks } of cluster ?? []) printFindings(checks, `\n${name}\n`);
    }
    const all = [checks, ...(cluster ?? []).map((peer) => peer.checks)].flat();
    if (all.some(({ ok, needed }) => needed && !ok)) process.exitCode = 1;
  } finally {
    await hosts?.close();
  }
}

function printFindings(findings: readonly Finding[], heading = ''): void {
  print(
    heading + findings.map(({ check, ok, detail }) => `${check.padEnd(9)} ${ok ? 'ok' : 'no'}  ${detail}\n`).join(''),
  );
}
