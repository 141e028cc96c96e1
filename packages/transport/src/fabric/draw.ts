import type { LinkLoads } from './link-loads.js';
import type { Subnet } from './subnet.js';
import { joinsSwitches, type Link, linkName, type Topology } from './topology.js';
import { hopsFrom, leavesOf } from './up-down.js';

export interface DrawingOptions {
  /** Colours and thickens each cable by its busier direction. */
  readonly loads?: LinkLoads;
  /** Drawn on top, in blue. */
  readonly route?: readonly Link[];
  readonly title?: string;
}

interface Place {
  readonly x: number;
  readonly y: number;
  /** The width that the node has to itself. */
  readonly room: number;
}

const WIDTH = 1200;
const MARGIN = 24;
const HEADER = 96;
const TIER_HEIGHT = 130;
const HOST_DROP = 70;
const LABEL_ROOM = 80;
const CHARACTER_WIDTH = 6;
const IDLE = '#d5d9e0';
const INK = '#1f2937';
const ROUTE = '#1d4ed8';

const text = (value: string): string =>
  value.replace(/\p{Cc}/gu, ' ').replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
const short = (value: number): number => Number(value.toFixed(2));

/** Pale yellow through orange to dark red, so that it reads in grey too. */
const heat = (share: number): string => `hsl(${short(48 * (1 - share))},90%,${short(66 - 30 * share)}%)`;

/** Draws the topology tier by tier as a standalone SVG. Hovering over a cable or node gives its name and load. */
export function drawSubnet(subnet: Subnet, { loads, route = [], title }: DrawingOptions = {}): string {
  const { topology } = subnet;
  const places = layOut(topology);
  const height = places[0].y + LABEL_ROOM;
  const flowsOn = ({ id }: Link): number => (loads ? Math.max(loads.flows[id], loads.flows[id ^ 1]) : 0);
  const cables = topology.links.filter(({ id }) => id % 2 === 0).sort((a, b) => flowsOn(a) - flowsOn(b));
  const most = flowsOn(cables[cables.length - 1]);
  const thinning = Math.min(1, Math.sqrt(100 / cables.filter((link) => joinsSwitches(topology, link)).length));

  const line = (link: Link, colour: string, width: number): string => {
    const [from, to] = [places[link.from], places[link.to]];
    const both = [link, topology.links[link.id ^ 1]];
    const hint = loads
      ? both.map((way) => `${linkName(topology, way)}: ${short(loads.flows[way.id])} flows`).join('; ')
      : linkName(topology, link);
    // A cable within a tier bows upwards, clear of the switches between its ends.
    const bow = from.y === to.y ? `Q${short((from.x + to.x) / 2)} ${from.y - 40 - 2 * link.fromPort} ` : 'L';
    const path = `M${from.x} ${from.y}${bow}${to.x} ${to.y}`;
    return `<path d="${path}" stroke="${colour}" stroke-width="${short(width)}"><title>${text(hint)}</title></path>`;
  };
  const cable = (link: Link): string => {
    const share = flowsOn(link) / most;
    return share > 0 ? line(link, heat(share), (1 + 2 * share) * thinning) : line(link, IDLE, thinning);
  };

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}" ` +
      `font-family="system-ui, sans-serif" font-size="10" text-anchor="middle" fill="${INK}">`,
    `<rect width="${WIDTH}" height="${height}" fill="white"/>`,
    `<text x="${MARGIN}" y="32" font-size="16" text-anchor="start">${text(title ?? topology.name)}</text>`,
    most > 0 ? legend(most) : '',
    '<g fill="none">',
    ...cables.map(cable),
    ...route.map((link) => line(link, ROUTE, 3)),
    '</g>',
    ...topology.nodes.map(({ id }) => drawNode(subnet, id, places[id])),
    '</svg>\n',
  ].join('\n');
}

/** Hosts at the bottom, and each tier of switches above the last, ordered to stand over what it serves. */
function layOut(topology: Topology): Place[] {
  const hops = hopsFrom(topology, leavesOf(topology));
  const tierOf = (id: number): number => (id < topology.hostCount ? 0 : 1 + (Number.isFinite(hops[id]) ? hops[id] : 0));
  const top = topology.nodes.reduce((highest, { id }) => Math.max(highest, tierOf(id)), 0);
  const places: Place[] = [];
  for (let tier = 0; tier <= top; tier++) {
    const row = topology.nodes
      .filter(({ id }) => tierOf(id) === tier)
      .map(({ id, ports }) => {
        const below = ports.flatMap((link) => (link && places[link.to] ? [places[link.to].x] : []));
        return { id, centre: Math.round(below.reduce((sum, x) => sum + x, 0) / (below.length || 1)) };
      })
      .sort((a, b) => a.centre - b.centre);
    const room = (WIDTH - 2 * MARGIN) / row.length;
    const y = HEADER + (tier === 0 ? (top - 1) * TIER_HEIGHT + HOST_DROP : (top - tier) * TIER_HEIGHT);
    for (const [index, { id }] of row.entries()) places[id] = { x: short(MARGIN + room * (index + 0.5)), y, room };
  }
  return places;
}

function drawNode(subnet: Subnet, id: number, { x, y, room }: Place): string {
  const { name } = subnet.topology.nodes[id];
  const hint = `<title>${text(name)}, LID ${subnet.baseLid(id)}</title>`;
  if (id < subnet.topology.hostCount) {
    const label = `<text transform="translate(${x + 3} ${y + 10}) rotate(-90)" text-anchor="end">${text(name)}</text>`;
    return `<circle cx="${x}" cy="${y}" r="${short(Math.min(4, room * 0.4))}">${hint}</circle>${room >= 12 ? label : ''}`;
  }
  const labelWidth = name.length * CHARACTER_WIDTH + 10;
  const isLabelled = labelWidth < room - 4;
  const width = short(isLabelled ? labelWidth : Math.min(24, room * 0.8));
  const box = `<rect x="${short(x - width / 2)}" y="${y - 9}" width="${width}" height="18" rx="3">${hint}</rect>`;
  return isLabelled ? `${box}<text x="${x}" y="${y + 3}" fill="white">${text(name)}</text>` : box;
}

function legend(most: number): string {
  const left = WIDTH - MARGIN - 200;
  const stops = [0, 0.25, 0.5, 0.75, 1].map((share) => `<stop offset="${share}" stop-color="${heat(share)}"/>`);
  return (
    `<linearGradient id="heat">${stops.join('')}</linearGradient>` +
    `<rect x="${left}" y="42" width="200" height="8" fill="url(#heat)"/><text x="${left}" y="62">0</text>` +
    `<text x="${left + 100}" y="62">flows, busier direction</text><text x="${left + 200}" y="62">${short(most)}</text>`
  );
}
