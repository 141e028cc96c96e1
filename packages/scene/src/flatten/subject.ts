import { type Box3, Vector3 } from 'three';
import type { FlattenOptions } from '../options.js';
import { areaOf } from './area.js';
import { boxOf, type Extent, extentOf, sweptAbout, unionOf } from './extent.js';
import { viewpointFor } from './framing.js';
import type { Model } from './model.js';

const UNIT_SPHERE: Extent = (direction) => direction.length();

/** What the camera and the floor are placed around. Measuring takes time, so each figure waits until it is asked for. */
export class Subject {
  private bestSide?: Vector3;
  private measured?: { extent: Extent; bounds: Box3 };

  /** `poses` is the model at each instant that must fit. */
  constructor(
    private readonly poses: readonly Model[],
    private readonly options: FlattenOptions,
  ) {}

  get bounds(): Box3 {
    return this.measure().bounds;
  }

  /** What the camera faces, and what a turntable turns about. */
  get target(): Vector3 {
    const { lookAt } = this.options;
    return lookAt ? new Vector3(...lookAt) : this.bounds.getCenter(new Vector3());
  }

  /** What must stay in view. */
  get extent(): Extent {
    const { extent } = this.measure();
    return this.options.framing === 'turntable' ? sweptAbout(extent, this.target) : extent;
  }

  /** The direction from which it is best seen. */
  get viewpoint(): Vector3 {
    const [{ meshes, instances }] = this.poses;
    this.bestSide ??= viewpointFor(
      this.bounds,
      instances.reduce((sum, batch) => sum.add(areaOf(meshes, batch).facing), new Vector3()),
    );
    return this.bestSide.clone();
  }

  private measure(): { extent: Extent; bounds: Box3 } {
    if (!this.measured) {
      const extent = unionOf(this.poses.map(extentOf));
      const bounds = boxOf(extent);
      const hasSize = !bounds.isEmpty() && !bounds.min.equals(bounds.max);
      this.measured = hasSize ? { extent, bounds } : { extent: UNIT_SPHERE, bounds: boxOf(UNIT_SPHERE) };
    }
    return this.measured;
  }
}
