// `@rayfabric/tracer/packing`: what a thread that only packs scenes needs.
export { worldOrigin } from './pack/origin.js';
export { type LentScene, RemotePacker } from './remote-packer.js';
