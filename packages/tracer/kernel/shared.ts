// The records, enums and constants that JavaScript must know. The build turns them into src/generated/layouts.ts, so
// each is declared once, in the kernel. A class `LightTreeNode` becomes `LIGHT_TREE_NODE`, with its size, its offsets
// and a writer that wants every field.

export { BRANCH_BYTES } from './builder/plan';
export { GROWTH, SMALL_COUNT, SMALL_GROWTH } from './builder/pre-split';
export { Part, Reference } from './builder/reference';
export { LINK_KIND, LINKS_OFFSET as BVH_LINKS_OFFSET, Link, WIDTH as BVH_WIDTH } from './bvh/layout';
export { Launch, Patch, SampleResult, Stage } from './device/launch';
export { Instance } from './geometry/instance';
export { Mesh } from './geometry/mesh';
export { CELL_BYTES } from './guide/cell';
export { FACINGS, GUIDE_NODE_BYTES, ROOTS_OFFSET as GUIDE_ROOTS_OFFSET } from './guide/guide';
export { Leaf, Point, TrainingSet } from './guide/learn/training-set';
export { MAX_LEAF_VERTICES } from './guide/learn/trees';
export { Vertex } from './guide/vertex';
export { EnvironmentMap as MapHeader, SECTOR_SIDE } from './light/environment-map';
export { CHILDREN_OFFSET as GRID_CHILDREN_OFFSET, GRID_BYTES, SIDE as GRID_SIDE } from './light/grid';
export { Lights } from './light/lights';
export { PunctualLight } from './light/punctual';
export { Sky } from './light/sky';
export { Kind as LightKind } from './light/tree';
export { TreeNode as LightTreeNode } from './light/tree-node';
export { EmitterAttributes, TriangleLight } from './light/triangle';
export { SIZE as ALBEDO_TABLE_SIZE, TABLE_BYTES as ALBEDO_TABLE_BYTES } from './material/albedo-table';
export { MATERIALS_OFFSET, Material, MaterialFlag, SharedTables, SRGB_TABLE_OFFSET } from './material/material';
export { MAX_PAGES, PAGE_BYTES, PAGE_RECORDS, RECORD_BYTES, RECORD_SHIFT, REFERENCED } from './paging/page';
export { Camera } from './render/camera';
export { Filter } from './render/filter';
export { Image } from './render/image';
export { PATCH_PIXELS, PATCH_SIDE } from './render/patch';
export { PIXEL_BYTES, Pixel, SUMS_OFFSET as PIXEL_SUMS_OFFSET } from './render/pixel';
export { Motion, Scene } from './render/scene';
export { STRIP_TEXELS, Texture } from './texture/texture';
