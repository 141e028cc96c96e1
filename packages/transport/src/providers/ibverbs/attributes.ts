// What the device is told at each step of the state machine. native/transitions.h reads these values by name.
import { checkInteger, invalidArgument, resolvePath, resolveRetry } from '../../verbs/checks.js';
import type { PathAttributes, QueuePairAddress, QueuePairTransition } from '../../verbs/queues.js';
import { accessFlags, MTUS } from './codes.js';
import type { ChosenPort } from './ports.js';

type Attributes = Record<string, number | Buffer | undefined>;

export const PSN_COUNT = 2 ** 24;
/** The two ends must agree, and every adapter that we know of allows this many. */
const MAX_READS_OUTSTANDING = 16;
const LAST_UNICAST_LID = 0xbfff;
const MAX_LMC = 7;

export function attributesOf(transition: QueuePairTransition, local: ChosenPort, own: QueuePairAddress): Attributes {
  const maxReads = Math.min(MAX_READS_OUTSTANDING, local.device.maxReads);
  switch (transition.state) {
    case 'init': {
      // The queue pair allows everything; each region's own flags decide.
      const access = accessFlags({ remoteWrite: true, remoteRead: true, remoteAtomic: local.device.atomics });
      return { port: local.port, access, partitionIndex: local.partitionIndex };
    }
    case 'ready-to-receive':
      return {
        ...pathAttributes(
          local,
          resolvePath({ ...transition, serviceLevel: transition.serviceLevel ?? local.serviceLevel }),
        ),
        maxReads,
      };
    case 'ready-to-send':
      return { ...resolveRetry(transition), psn: own.psn, maxReads };
    default:
      return {};
  }
}

function pathAttributes(local: ChosenPort, path: Required<PathAttributes>): Attributes {
  const { remote, pathIndex, serviceLevel, minRnrTimer } = path;
  const { mtu = 0 } = remote;
  if (!MTUS.includes(mtu)) throw invalidArgument(`the remote address's mtu is ${mtu}; give one of ${MTUS.join(', ')}`);
  return {
    ...byLid(local, remote, pathIndex),
    ...byGid(local, remote),
    port: local.port,
    queuePairNumber: remote.queuePairNumber,
    psn: checkInteger("the remote address's psn", remote.psn, 0, PSN_COUNT - 1),
    mtuCode: MTUS.indexOf(Math.min(local.mtu, mtu)) + 1,
    serviceLevel,
    minRnrTimer,
  };
}

/** A port owns 2^LMC LIDs, and each leads to it by another path. Both ends must use the same `pathIndex`. */
function byLid(local: ChosenPort, remote: QueuePairAddress, pathIndex: number): Attributes {
  if (local.linkLayer === 'ethernet') return { destinationLid: 0, sourcePathBits: 0 };
  const baseLid = checkInteger("the remote address's lid", remote.lid, 1, LAST_UNICAST_LID);
  const paths = 2 ** checkInteger("the remote address's lmc", remote.lmc, 0, MAX_LMC);
  return { destinationLid: baseLid + (pathIndex % paths), sourcePathBits: pathIndex % 2 ** local.lmc };
}

function byGid(local: ChosenPort, { gid = '' }: QueuePairAddress): Attributes {
  if (!local.gid) return {};
  if (/^[\da-f]{32}$/i.test(gid))
    return { destinationGid: Buffer.from(gid, 'hex'), gidIndex: local.gid.index, trafficClass: local.trafficClass };
  throw invalidArgument('the remote address has no GID; the peer must use verbs, with a GID too');
}
