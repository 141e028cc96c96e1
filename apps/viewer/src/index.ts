export type { Ending } from './dashboard.js';
export { followNodes } from './follow-nodes.js';
export { PageServer } from './server/page-server.js';
export { ViewSession } from './view/view-session.js';
export { followFarm } from './watch/follow-farm.js';
export { type Job, JobWatcher } from './watch/job-watcher.js';
