// OpenSM, running on ibsim's simulated switches, is the independent judge of our exports and imports.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { buildSubnet, exportSubnet, hasCreditLoop, linkLoads, traceRoute } from '@rayfabric/transport/fabric';
import { expect, test } from 'vitest';
import { findTool, requireThat, requireTools } from '../support/tools.js';

const IBSIM_EXAMPLES = '/usr/share/doc/ibsim-utils/net-examples';
const SAMPLES = fileURLToPath(new URL('../../../shared/rdma/samples', import.meta.url));

/** Starts ibsim on an export of the subnet, and has OpenSM sweep it once. */
async function manage(context, subnet, engine, ...flags) {
  requireTools(context, 'ibsim', 'ibsim-run', 'opensm', 'ibtracert', 'ibnetdiscover', 'dump_fts');
  const cwd = mkdtempSync(join(tmpdir(), 'opensm-'));
  for (const [name, text] of Object.entries(exportSubnet(subnet))) writeFileSync(join(cwd, name), text);
  const env = { ...process.env, IBSIM_SOCKNAME: basename(cwd), OSM_CACHE_DIR: cwd, OSM_TMP_DIR: cwd };
  const ibsim = spawn(findTool('ibsim'), ['-s', '-n', 'fabric.net'], { cwd, env, stdio: 'ignore' });
  const exited = once(ibsim, 'exit');
  context.onTestFinished(async () => {
    ibsim.kill();
    await exited;
    rmSync(cwd, { recursive: true });
  });
  while (!readFileSync('/proc/net/unix', 'utf8').includes(env.IBSIM_SOCKNAME)) {
    expect(ibsim.exitCode, 'ibsim refused fabric.net').toBeNull();
    await setTimeout(20);
  }

  const options = { cwd, env, encoding: 'utf8', stdio: 'pipe', timeout: 120_000, maxBuffer: 2 ** 26 };
  const run = (tool, ...args) => execFileSync('ibsim-run', [findTool(tool), ...args.map(String)], options);
  const dumps = ['-D', '0x43', '--dump_files_dir', cwd];
  run('opensm', '--once', '--timeout', 5000, '-f', join(cwd, 'log'), ...dumps, '-R', engine, ...flags);
  // OpenSM falls back to another engine, and still exits with 0, when the one asked for fails.
  expect(readFileSync(join(cwd, 'log'), 'utf8')).toContain(`${engine} tables configured`);

  return {
    /** The names of the nodes after the first, as ibtracert walks them. */
    walk: (from, to) => [...run('ibtracert', from, to).matchAll(/^\[\d+\] -> .*"(.*)"$/gm)].map(([, name]) => name),
    saved(tool) {
      writeFileSync(join(cwd, tool), run(tool));
      return join(cwd, tool);
    },
    dump: join(cwd, 'opensm-lfts.dump'),
  };
}

const hops = (subnet, ...pair) => traceRoute(subnet, ...pair).map(({ to }) => subnet.topology.nodes[to].name);

/** Pairs of hosts and a queue, near and far. */
function someRoutes({ topology: { hostCount } }, count) {
  return Array.from({ length: count }, (_, n) => {
    const source = (n * 7) % hostCount;
    return [source, (source + 1 + ((n * n) % (hostCount - 1))) % hostCount, n];
  });
}

function expectSameWalks(site, subnet, count) {
  for (const route of someRoutes(subnet, count)) {
    expect(site.walk(subnet.baseLid(route[0]), subnet.destinationLid(...route))).toEqual(hops(subnet, ...route));
  }
}

const TREES = ['4,2', '4,3', '8,2', '8,3', '16,2'].map((shape) => ({ topology: `fat-tree:${shape}` }));

test.for([...TREES, { topology: 'fat-tree:4,3', routing: 'dmodk' }, { hosts: 21 }])(
  'OpenSM loads our tables for %j, and ibtracert walks the hops that we predict',
  async (options, context) => {
    const subnet = buildSubnet(options);
    const site = await manage(context, subnet, 'file', '-U', 'lfts.txt', '--lmc', subnet.lmc);
    expectSameWalks(site, subnet, 16);

    const readBack = buildSubnet({ topology: site.saved('ibnetdiscover'), tables: site.saved('dump_fts') });
    const hostTables = ({ topology, lmc }, of) =>
      topology.nodes
        .slice(topology.hostCount)
        .map(({ id, name }) => `${name}: ${of.forwardingTable(id).subarray(1 << lmc, (topology.hostCount + 1) << lmc)}`)
        .sort();
    expect(hostTables(readBack, readBack)).toEqual(hostTables(subnet, subnet));
  },
);

test.for(['ftree', 'minhop'])("we follow the routes of OpenSM's %s engine from its dump", async (engine, context) => {
  const site = await manage(context, buildSubnet({ topology: 'fat-tree:4,3', routing: 'dmodk' }), engine);
  const subnet = buildSubnet({ topology: site.saved('ibnetdiscover'), tables: site.dump });
  expectSameWalks(site, subnet, 16);
  if (engine === 'ftree') expect(linkLoads(subnet, { pattern: 'all-to-all' }).busiestLinkFlows).toBe(14);
});

test("ibsim's examples import, and route without a credit loop", (context) => {
  requireThat(context, existsSync(IBSIM_EXAMPLES), `${IBSIM_EXAMPLES} is missing`);
  const examples = readdirSync(IBSIM_EXAMPLES).filter((name) => name.startsWith('net'));
  const subnets = examples.map((name) => buildSubnet({ topology: join(IBSIM_EXAMPLES, name) }));
  expect(subnets.map(({ topology }) => topology.hostCount)).toEqual([2, 2, 2, 4, 4]);
  expect(subnets.filter(hasCreditLoop)).toEqual([]);
});

test.for(['ftree', 'minhop-lmc2'])('the %s sample imports, with its tables and without', (name, context) => {
  if (!existsSync(SAMPLES)) context.skip('the optional folder ../shared is absent');
  const topology = join(SAMPLES, `${name}.ibnetdiscover.txt`);
  const theirs = buildSubnet({ topology, tables: join(SAMPLES, `${name}.opensm-lfts.dump`) });
  expect(hops(theirs, 0, 15)).toEqual(['edge0', 'agg1', 'core3', 'agg7', 'edge7', 'host15']);
  expect(linkLoads(buildSubnet({ topology }), { pattern: 'all-to-all' }).busiestLinkFlows).toBe(14);
});
