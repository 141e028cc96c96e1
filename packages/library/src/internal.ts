// The parts of `render()`, for the commands that arrange them differently. The root package does not export them.
export { type CheckedOptions, checkOptions } from './check-options.js';
export { DEFAULTS, MAX_LOCAL_NODES, MAX_THREADS } from './options.js';
export { prepareSequence, renderSequence, type Sequence, type SequenceFrame } from './sequence/sequence.js';
export { Stage } from './stage.js';
export { checkOutputs, Studio } from './studio.js';
export { settingsOf } from './translate.js';
