import type { AnimationClip } from 'three';
import { choose } from '../choose.js';
import type { SceneSource } from '../options.js';

/**
 * The clips to play together. Files hold either alternatives for one model (walk, run) or one clip for each moving
 * object, so by default a clip joins in unless an earlier one already moves something that it does.
 */
export function chooseClips(source: SceneSource, wanted: string | number | undefined): readonly AnimationClip[] {
  const clips = source.animations ?? source.scene.animations;
  if (wanted === undefined) {
    const moved = new Set<string>();
    return clips.filter(({ tracks }) => {
      if (tracks.some(({ name }) => moved.has(name))) return false;
      for (const { name } of tracks) moved.add(name);
      return true;
    });
  }
  const isClipName = clips.some(({ name }) => name === wanted);
  if (wanted === 'all' && !isClipName) return clips;
  if (wanted === 'none' && !isClipName) return [];
  return [
    clips[
      choose(
        'animation',
        wanted,
        clips.map(({ name }) => [name]),
      )
    ],
  ];
}
