import type { Frame, Rect } from '@rayfabric/film';
import { allocateFrame } from './frame-size.js';

const MAX_IDLE_FRAMES = 3;

/** Frames whose owners have finished with them. The first touch of new memory costs more than copying a tile into it. */
export class FramePool {
  private readonly idle: Frame[] = [];

  take(shape: Rect & { channels: number }): Frame {
    const fits = (frame: Frame): boolean =>
      Object.entries(shape).every(([name, value]) => frame[name as keyof Rect] === value);
    const index = this.idle.findIndex(fits);
    if (index < 0) return allocateFrame(shape);
    const [frame] = this.idle.splice(index, 1);
    frame.samples.fill(0);
    return frame;
  }

  giveBack(frame: Frame): void {
    if (this.idle.push(frame) > MAX_IDLE_FRAMES) this.idle.shift();
  }
}
