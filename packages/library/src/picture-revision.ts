/**
 * Raised by a release that changes what any scene converges to: a corrected material, light, reader or automatic camera,
 * or a new meaning for a channel. A change of noise alone does not raise it. Checkpoints and finished frames of another
 * revision are kept, and used only with `--resume`.
 */
export const PICTURE_REVISION = 2;
