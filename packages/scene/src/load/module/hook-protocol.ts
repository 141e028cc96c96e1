// What the module hooks and the thread that loads scenes agree on.

/** Put before a file's URL, this tells the hooks that it is a scene module. */
export const SCENE_SCHEME = 'rayfabric-scene:';

/** The registered symbol of a global function that is called with the exports of three and its loader add-ons. */
export const ADAPT_LOADERS = 'rayfabric.adaptLoaders';

export type ImportEdge = [importerUrl: string, importedUrl: string];
