import { TransportError } from '../errors.js';
import { ComputedSubnet } from './computed-subnet.js';
import { fatTree, fittedFatTree, singleSwitch } from './fat-tree.js';
import { readTables } from './files/read-tables.js';
import { readTopology, type TopologyFile } from './files/read-topology.js';
import { maxLidsPerHost } from './lids.js';
import { ROUTINGS, type RoutingName } from './schemes.js';
import type { Subnet, SubnetOptions } from './subnet.js';
import { joinsSwitches, type Topology, wireTopology } from './topology.js';
import { leavesOf } from './up-down.js';

const FAT_TREE = /^fat[-_ ]?tree\s*:(.*)$/i;

/** Builds or reads a topology, assigns its LIDs and routes it. Throws TransportError for anything that it cannot use. */
export function buildSubnet(options: SubnetOptions = {}): Subnet {
  const { hosts = 2, oversubscription = 1, tables } = options;
  if (!Number.isInteger(hosts) || hosts < 1) {
    throw new TransportError('invalid-option', `hosts must be a whole number from 1, not ${hosts}`);
  }
  if (!Number.isFinite(oversubscription) || oversubscription < 1) {
    throw new TransportError('invalid-option', `oversubscription must be 1 (none) or more, not ${oversubscription}`);
  }
  const routing = routingNamed(options.routing ?? 'mlid');
  const named = options.topology?.trim();
  const found = findTopology(named, hosts);
  const topology = oversubscribe(found.topology, oversubscription);
  if (topology.hostCount < hosts) {
    throw new TransportError(
      'invalid-option',
      `topology ${topology.name} has ${topology.hostCount} hosts, but ${hosts} are needed; ` +
        'choose a larger one, or leave it out for one that fits',
    );
  }
  if (tables === undefined) {
    // A tree that was asked for by name gets the published scheme or a refusal. Any other makes do with what fits.
    const isNamedTree = FAT_TREE.test(named ?? '');
    return new ComputedSubnet(topology, routing, isNamedTree ? undefined : maxLidsPerHost(topology));
  }
  if (options.routing !== undefined) {
    throw new TransportError(
      'invalid-option',
      `routing ${routing} would replace the tables in ${tables}; give only one`,
    );
  }
  if (!found.lids) {
    throw new TransportError(
      'invalid-option',
      `the tables in ${tables} need a topology file with every node's LID, and ${topology.name} is not one; ` +
        'save the output of ibnetdiscover while the subnet manager runs',
    );
  }
  return readTables(tables, topology, found.lids);
}

function routingNamed(name: string): RoutingName {
  const routing = ROUTINGS.find((known) => known === name.toLowerCase());
  if (!routing) throw new TransportError('invalid-option', `unknown routing "${name}"; choose ${ROUTINGS.join(', ')}`);
  return routing;
}

function findTopology(name: string | undefined, hosts: number): TopologyFile {
  if (name === undefined) return { topology: fittedFatTree(hosts) };
  if (name.toLowerCase() === 'switch') return { topology: singleSwitch(hosts) };
  const shape = FAT_TREE.exec(name)?.[1];
  if (shape === undefined) return readTopology(name);
  const [, ports, levels] = /^\s*(\d+)\s*,\s*(\d+)$/.exec(shape) ?? [];
  if (!ports) {
    throw new TransportError('invalid-option', `topology "${name}" should give ports and levels, such as fat-tree:8,3`);
  }
  return { topology: fatTree(Number(ports), Number(levels)) };
}

function oversubscribe(topology: Topology, factor: number): Topology {
  if (factor === 1) return topology;
  const leaves = new Set(leavesOf(topology));
  const nodes = topology.nodes.map(({ name, guid, ports }) => ({ name, guid, portCount: ports.length - 1 }));
  const cables = topology.links
    .filter(({ id }) => id % 2 === 0)
    .map((link) => {
      const isUplink = joinsSwitches(topology, link) && (leaves.has(link.from) || leaves.has(link.to));
      return isUplink ? { ...link, rateScale: link.rateScale / factor } : link;
    });
  const { name, hostCount, machines, link } = topology;
  return { ...wireTopology(name, hostCount, nodes, cables), machines, link };
}
