/** How many matte vertices of a training path are recorded. `@rayfabric/film/aovs` makes room for them. */
export const PATH_VERTICES: u32 = 6;

/** The lights fall into slots, for each of which a cell learns a factor: four of the list, four of the tree, and the sky. */
export const LIST_SLOTS: u32 = 0;
export const TREE_SLOTS: u32 = 4;
export const SKY_SLOT: u32 = 8;
export const LIGHT_SLOTS: u32 = 9;

const TAG_FACTOR: u32 = 16;

/** What a training path found at a matte surface. Amounts of light are as in `Cell`. */
@unmanaged
export class Vertex {
  /** 0 if the path had ended. It is a float, as is all that a tile carries. */
  private tag: f32;
  /** What a light sample brought. */
  direct: f32;
  /** The next ray's cosine over π, and its density; 0 if there was no such ray. */
  cosine: f32;
  pdf: f32;
  /** In the fourth lane, the radiance that the ray gathered before it came to another matte surface. */
  position: v128;
  /** To what the ray hit. In the fourth lane, the share of the light at this surface that went back to the last. */
  offset: v128;

  /** @inline */
  get exists(): bool {
    return this.tag !== 0;
  }

  /** @inline */
  get facing(): u32 {
    return <u32>(<i32>this.tag) / TAG_FACTOR - 1;
  }

  /**
   * `LIGHT_SLOTS` if no light was chosen.
   * @inline
   */
  get lightSlot(): u32 {
    return <u32>(<i32>this.tag) % TAG_FACTOR;
  }

  /** @inline */
  setTag(facing: u32, lightSlot: u32): void {
    this.tag = <f32>((facing + 1) * TAG_FACTOR + lightSlot);
  }
}
