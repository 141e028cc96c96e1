export { hostAndPort } from '../addresses.js';
export { allocatedThreads, findRank, type Rank } from './allocation.js';
export { type Host, isLoopback, parseHosts, readHostFile } from './hosts.js';
export { type Invitation, interfaceAddress } from './invitation.js';
export { followRank, LeadingRank } from './ranks.js';
export { runInvitedWorker, startRemoteWorkers } from './ssh.js';
