export { startViewer, type Viewer } from './server.js';
