export * from '@rayfabric/library/three';
