import { TransportError } from '../errors.js';

/** An object made from others. Destroying one first destroys those made from it, so teardown works in any order. */
export abstract class Resource {
  private readonly kind: string;
  private readonly parents: readonly Resource[];
  private dependants: Set<Resource> | undefined;
  private isDestroyed = false;

  constructor(kind: string, parents: readonly Resource[]) {
    for (const parent of parents) parent.checkAlive();
    this.kind = kind;
    this.parents = parents;
    for (const parent of parents) {
      parent.dependants ??= new Set();
      parent.dependants.add(this);
    }
  }

  get destroyed(): boolean {
    return this.isDestroyed;
  }

  /** Whether it is an object of this kind that was made, in however many steps, from `ancestor`. */
  isMadeFrom(ancestor: Resource, kind = this.kind): boolean {
    return kind === this.kind && this.parents.some((parent) => parent === ancestor || parent.isMadeFrom(ancestor));
  }

  checkAlive(): void {
    if (this.isDestroyed) throw new TransportError('invalid-state', `the ${this.kind} has been destroyed`);
  }

  destroy(): void {
    if (this.isDestroyed) return;
    this.isDestroyed = true;
    for (const dependant of [...(this.dependants ?? [])].reverse()) dependant.destroy();
    for (const parent of this.parents) parent.dependants?.delete(this);
    this.release();
  }

  /** Frees what this object itself holds. Called once, when its dependants are gone. */
  protected abstract release(): void;
}
