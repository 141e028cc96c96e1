import type { ResolveHook } from 'node:module';

/** A module hook: where `three` or one of its add-ons is not installed, resolves it to this package's copy. */
export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  try {
    return await nextResolve(specifier, context);
  } catch (error) {
    if (!/^three($|\/)/.test(specifier)) throw error;
    return nextResolve(specifier, { ...context, parentURL: import.meta.url });
  }
};
