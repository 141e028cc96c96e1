import type { Camera, Object3D } from 'three';
import { checkOptions } from './check-options.js';
import { OptionError } from './errors.js';
import type { RenderOptions } from './options.js';
import { checkOutputs } from './outputs.js';
import { Renderer } from './renderer.js';
import type { Rendering } from './rendering.js';

/**
 * Path-traces one frame of a three.js scene, or of the scene file at a path. The scene is left as it was.
 *
 * With no camera, the scene's first is used, or else one that frames the model. The camera's vertical field of view is
 * kept, and the image's aspect ratio sets the horizontal one.
 */
export async function render(
  scene: Object3D | string,
  camera?: Camera | null,
  options: RenderOptions = {},
): Promise<Rendering> {
  checkArguments(scene, camera);
  const checked = checkOptions(options);
  const { output, signal, onProgress, variant } = checked;
  if (variant !== undefined && typeof scene !== 'string') {
    throw new OptionError('a variant is chosen as its file is read; give it to loadModel, or give render the path');
  }
  signal?.throwIfAborted();
  if (output !== undefined) await checkOutputs(output, checked);

  const renderer = await Renderer.open(checked);
  try {
    // Thrown inside the farm, the caller's own error would be taken for a worker's.
    const failure = new AbortController();
    renderer.farm.on('tile', ({ doneSamples, totalSamples }) => {
      try {
        onProgress?.({ fraction: doneSamples / totalSamples, doneSamples, totalSamples });
      } catch (error) {
        failure.abort(error);
      }
    });
    const packer = await renderer.load(
      typeof scene === 'string' ? scene : { scene, cameras: camera ? [camera] : undefined },
    );
    const rendering = await renderer.render(await packer.pack({ seconds: checked.time }), {
      output,
      stop: failure.signal,
    });
    failure.signal.throwIfAborted();
    return rendering;
  } finally {
    await renderer.close();
  }
}

/** By flags rather than classes, since the caller may have their own copy of three. */
function checkArguments(scene: Object3D | string, camera?: Camera | null): void {
  if (typeof scene !== 'string' && !scene?.isObject3D) {
    throw new OptionError("render's first argument must be a three.js scene or object, or a file's path");
  }
  if (camera && !camera.isCamera) {
    throw new OptionError("render's second argument must be a three.js camera, or undefined; options come third");
  }
  if (camera && typeof scene === 'string') {
    throw new OptionError('a scene file takes no three.js camera; use the camera, lookFrom or lookAt option');
  }
}
