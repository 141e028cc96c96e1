import { CONFORMANCE_CHECKS } from '@rayfabric/transport/conformance';
import { createSimulatedFabric } from '@rayfabric/transport/fabric';

/** Runs checks between two hosts with several paths between them, and gives each failure's message by its name. */
export async function failuresOnSim({ seed = 0, ...mode }, { checks = CONFORMANCE_CHECKS, alter = () => {} } = {}) {
  const failures = {};
  for (const [index, check] of checks.entries()) {
    // A seed each, or every check would lose the same packets.
    const fabric = createSimulatedFabric({ hosts: 8, topology: 'fat-tree:4,2', seed: seed + index, ...mode });
    const devices = [fabric.openDevice(0), fabric.openDevice(7)];
    devices.forEach(alter);
    try {
      const { skipped } = await fabric.run(check.run(...devices));
      if (skipped) failures[check.name] = skipped;
    } catch (error) {
      failures[check.name] = `${error.name}: ${error.message}`;
    }
    fabric.close();
  }
  return failures;
}
