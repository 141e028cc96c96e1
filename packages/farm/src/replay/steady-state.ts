export interface FrameSpan {
  startSeconds: number;
  endSeconds: number;
}

export interface FrameRun {
  /** Frames that end before the measuring begins, and during it. */
  warmUp: number;
  frames: number;
  /** Frames in progress at a time. */
  overlap: number;
  nowSeconds(): number;
  /** Called as the measuring begins, and as it ends. */
  onBegin?(): void;
  onEnd?(): void;
}

/**
 * Renders frames, and gives them in the order in which they ended. After a warm-up, new ones go on starting until the
 * last that counts has ended, so that all of those were among `overlap` frames from start to end.
 */
export async function runFrames<Result extends object>(
  { warmUp, frames, overlap, nowSeconds, onBegin, onEnd }: FrameRun,
  render: (frameId: number, lane: number) => Promise<Result>,
): Promise<(Result & FrameSpan)[]> {
  const ended: (Result & FrameSpan)[] = [];
  const total = warmUp + frames;
  let started = 0;
  if (warmUp === 0) onBegin?.();
  const renderInTurn = async (_: unknown, lane: number): Promise<void> => {
    while ((warmUp > 0 ? ended.length : started) < total) {
      const startSeconds = nowSeconds();
      const result = await render(started++, lane);
      ended.push({ ...result, startSeconds, endSeconds: nowSeconds() });
      if (ended.length === warmUp) onBegin?.();
      if (ended.length === total) onEnd?.();
    }
  };
  await Promise.all(Array.from({ length: overlap }, renderInTurn));
  return ended.slice(0, total);
}
