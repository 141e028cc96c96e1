import type { Memory } from '../../verbs/memory.js';
import type { Message } from '../api.js';
import type { HeaderOf, ServiceChannel, ServiceHeader } from './protocol.js';
import { type PartialBlob, Upload } from './upload.js';

/** A blob on offer, which may still be arriving. */
export class ServedBlob implements PartialBlob {
  private readonly uploads = new Set<Upload>();

  constructor(
    readonly memory: Memory,
    public arrived: number,
  ) {}

  startUpload(channel: ServiceChannel, pull: HeaderOf<'pull'>, request: Message): void {
    const upload = new Upload(this, channel, pull, request);
    this.uploads.add(upload);
    upload.finished.then(() => this.uploads.delete(upload));
    upload.pump();
  }

  stopUploadsTo(channel: ServiceChannel): void {
    for (const upload of this.uploads) if (upload.channel === channel) upload.stop();
  }

  advanceTo(arrived: number): void {
    this.arrived = arrived;
    for (const upload of this.uploads) upload.pump();
  }

  /** Resolves when the memory is no longer read. */
  async stopUploads(): Promise<void> {
    for (const upload of this.uploads) upload.stop();
    await Promise.all(Array.from(this.uploads, (upload) => upload.finished));
  }
}

/** The blobs that one node passes on. */
export class BlobServer {
  readonly blobs = new Map<string, ServedBlob>();

  /** Acts on the messages that are for a source, and ignores the rest. */
  serve(channel: ServiceChannel, header: ServiceHeader, message: Message): void {
    if (header.type === 'cancel') this.blobs.get(header.name)?.stopUploadsTo(channel);
    if (header.type !== 'pull') return;
    const served = this.blobs.get(header.name);
    if (
      served?.memory.byteLength === header.byteLength &&
      header.offset < header.end &&
      header.end <= header.byteLength
    )
      served.startUpload(channel, header, message);
    else message.reply('', { header: false });
  }

  async remove(name: string): Promise<void> {
    const served = this.blobs.get(name);
    this.blobs.delete(name);
    await served?.stopUploads();
  }
}
