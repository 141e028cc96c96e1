export { loadModel, loadTexture, openFarm, render } from '@rayfabric/library/three';
