export { loadModel, loadTexture, render } from '@rayfabric/library';
