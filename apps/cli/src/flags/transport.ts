import { OPTION_SPECS, type TransportOptions } from '@rayfabric/transport';
import { formatBytes } from '../terminal/units.js';
import { choiceFlag, type FlagGroup, flag, keyOf, valuesOf } from './flag.js';
import { byteCount, integer, number, probability } from './parsers.js';

const { creditWindow, poolBytes, eagerThreshold, rnrRetries, routing, recovery, read, connections } = OPTION_SPECS;

const partitionKey = (text: string): number =>
  integer(1, 0xffff)(/^\s*0x[\da-f]+\s*$/i.test(text) ? String(Number(text)) : text);

export const TRANSPORT_FLAGS: FlagGroup = {
  title: 'Transport',
  flags: [
    choiceFlag('--transport <name>', '', ['sim', 'tcp', 'verbs'], 'sim; tcp between machines'),
    flag('--queues <n>', 'queue pairs to each peer, used in turn', integer(1), 1),
    choiceFlag('--buffers <kind>', 'receive buffers', ['shared', 'per-peer'], 'shared'),
    choiceFlag('--flow-control <kind>', '', ['credits', 'none'], 'credits'),
    flag('--credit-window <n>', "buffers that one peer's messages may fill", integer(1), creditWindow.default),
    flag('--pool-bytes <size>', 'limit on the shared buffer pool', byteCount, formatBytes(poolBytes.default)),
    flag(
      '--eager-threshold <size>',
      'larger messages go by RDMA Write',
      byteCount,
      formatBytes(eagerThreshold.default),
    ),
    flag('--rnr-retries <n>', 'after receiver-not-ready; 7 is for ever', integer(0, 7), rnrRetries.default),
    flag('--mtu <size>', "a packet's payload", byteCount, 4096),
    flag('--busy-poll', 'never sleep: lower latency for a core'),
  ],
};

export const FABRIC_FLAGS: FlagGroup = {
  title: 'Simulated fabric',
  flags: [
    flag(
      '--link <name|file>',
      'SDR to XDR; 10GbE to 400GbE, as TCP or with -RoCE; or a calibration from bench',
      String,
      "a topology file's, or EDR",
    ),
    flag('--topology <name|file>', 'fat-tree:M,N, switch, or ibnetdiscover output', String, 'fits the nodes'),
    flag('--tables <file>', "OpenSM's table dump for a topology file", String),
    choiceFlag('--routing <scheme>', '', routing.choices, 'mlid'),
    flag('--oversubscription <ratio>', 'how many times slower the uplinks are', number(1), 1),
    flag('--loss <p>', 'chance that a packet is lost, end to end', probability, 0),
    choiceFlag('--recovery <scheme>', '', recovery.choices, 'selective'),
    choiceFlag('--read <scheme>', 'RDMA Read', read.choices, 'hybrid'),
    choiceFlag('--connections <scheme>', '', connections.choices, 'srq'),
  ],
};

export const DEVICE_FLAGS: FlagGroup = {
  title: 'RDMA device',
  flags: [
    flag('--device <name>', 'such as mlx5_0', String, 'the fastest, InfiniBand first'),
    flag('--port <n>', "the device's port", integer(1, 255), 'the fastest'),
    flag('--gid-index <n>', 'which of its GIDs to use', integer(0, 255), 'automatic'),
    flag('--partition-key <key>', 'the partition to use, such as 0x8001', partitionKey, "the port's first"),
    flag('--service-level <0-15>', 'the virtual lane, or on RoCE the priority', integer(0, 15), 0),
    flag('--traffic-class <0-255>', 'on RoCE v2, the DSCP times 4', integer(0, 255), 0),
  ],
};

export function transportOptionsOf(values: object): TransportOptions {
  return valuesOf(values, TRANSPORT_FLAGS, FABRIC_FLAGS, DEVICE_FLAGS);
}

/** The flags that were given and that `transport` has no use for. */
export function idleFlags(values: object, transport: string): string[] {
  const given = transportOptionsOf(values);
  const specs: Record<string, { affects: readonly string[] }> = OPTION_SPECS;
  return [TRANSPORT_FLAGS, FABRIC_FLAGS, DEVICE_FLAGS]
    .flatMap(({ flags }) => flags)
    .filter((each) => keyOf(each) in given && !specs[keyOf(each)].affects.includes(transport))
    .map(({ spec }) => spec.split(' ')[0]);
}
