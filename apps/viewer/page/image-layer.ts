/** A canvas that shows the newest of the images that it is given, stretched to its size on the page. */
export class ImageLayer {
  private readonly context: ImageBitmapRenderingContext;
  private given = 0;
  private shown = 0;

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.context = canvas.getContext('bitmaprenderer') as ImageBitmapRenderingContext;
  }

  /** False if a later image, being smaller, was decoded first. */
  async show(encoded: Blob): Promise<boolean> {
    const number = ++this.given;
    const image = await createImageBitmap(encoded);
    if (number < this.shown) {
      image.close();
      return false;
    }
    this.shown = number;
    if (this.canvas.width !== image.width || this.canvas.height !== image.height) {
      Object.assign(this.canvas, { width: image.width, height: image.height });
    }
    this.context.transferFromImageBitmap(image);
    return true;
  }
}
