// What to tell someone whose glTF file has lost something on its way out of Blender.

export const BLENDER_CAMERA_HINT =
  'Blender exported this file with no camera. For its own view, render the .blend, or export with Cameras, Punctual Lights and Apply Modifiers on.';

/** Blender's Standard lighting mode takes a watt for 683 lumens, where its own renders take it for one. */
export const BLENDER_UNITS_HINT =
  'is blown out: Blender exports its lights 683 times as bright as it renders them. Add --light-strength 0.00146, and --env ' +
  'for the world, which it leaves out; or render the .blend, or export with the Lighting Mode Unitless';

/** Blender puts its frame 1 at 1 / fps seconds, where ours is at 0. Undefined if the keys give no sign of that. */
export function frameOffsetHint(firstKeySeconds: number, fps: number): string | undefined {
  if (!(Math.abs(firstKeySeconds * fps - 1) < 0.01)) return undefined;
  return "this file's first key is one frame after time 0, as Blender exports it. Add --frame-offset 1 to get Blender's frame numbers";
}
