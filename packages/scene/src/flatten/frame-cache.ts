interface Entry<V> {
  inputs: readonly unknown[];
  value: V;
}

/** Keeps what one frame made for the next, which is what gives unchanged meshes and images the same identity. */
export class FrameCache<V> {
  private previous = new Map<object, Entry<V>[]>();
  private current = new Map<object, Entry<V>[]>();

  /** `inputs` is everything besides `owner` that the value depends on. */
  get(owner: object, inputs: readonly unknown[], make: () => V): V {
    const matches = (entry: Entry<V>): boolean =>
      entry.inputs.length === inputs.length && entry.inputs.every((input, i) => Object.is(input, inputs[i]));
    const entries = this.current.get(owner) ?? [];
    let entry = entries.find(matches);
    if (!entry) {
      entry = this.previous.get(owner)?.find(matches) ?? { inputs, value: make() };
      entries.push(entry);
      this.current.set(owner, entries);
    }
    return entry.value;
  }

  /** Forgets whatever the frame that just ended did not use. */
  endFrame(): void {
    this.previous = this.current;
    this.current = new Map();
  }
}
