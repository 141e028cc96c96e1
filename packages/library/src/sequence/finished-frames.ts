import { describeFileError } from '@rayfabric/film';
import { OptionError } from '../errors.js';
import { outputFiles, saveOutputs } from '../outputs.js';
import { hashFile } from '../provenance/scene-identity.js';
import type { FrameJob, Renderer } from '../renderer.js';
import type { Shot } from '../scene/open-scene.js';
import { findFinished, type Recipe, receiptFolder, writeReceipt } from './receipt.js';

/** Saves a sequence's frames with their receipts, and tells by those which frames a rerun may skip. */
export class FinishedFrames {
  private readonly warned = new Set<string>();

  constructor(private readonly renderer: Pick<Renderer, 'options' | 'look' | 'provenanceOf' | 'saveOptionsOf'>) {}

  /** Throws rather than replace a frame that may be right, or keep one that may be wrong. */
  async isFinished(output: string, scene: Shot): Promise<boolean> {
    const { options } = this.renderer;
    const recipe = this.recipeOf(scene);
    const found = await findFinished(outputFiles(output, options), recipe);
    if (!found) return false;
    const { doubt, sameBits, sha256 } = found;
    if (doubt && options.resume === undefined) {
      const folder = receiptFolder(output);
      throw new OptionError(
        `${output} was ${doubt}. To keep such frames, run again with --resume ${folder}; to render them afresh, delete that folder`,
      );
    }
    if (doubt) await this.write(output, recipe, true, sha256);
    if (!sameBits) {
      const origin = doubt ?? 'made by another version of rayfabric';
      this.warnOnce(
        'bits',
        `${output} was ${origin}. Such frames are kept, and their bits will differ from a fresh render's`,
      );
    }
    return true;
  }

  saver(output: string, scene: Shot): FrameJob['save'] {
    return async (film, mixed) => {
      const sha256: string[] = [];
      // The drafts are hashed, because by the time a file has its name another command may have replaced it.
      await saveOutputs(film, output, this.renderer.saveOptionsOf(scene), async (draft, index) => {
        sha256[index] = await hashFile(draft);
      });
      await this.write(output, this.recipeOf(scene), mixed, sha256);
    };
  }

  private recipeOf(scene: Shot): Recipe {
    const { denoise, bitDepth, quality, multilayer, passes } = this.renderer.options;
    const developing = {
      ...this.renderer.look,
      denoise,
      bitDepth,
      quality,
      layers: multilayer ? [...(passes ?? [])] : undefined,
    };
    return { provenance: this.renderer.provenanceOf(scene), developing };
  }

  private async write(output: string, recipe: Recipe, mixed: boolean, sha256: string[]): Promise<void> {
    const provenance = { ...recipe.provenance, mixed };
    await writeReceipt(output, { ...recipe, provenance, sha256 }).catch((error: Error) => {
      const folder = receiptFolder(output);
      const problem = `cannot write a receipt in ${folder} (${describeFileError(error)})`;
      this.warnOnce('receipt', `${problem}; ${output} is saved, but a rerun will not know it`);
    });
  }

  private warnOnce(topic: string, message: string): void {
    if (!this.warned.has(topic)) this.renderer.options.onWarning(message);
    this.warned.add(topic);
  }
}
