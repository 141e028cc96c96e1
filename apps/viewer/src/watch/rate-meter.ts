/** A moving average of an amount a second, which forgets the past with a time constant. */
export class RateMeter {
  private startSeconds?: number;
  private lastSeconds = 0;
  private amount = 0;

  constructor(private readonly memorySeconds: number) {}

  add(amount: number, seconds: number): void {
    // The first amount only starts the clock, as the time that it took is not known.
    if (this.startSeconds === undefined) this.startSeconds = seconds;
    else this.amount = amount + this.amount * this.decay(seconds - this.lastSeconds);
    this.lastSeconds = seconds;
  }

  rate(seconds: number): number {
    if (this.startSeconds === undefined || this.amount === 0) return 0;
    const weightedSeconds = this.memorySeconds * (1 - this.decay(seconds - this.startSeconds));
    return (this.amount * this.decay(seconds - this.lastSeconds)) / weightedSeconds;
  }

  private decay(seconds: number): number {
    return Math.exp(-seconds / this.memorySeconds);
  }
}
