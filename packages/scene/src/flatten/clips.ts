import type { AnimationClip } from 'three';
import { choose } from '../choose.js';
import type { SceneSource } from '../options.js';

const clipsOf = ({ animations, scene }: SceneSource): readonly AnimationClip[] => animations ?? scene.animations;

/**
 * The clips to play together. Files hold either alternatives for one model (walk, run) or one clip for each moving
 * object, so by default a clip joins in unless an earlier one already moves something that it does.
 */
export function chooseClips(source: SceneSource, wanted: string | number | undefined): readonly AnimationClip[] {
  const clips = clipsOf(source);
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

/** Names the alternatives that the default choice left out, if there are any. */
export function noteOnAlternatives(source: SceneSource, playing: readonly AnimationClip[]): string | undefined {
  const clips = clipsOf(source);
  const quoted = (clip: AnimationClip): string => `"${clip.name || clips.indexOf(clip)}"`;
  const others = clips.filter((clip) => !playing.includes(clip)).map(quoted);
  return others.length > 0
    ? `playing ${quoted(playing[0])}; --animation chooses ${others.join(' or ')} instead`
    : undefined;
}
