interface Node<M> {
  /** Absent at the root. */
  readonly member: M | undefined;
  complete: boolean;
  /** Where it is pulling from, until it is complete. */
  parent: Node<M> | undefined;
  readonly children: Set<Node<M>>;
  /** Relays that failed it, or were too slow. */
  readonly avoided: Set<Node<M>>;
  readonly wantedAtMs: number;
  placedAtMs: number;
}

/**
 * Who pulls one blob from whom. A member hangs from the first node with room, so those that ask together form a
 * balanced tree. Its parent either asked before it did or has the whole blob, so there is never a cycle.
 */
export class Tree<M> {
  private readonly root = this.createNode(undefined, true, 0);
  /** In the order that they asked. */
  private readonly nodes = new Map<M | undefined, Node<M>>([[undefined, this.root]]);
  /** In the order that they finished, so the quickest come first. */
  private readonly finished = new Set([this.root]);
  private readonly pulling = new Set<Node<M>>();
  private fastestMs = Infinity;

  constructor(
    private readonly fanout: number,
    /** Tells a member where to pull from: a relay, or the root if there is none. */
    private readonly onAssigned: (member: M, relay: M | undefined) => void,
  ) {}

  get unfinished(): M[] {
    return Array.from(this.pulling, (node) => node.member as M);
  }

  want(member: M, nowMs: number): void {
    this.drop(member, nowMs);
    const node = this.createNode(member, false, nowMs);
    this.nodes.set(member, node);
    this.pulling.add(node);
    this.place(node, nowMs);
  }

  have(member: M, nowMs: number): void {
    const node = this.nodes.get(member) ?? this.createNode(member, true, nowMs);
    this.nodes.set(member, node);
    if (!node.complete) this.fastestMs = Math.min(this.fastestMs, nowMs - node.wantedAtMs);
    node.complete = true;
    this.finished.add(node);
    this.detach(node);
  }

  drop(member: M, nowMs: number): void {
    const node = this.nodes.get(member);
    if (!node) return;
    this.nodes.delete(member);
    this.finished.delete(node);
    this.detach(node);
    for (const orphan of [...node.children]) this.place(orphan, nowMs);
  }

  /** The member's relay has failed it. A report about an earlier relay is stale. */
  lost(member: M, isReported: (relay: M) => boolean, nowMs: number): void {
    const node = this.nodes.get(member);
    if (!node?.parent?.member || !isReported(node.parent.member)) return;
    node.avoided.add(node.parent);
    this.place(node, nowMs);
  }

  /**
   * Moves members that are overdue, compared with the fastest, to idle nodes that have the whole blob. The fault may be
   * a member's own, so each move doubles the time that it is given.
   */
  reassignSlow(patienceMs: number, nowMs: number): void {
    const allowedMs = Math.max(patienceMs, 2 * this.fastestMs);
    for (const node of this.pulling) {
      if (node.parent === this.root || nowMs - node.placedAtMs < allowedMs * 2 ** node.avoided.size) continue;
      const parent = this.findParent(node, this.finished);
      if (!parent) continue;
      node.avoided.add(node.parent as Node<M>);
      this.attach(node, parent, nowMs);
    }
  }

  private place(node: Node<M>, nowMs: number): void {
    this.attach(node, this.findParent(node, this.nodes.values()) ?? this.root, nowMs);
  }

  private findParent(node: Node<M>, candidates: Iterable<Node<M>>): Node<M> | undefined {
    let askedEarlier = true;
    for (const candidate of candidates) {
      if (candidate === node) askedEarlier = false;
      if (candidate.children.size >= this.fanout || !(candidate.complete || askedEarlier)) continue;
      if (candidate !== node.parent && !node.avoided.has(candidate)) return candidate;
    }
    return undefined;
  }

  private attach(node: Node<M>, parent: Node<M>, nowMs: number): void {
    node.parent?.children.delete(node);
    node.parent = parent;
    node.placedAtMs = nowMs;
    parent.children.add(node);
    this.onAssigned(node.member as M, parent.member);
  }

  private detach(node: Node<M>): void {
    node.parent?.children.delete(node);
    node.parent = undefined;
    this.pulling.delete(node);
  }

  private createNode(member: M | undefined, complete: boolean, nowMs: number): Node<M> {
    const [children, avoided] = [new Set<Node<M>>(), new Set<Node<M>>()];
    return { member, complete, parent: undefined, children, avoided, wantedAtMs: nowMs, placedAtMs: nowMs };
  }
}
