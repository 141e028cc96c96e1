// Compile-time constants, which tell the builds of the kernel apart. scripts/compile-kernel.js sets them.

/** Whether this is the build that is translated for GPUs. */
declare const DEVICE: bool;
/** Whether this is the build that reads meshes, images and BVHs through a page table. */
declare const PAGED: bool;
