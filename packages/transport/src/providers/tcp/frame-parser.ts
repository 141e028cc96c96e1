import { violation } from '../../errors.js';
import { FrameType, HEADER_BYTES, Header, MAX_CONTROL_BYTES, MAX_PAYLOAD_BYTES } from './frames.js';

/** What it is given lasts only for the call. */
export interface FrameSink {
  begin(header: Header): void;
  /** The payload, in as many pieces as it arrived in. */
  payload(bytes: Uint8Array): void;
  end(header: Header): void;
}

/** By frame type. */
const MAX_PAYLOAD: number[] = [];
for (const type of Object.values(FrameType)) MAX_PAYLOAD[type] = 0;
for (const type of [FrameType.request, FrameType.data, FrameType.response]) MAX_PAYLOAD[type] = MAX_PAYLOAD_BYTES;
MAX_PAYLOAD[FrameType.control] = MAX_CONTROL_BYTES;

/** Cuts a byte stream into frames. It passes payloads on as they come, so it allocates nothing whatever they claim. */
export class FrameParser {
  private readonly sink: FrameSink;
  private readonly header = new Header();
  private readonly headerBytes = new Uint8Array(HEADER_BYTES);
  private readonly headerView = new DataView(this.headerBytes.buffer);
  private headerFill = 0;
  private payloadLeft = 0;

  constructor(sink: FrameSink) {
    this.sink = sink;
  }

  get isWithinFrame(): boolean {
    return this.headerFill > 0;
  }

  /** Takes the first `length` of `bytes`. Throws `protocol-violation`, after which the stream is unusable. */
  push(bytes: Uint8Array, length: number): void {
    for (let at = 0; at < length; ) {
      if (this.headerFill < HEADER_BYTES) {
        at = this.fillHeader(bytes, at, length);
        if (this.headerFill < HEADER_BYTES) return;
        this.begin();
      }
      const taken = Math.min(this.payloadLeft, length - at);
      if (taken > 0) this.sink.payload(bytes.subarray(at, at + taken));
      at += taken;
      this.payloadLeft -= taken;
      if (this.payloadLeft > 0) return;
      this.headerFill = 0;
      this.sink.end(this.header);
    }
  }

  /** Returns the offset after the bytes that it took. For so few, a loop costs less than a view to copy from. */
  private fillHeader(bytes: Uint8Array, start: number, length: number): number {
    const header = this.headerBytes;
    const filled = this.headerFill;
    const count = Math.min(HEADER_BYTES - filled, length - start);
    for (let index = 0; index < count; index++) header[filled + index] = bytes[start + index];
    this.headerFill += count;
    return start + count;
  }

  private begin(): void {
    const header = this.header;
    header.read(this.headerView, 0);
    const maxBytes = MAX_PAYLOAD[header.type];
    if (maxBytes === undefined) throw violation(`a frame of unknown type ${header.type}`);
    if (header.payloadBytes > maxBytes)
      throw violation(`a frame of ${header.payloadBytes} bytes, where the limit is ${maxBytes}`);
    this.payloadLeft = header.payloadBytes;
    this.sink.begin(header);
  }
}
