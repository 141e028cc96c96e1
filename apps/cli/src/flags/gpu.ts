import { flag } from './flag.js';

export const GPU_FLAG = flag(
  '--gpu <all|index|name,…>',
  'OpenCL devices to render on too; with it, --threads may be 0',
  String,
);
