/** Each is the name of a file in this folder, which exports its `study`. */
export const STUDIES = [
  'receive-before-send',
  'shared-buffers',
  'queue-cycling',
  'connection-memory',
  'selective-retransmission',
  'rdma-read',
  'multiple-lid-routing',
  'scaling',
] as const;

export type StudyName = (typeof STUDIES)[number];
