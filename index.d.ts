export * from '@rayfabric/library';
