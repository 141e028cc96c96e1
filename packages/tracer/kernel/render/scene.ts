import { bindInstances, Matrix } from '../geometry/instance';
import { bindLights } from '../light';
import { bindMaterials } from '../material';
import { add } from '../math/vector';
import { bytesOf } from '../memory';
import type { Camera } from './camera';

/** The addresses of all that makes up one instant of a scene. src/linked-scene.ts writes it. */
@unmanaged
export class Scene {
  /** The point of the user's world that is (0, 0, 0) here. */
  origin: v128;
  /** The root of the world's BVH. */
  world: usize;
  camera: Camera;
  instances: usize;
  meshes: usize;
  geometries: usize;
  materials: usize;
  images: usize;
  lights: usize;
  maps: usize;
  /** The next frame's `Camera`, and then a `Motion` for each instance; 0 if that is not known. */
  nextFrame: usize;

  /** @inline */
  get nextCamera(): Camera {
    return changetype<Camera>(this.nextFrame);
  }

  /** @inline */
  motionOf(instance: u32): Motion {
    return changetype<Motion>(this.nextFrame + bytesOf<Camera>() + instance * bytesOf<Motion>());
  }
}

/** Takes a point of an instance, in the world, to where it is in the next frame. */
@unmanaged
export class Motion extends Matrix {
  translation: v128;

  /** @inline */
  apply(point: v128): v128 {
    return add(this.times(point), this.translation);
  }
}

/** The instant that paths are now traced in. */
export let scene = changetype<Scene>(0);

export function bindScene(instant: Scene): void {
  scene = instant;
  bindInstances(instant.instances, instant.meshes, instant.geometries);
  bindMaterials(instant.materials, instant.images);
  bindLights(instant.lights, instant.maps);
}
