export const STL_HEADER_BYTES = 84;
export const STL_TRIANGLE_BYTES = 50;

/** Binary files may begin with "solid" too, but their triangle count has a zero byte in it. */
export function isTextStl(start: Buffer): boolean {
  return !start.subarray(0, STL_HEADER_BYTES + STL_TRIANGLE_BYTES).includes(0);
}
