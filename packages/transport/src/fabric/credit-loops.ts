import { everyRoute } from './routes.js';
import type { Subnet } from './subnet.js';

/**
 * Whether the tables can deadlock on one virtual lane: whether some links form a ring in which each carries packets
 * that need room on the next. Our own schemes never do; a site's may, if it relies on several lanes or on luck.
 */
export function hasCreditLoop(subnet: Subnet): boolean {
  const waitsFor = linkDependencies(subnet);
  const waiters = waitsFor.map(() => 0);
  for (const next of waitsFor) for (const link of next) waiters[link]++;
  // Peel off the links that nothing waits for. Whatever remains is in a ring, or behind one.
  const peeled = [...waiters.keys()].filter((link) => waiters[link] === 0);
  for (const link of peeled) {
    for (const next of waitsFor[link]) if (--waiters[next] === 0) peeled.push(next);
  }
  return peeled.length < waitsFor.length;
}

function linkDependencies(subnet: Subnet): Set<number>[] {
  const waitsFor = subnet.topology.links.map(() => new Set<number>());
  for (const { links } of everyRoute(subnet)) {
    for (let hop = 1; hop < links.length; hop++) waitsFor[links[hop - 1].id].add(links[hop].id);
  }
  return waitsFor;
}
