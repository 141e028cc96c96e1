export { bindBlobs } from './blobs';
