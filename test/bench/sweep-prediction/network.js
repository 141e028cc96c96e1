// Hosts in network namespaces, cabled to one bridge by links that tc tbf shapes in both directions.
import { execFileSync } from 'node:child_process';

const namespace = (/** @type {string} */ name) => `rayfabric-${process.pid}-${name}`;

/** Runs ip or tc in a namespace. @param {string} tool @param {string} name @param {string} words */
const configure = (tool, name, words) => execFileSync(tool, ['-n', namespace(name), ...words.split(' ')]);

export class ShapedNetwork {
  /** Host n has the address 10.77.0.(n + 1). @param {number} count */
  constructor(count) {
    this.hosts = Array.from({ length: count }, (_, index) => `host${index}`);
    for (const name of ['switch', ...this.hosts]) execFileSync('ip', ['netns', 'add', namespace(name)]);
    configure('ip', 'switch', 'link add name hub up type bridge');
    for (const [index, host] of this.hosts.entries()) {
      configure(
        'ip',
        'switch',
        `link add name ${host} master hub up type veth peer name wire netns ${namespace(host)}`,
      );
      configure('ip', host, `address add 10.77.0.${index + 1}/24 dev wire`);
      for (const device of ['wire', 'lo']) configure('ip', host, `link set ${device} up`);
    }
  }

  /** The queues hold a whole frame, as the simulator's TCP links lose nothing. @param {string} rate */
  shape(rate) {
    const bucket = `root tbf rate ${rate} burst 32kb limit 8mb`;
    for (const host of this.hosts) {
      configure('tc', host, `qdisc replace dev wire ${bucket}`);
      configure('tc', 'switch', `qdisc replace dev ${host} ${bucket}`);
    }
  }

  /** The arguments of `ip` that run a command on a host. @param {number} host @param {string[]} command */
  on(host, command) {
    return ['netns', 'exec', namespace(this.hosts[host]), ...command];
  }

  remove() {
    for (const name of ['switch', ...this.hosts]) execFileSync('ip', ['netns', 'delete', namespace(name)]);
  }
}
