import { LIGHT_TREE_NODE } from '../../generated/layouts.js';
import { type Cluster, length, merge, type TreeLight } from './cluster.js';

const WIDTH = 4;
const { bytes: NODE_BYTES, offsets: FIELDS } = LIGHT_TREE_NODE;
const NODE_WORDS = NODE_BYTES / 4;
/** Within a cluster, its lights count as this far away, as a share of its radius, squared. */
const NEAR_SQUARED = 0.3;

/** A run of the lights in `order`, and the longest side of the box round their centres. */
interface Span {
  start: number;
  end: number;
  axis: number;
  low: number;
  extent: number;
}

/** The tree that kernel/light/tree.ts walks. Nodes halve space four ways, so lights that are close stay together. */
export class LightTree {
  /** For each light, the link to its place. */
  readonly places: Uint32Array;
  private readonly lightAt: (index: number) => TreeLight;
  private readonly offset: number;
  private readonly order: Uint32Array;
  private readonly centres: Float32Array;
  private readonly floats: Float32Array;
  private readonly words: Uint32Array;
  private nodeCount = 0;

  /** `offset` is where the root will be in the blob. */
  constructor(count: number, lightAt: (index: number) => TreeLight, offset: number) {
    this.lightAt = lightAt;
    this.offset = offset;
    this.places = new Uint32Array(count);
    this.order = this.places.map((_, index) => index);
    this.centres = new Float32Array(3 * count);
    for (let index = 0; index < count; index++) {
      const { low, high } = lightAt(index);
      for (let axis = 0; axis < 3; axis++) this.centres[3 * index + axis] = (low[axis] + high[axis]) / 2;
    }
    this.floats = new Float32Array(count * NODE_WORDS);
    this.words = new Uint32Array(this.floats.buffer);
    if (count > 0) this.build(this.measure(0, count), 0);
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.floats.buffer, 0, this.nodeCount * NODE_BYTES);
  }

  private build(whole: Span, parent: number): Cluster {
    const node = this.nodeCount++;
    this.words[node * NODE_WORDS + FIELDS.parent / 4] = parent;
    const clusters = this.quarter(whole).map((span, lane) => {
      const place = this.offset + node * NODE_BYTES + lane;
      const light = this.order[span.start];
      const leaf = span.end - span.start === 1 ? this.lightAt(light) : undefined;
      if (leaf) this.places[light] = place;
      const link = leaf?.link ?? this.offset + this.nodeCount * NODE_BYTES;
      const cluster = leaf ?? this.build(span, place);
      this.writeLane(node * NODE_WORDS + lane, cluster, link);
      return cluster;
    });
    return merge(clusters);
  }

  private quarter(whole: Span): Span[] {
    const spans = [whole];
    while (spans.length < WIDTH) {
      let widest = -1;
      spans.forEach((span, index) => {
        if (span.end - span.start > 1 && (widest < 0 || span.extent > spans[widest].extent)) widest = index;
      });
      if (widest < 0) break;
      const { start, end } = spans[widest];
      const middle = this.partition(spans[widest]);
      spans.splice(widest, 1, this.measure(start, middle), this.measure(middle, end));
    }
    return spans;
  }

  private measure(start: number, end: number): Span {
    const span = { start, end, axis: 0, low: 0, extent: 0 };
    for (let axis = 0; axis < 3; axis++) {
      let low = this.centres[3 * this.order[start] + axis];
      let high = low;
      for (let i = start + 1; i < end; i++) {
        const centre = this.centres[3 * this.order[i] + axis];
        if (centre < low) low = centre;
        if (centre > high) high = centre;
      }
      if (high - low > span.extent) {
        span.axis = axis;
        span.low = low;
        span.extent = high - low;
      }
    }
    return span;
  }

  /** Gives where the upper half starts. */
  private partition({ start, end, axis, low, extent }: Span): number {
    if (extent === 0) return (start + end) >> 1;
    const order = this.order;
    let middle = start;
    for (let i = start; i < end; i++) {
      const light = order[i];
      if (this.centres[3 * light + axis] - low >= extent / 2) continue;
      order[i] = order[middle];
      order[middle++] = light;
    }
    return middle;
  }

  /** One lane of the kernel's `TreeNode`. */
  private writeLane(word: number, { low, high, axis, spread, frontPower, backPower }: Cluster, link: number): void {
    const set = (offset: number, value: number, axis = 0): void => {
      this.floats[word + offset / 4 + axis * WIDTH] = value;
    };
    let radiusSquared = 0;
    let depth = 0;
    for (let i = 0; i < 3; i++) {
      const halfSize = (high[i] - low[i]) / 2;
      set(FIELDS.centreX, low[i] + halfSize, i);
      set(FIELDS.halfSizeX, halfSize, i);
      set(FIELDS.axisX, axis[i], i);
      radiusSquared += halfSize * halfSize;
      depth += halfSize * Math.abs(axis[i]);
    }
    set(FIELDS.nearSquared, NEAR_SQUARED * radiusSquared);
    set(FIELDS.spread, spread);
    set(FIELDS.depth, depth + Math.min(spread, length(axis)) * Math.sqrt(radiusSquared));
    set(FIELDS.frontPower, frontPower);
    set(FIELDS.backPower, backPower);
    this.words[word + FIELDS.children / 4] = link;
  }
}
