// Each study is loaded only when it is run, since every command needs their names.
export const STUDY_MODULES = {
  'receive-before-send': () => import('./receive-before-send.js'),
  'shared-buffers': () => import('./shared-buffers.js'),
  'queue-cycling': () => import('./queue-cycling.js'),
  'connection-memory': () => import('./connection-memory.js'),
  'selective-retransmission': () => import('./selective-retransmission.js'),
  'rdma-read': () => import('./rdma-read.js'),
  'multiple-lid-routing': () => import('./multiple-lid-routing.js'),
  paging: () => import('./paging.js'),
  scaling: () => import('./scaling.js'),
  interactive: () => import('./interactive.js'),
};

/** Those that replay a scene. */
export const SCENE_STUDIES: readonly StudyName[] = ['scaling', 'interactive'];

export type StudyName = keyof typeof STUDY_MODULES;

export const STUDIES = Object.keys(STUDY_MODULES) as readonly StudyName[];
