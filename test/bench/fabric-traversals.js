// How fast the simulator runs: link traversals for each second of processor time, with every host sending 4 KiB packets
// to a random partner. "network" is the bare packet network; "verbs" adds adapters, acknowledgements and completions.
// Usage: node test/bench/fabric-traversals.js
import assert from 'node:assert/strict';
import { buildSubnet } from '../../packages/transport/dist/fabric/build-subnet.js';
import { INFINIBAND_LINKS } from '../../packages/transport/dist/fabric/network/link-models.js';
import { Network } from '../../packages/transport/dist/fabric/network/network.js';
import { Packet } from '../../packages/transport/dist/fabric/network/packet.js';
import { seededRandom } from '../../packages/transport/dist/fabric/network/random.js';
import { Timeline } from '../../packages/transport/dist/fabric/network/timeline.js';
import { traceRoute } from '../../packages/transport/dist/fabric/routes.js';
import { measureOn, openFlow } from '../../packages/transport/dist/providers/sim/experiments/flow.js';
import { createSimulatedFabric } from '../../packages/transport/dist/providers/sim/fabric.js';

const PAYLOAD_BYTES = 4096;
const PACKETS = 2 ** 20;
const PACKETS_PER_WRITE = 64;
const TOPOLOGIES = { 128: 'fat-tree:8,3', 1024: undefined };

/** @typedef {{ traversals: number, seconds: number }} Measurement */

/** @param {number} count @returns {number[]} A random permutation in which nobody is their own partner. */
function randomPartners(count) {
  const random = seededRandom(1);
  const partners = [...Array(count).keys()];
  for (let last = count - 1; last > 0; last--) {
    const other = Math.floor(random() * last);
    [partners[last], partners[other]] = [partners[other], partners[last]];
  }
  return partners;
}

/** @param {() => unknown} work @returns {Promise<number>} The seconds that all of this process's threads spent. */
async function processorSeconds(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

/** @param {{ packets: number }[]} ports */
const traversalsOf = (ports) => ports.reduce((sum, { packets }) => sum + packets, 0);

/** Tracing the routes also has the subnet fill its forwarding tables before the clock starts. */
function dataTraversals(subnet, partners) {
  const hops = partners.reduce((sum, partner, host) => sum + traceRoute(subnet, host, partner).length, 0);
  return (hops * PACKETS) / partners.length;
}

/** @returns {Promise<Measurement>} */
async function bareNetwork(options, partners) {
  const timeline = new Timeline();
  const subnet = buildSubnet(options);
  const lids = partners.map((partner, host) => subnet.destinationLid(host, partner));
  const left = partners.map(() => PACKETS / partners.length);
  let delivered = 0;
  const sendFrom = (host) => {
    if (left[host]-- > 0)
      network.send(new Packet(host, partners[host], lids[host], PAYLOAD_BYTES + INFINIBAND_LINKS.EDR.headerBytes));
  };
  const onDeparture = ({ source }) => sendFrom(source);
  const onDelivery = () => delivered++;
  const network = new Network(timeline, { subnet, link: INFINIBAND_LINKS.EDR, seed: 1, onDeparture, onDelivery });
  const traversals = dataTraversals(subnet, partners);
  const seconds = await processorSeconds(() => {
    for (const host of partners.keys()) sendFrom(host);
    timeline.runUntilIdle();
  });
  assert.equal(delivered, PACKETS);
  assert.equal(traversalsOf(network.counters()), traversals);
  return { traversals, seconds };
}

/** @returns {Promise<Measurement>} */
function throughVerbs(options, partners) {
  return measureOn(createSimulatedFabric({ ...options, trains: false }), async (fabric) => {
    const flows = await Promise.all(partners.map((partner, host) => openFlow(fabric, host, partner)));
    const count = PACKETS / PACKETS_PER_WRITE / flows.length;
    const writes = { bytes: PACKETS_PER_WRITE * PAYLOAD_BYTES, count, depth: 2 };
    const least = dataTraversals(fabric.subnet, partners);
    const seconds = await processorSeconds(() => Promise.all(flows.map((flow) => flow.stream(writes))));
    const traversals = traversalsOf(fabric.portCounters());
    assert(traversals > least && traversals < 1.2 * least, 'only acknowledgements should add to the data');
    return { traversals, seconds };
  });
}

const rows = [];
for (const [layer, measure] of Object.entries({ network: bareNetwork, verbs: throughVerbs })) {
  for (const hosts of [128, 1024]) {
    const { traversals, seconds } = await measure({ hosts, topology: TOPOLOGIES[hosts] }, randomPartners(hosts));
    rows.push({ layer, hosts, traversals, 'million a second': Number((traversals / seconds / 1e6).toFixed(2)) });
  }
}
console.table(rows);
console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MiB`);
