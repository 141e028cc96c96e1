import { Matrix4, Object3D, Vector3 } from 'three';
import { memo } from './objects.js';

/**
 * A scene at one instant, seen without touching it. three's own AnimationMixer and `updateMatrixWorld` write into the
 * objects, which belong to the caller; here animated values live in overlays that inherit the rest from the original.
 */
export class Pose {
  private readonly overlays = new Map<object, object>();
  private readonly worlds = new Map<Object3D, Matrix4>();

  /** `isScripted` says that code has posed the scene, and so may move anything in it. */
  constructor(private readonly isScripted = false) {}

  /** Whether animation or its owner moves the object or anything above it, whether or not it has moved yet. */
  isAnimated(object: Object3D | null): boolean {
    if (object === null) return false;
    return (
      this.isScripted || this.overlays.has(object) || object.userData.moving === true || this.isAnimated(object.parent)
    );
  }

  /** The object or material with its animated properties. */
  of<T extends object>(original: T): T {
    return (this.overlays.get(original) as T | undefined) ?? original;
  }

  set(original: object, property: string, value: unknown): void {
    const overlay = memo(this.overlays, original, () => Object.create(original));
    Object.defineProperty(overlay, property, { value, configurable: true });
  }

  /** Object to world. The matrix is shared: leave it as it is. */
  world(object: Object3D): Matrix4 {
    return memo(this.worlds, object, () => {
      if (object.matrixWorldAutoUpdate === false) return new Matrix4().copy(object.matrixWorld);
      const matrix = this.local(object);
      return object.parent ? matrix.premultiply(this.world(object.parent)) : matrix;
    });
  }

  position(object: Object3D): Vector3 {
    return new Vector3().setFromMatrixPosition(this.world(object));
  }

  private local(object: Object3D): Matrix4 {
    const matrix = new Matrix4();
    if (!object.matrixAutoUpdate) return matrix.copy(object.matrix);
    const { position, quaternion, scale, pivot = null } = this.of(object);
    Object3D.prototype.updateMatrix.call({ matrix, position, quaternion, scale, pivot });
    return matrix;
  }
}
