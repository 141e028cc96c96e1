// Compile-time constants, which tell the builds of the kernel apart. scripts/compile-kernel.js sets them.

/** Whether this is the build that is translated for GPUs. */
declare const DEVICE: bool;
