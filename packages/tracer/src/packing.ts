// `@rayfabric/tracer/packing`: what a thread that only packs scenes needs.
export { estimatePackedBytes } from './pack/estimate.js';
export { worldOrigin } from './pack/origin.js';
export { streamingInto } from './pack/streaming.js';
export { type LentScene, RemotePacker } from './remote-packer.js';
